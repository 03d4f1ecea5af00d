package order

import "strings"

// MajorUnits splits the digits of an amount, so that none is ever rounded. A fraction starts with its point.
func MajorUnits(minorUnits, currency string) (whole, fraction string) {
	places := Decimals(currency)
	digits := strings.Repeat("0", max(0, places+1-len(minorUnits))) + minorUnits
	if places > 0 {
		fraction = "." + digits[len(digits)-places:]
	}
	return digits[:len(digits)-places], fraction
}

// Decimals is how many digits of an amount are minor units, by ISO 4217. The locale
// data in x/text follows everyday use instead, and would misplace the point for some.
func Decimals(currency string) int {
	switch currency {
	case "BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "UYI", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND":
		return 3
	case "CLF", "UYW":
		return 4
	default:
		return 2
	}
}
