package order

import (
	"regexp"
	"strconv"
	"strings"
)

// MajorUnits splits the digits of an amount, so that none is ever rounded. A fraction starts with its point.
func MajorUnits(minorUnits, currency string) (whole, fraction string) {
	places := Decimals(currency)
	digits := strings.Repeat("0", max(0, places+1-len(minorUnits))) + minorUnits
	if places > 0 {
		fraction = "." + digits[len(digits)-places:]
	}
	return digits[:len(digits)-places], fraction
}

// Decimal writes an amount as a plain number of major units, such as -12.50.
func Decimal(minorUnits, currency string) string {
	if magnitude, isNegative := strings.CutPrefix(minorUnits, "-"); isNegative {
		return "-" + Decimal(magnitude, currency)
	}
	whole, fraction := MajorUnits(minorUnits, currency)
	return whole + fraction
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

var decimalAmount = regexp.MustCompile(`^(\d{1,14})(?:\.(\d*?)0*)?$`)

// MinorUnits reads an amount such as 12.5. It is not ok for other text, or for a finer amount than the currency has.
func MinorUnits(majorUnits, currency string) (amount int64, ok bool) {
	parts, places := decimalAmount.FindStringSubmatch(majorUnits), Decimals(currency)
	if parts == nil || len(parts[2]) > places {
		return 0, false
	}
	amount, err := strconv.ParseInt(parts[1]+parts[2]+strings.Repeat("0", places-len(parts[2])), 10, 64)
	return amount, err == nil
}
