package orderfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"lapse/internal/order"
)

// Unit is what a file's amounts count. Without one, only plain digits are taken, as minor units.
type Unit string

const (
	Minor Unit = "minor"
	Major Unit = "major"

	maxAmountBytes = 64
)

var (
	errNoUnit    = errors.New("is not plain digits, so its unit is unclear; set the option amounts to major if 500 in this file means 500.00, or to minor if it means 5.00")
	errNotMinor  = errors.New("is not a whole number of minor units")
	errNotAmount = errors.New("is not an amount; write one such as 129.00, with no sign, symbol or exponent")

	// Each has the whole units and the fraction as its groups. India groups by two.
	withPoint = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(?:(?:,\d{2,3})*,\d{3}|(?:[ '’\x{a0}\x{202f}]\d{3})+))(?:\.(\d+))?$`)
	withComma = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:[ '’\x{a0}\x{202f}]\d{3})+))(?:,(\d+))?$`)
)

// minorUnits works on digits, so that no amount is ever rounded.
func (o *Options) minorUnits(c cell, currency string) (string, error) {
	switch {
	case o.Amounts != Major && !strings.ContainsAny(c.text, ".,"):
		return c.text, nil
	case o.Amounts == "":
		return "", errNoUnit
	case c.text == "" || len(c.text) > maxAmountBytes:
		return "", errNotAmount
	}
	places, mark := 0, o.Decimal
	if o.Amounts == Major {
		places = order.Decimals(currency)
	}
	if c.json.Kind() == '0' {
		mark = '.'
	}
	point, comma := withPoint.FindStringSubmatch(c.text), withComma.FindStringSubmatch(c.text)
	parts := point
	switch {
	case mark == '.':
	case mark == ',' || point == nil:
		parts = comma
	case comma != nil && point[2] != comma[2] && (places != len(point[2]) || places == 0):
		// 1,234 and 1.234 read both ways. Only a currency with three decimals settles the latter.
		return "", errors.New("could have a decimal mark or a thousands separator; set the option decimal to point or comma")
	}
	if parts == nil {
		return "", errNotAmount
	}
	fraction := strings.TrimRight(parts[2], "0")
	if len(fraction) > places && o.Amounts == Minor {
		return "", errNotMinor
	} else if len(fraction) > places {
		return "", fmt.Errorf("has more than the %d decimals of %.3s", places, currency)
	}
	whole := strings.Join(strings.FieldsFunc(parts[1], func(r rune) bool { return r < '0' || r > '9' }), "")
	return "0" + whole + fraction + strings.Repeat("0", places-len(fraction)), nil
}

// minorUnitItems converts each unit_amount. Any other fault is left to the API's checks.
func (o *Options) minorUnitItems(text, currency string) (string, error) {
	var items []map[string]jsontext.Value
	if json.Unmarshal([]byte(text), &items) != nil {
		return text, nil //nolint:nilerr // the API's checks word it
	}
	for _, item := range items {
		amount := item["unit_amount"]
		if amount == nil || amount.Kind() == 'n' {
			continue
		}
		minor, err := o.minorUnits(cell{text: strings.Trim(string(amount), `"`), json: amount}, currency)
		if err != nil {
			return "", fmt.Errorf("has a unit_amount that %w", err)
		}
		item["unit_amount"] = jsontext.Value(`"` + minor + `"`)
	}
	converted, err := json.Marshal(items)
	return string(converted), err
}
