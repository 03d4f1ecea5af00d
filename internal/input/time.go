package input

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	// firstYear keeps clear of the Unix epoch, which stands for "no time".
	firstYear = 1971
	lastYear  = 9000

	goodTimes = `"2030-01-02T15:04:05Z" or "2030-01-02T23:04:05+08:00"`
)

// ParseTime reads an RFC 3339 time, which must have an offset.
func ParseTime(text string) (time.Time, error) {
	date, clock, offset, ok := splitTime(text)
	if !ok {
		return time.Time{}, errors.New("is not an RFC 3339 time; use one such as " + goodTimes)
	}
	if !isOffset(offset) {
		return time.Time{}, errors.New(offsetFault(offset) + "; use a time such as " + goodTimes)
	}
	parsed, err := time.Parse(time.RFC3339, date+"T"+clock+strings.ToUpper(offset))
	if err != nil {
		return time.Time{}, errors.New("names a day or a time of day that does not exist; use a time such as " + goodTimes)
	}
	parsed = parsed.UTC()
	if year := parsed.Year(); year < firstYear || year > lastYear {
		return time.Time{}, fmt.Errorf("must be in the years %d to %d, such as %s", firstYear, lastYear, goodTimes)
	}
	return parsed, nil
}

// splitTime checks the form, as package time alone would take some text that
// RFC 3339 forbids, and refuse the lower case and the space that it allows.
func splitTime(text string) (date, clock, offset string, ok bool) {
	const dateForm, clockForm = "####-##-##", "##:##:##"
	clockAt := len(dateForm) + 1
	end := clockAt + len(clockForm)
	if len(text) < end || len(text) > maxScalarBytes || !strings.ContainsAny(text[clockAt-1:clockAt], "Tt ") ||
		!hasForm(text[:len(dateForm)], dateForm) || !hasForm(text[clockAt:end], clockForm) {
		return "", "", "", false
	}
	if offset = text[end:]; len(offset) >= 2 && hasForm(offset[:2], ".#") {
		offset = strings.TrimLeft(offset[1:], "0123456789")
	}
	return text[:len(dateForm)], text[clockAt : len(text)-len(offset)], offset, true
}

func isOffset(text string) bool {
	if hasForm(text, "+##:##") || hasForm(text, "-##:##") {
		return text[1:3] < "24" && text[4:] < "60"
	}
	return text == "Z" || text == "z"
}

// hasForm reads each # in form as a digit.
func hasForm(text, form string) bool {
	if len(text) != len(form) {
		return false
	}
	for i := range len(form) {
		if form[i] == '#' && !isDigits(text[i:i+1]) || form[i] != '#' && text[i] != form[i] {
			return false
		}
	}
	return true
}

func offsetFault(offset string) string {
	switch {
	case offset == "":
		return "has no UTC offset, so it could mean any time zone"
	case offset[0] == ' ' && isOffset("+"+offset[1:]):
		return "has a space where the offset's + belongs (in a URL, + means a space: write it as %2B)"
	default:
		return "has an offset that is neither Z nor of the form +08:00"
	}
}
