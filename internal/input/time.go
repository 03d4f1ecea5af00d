package input

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"lapse/internal/order"
)

const (
	// firstYear keeps clear of the Unix epoch, which stands for "no time".
	firstYear = 1971
	lastYear  = 9000

	goodTimes = `"2030-01-02T15:04:05Z" or "2030-01-02T23:04:05+08:00"`
)

// These are RFC 3339's grammar. Package time alone would take some text that it
// forbids, and refuse the lower case and the space that it allows.
var (
	dateAndClock = regexp.MustCompile(`(?s)^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d(?:\.\d+)?)(.*)$`)
	utcOffset    = regexp.MustCompile(`^(?:[Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)$`)
)

// ParseTime reads an RFC 3339 time, which must have an offset.
func ParseTime(text string) (time.Time, error) {
	parts := dateAndClock.FindStringSubmatch(text[:min(len(text), maxScalarBytes)])
	if parts == nil || len(text) > maxScalarBytes {
		return time.Time{}, errors.New("is not an RFC 3339 time; use one such as " + goodTimes)
	}
	date, clock, offset := parts[1], parts[2], parts[3]
	if !utcOffset.MatchString(offset) {
		return time.Time{}, errors.New(offsetFault(offset) + "; use a time such as " + goodTimes)
	}
	parsed, err := time.Parse(time.RFC3339, date+"T"+clock+strings.ToUpper(offset))
	if err != nil {
		return time.Time{}, errors.New("names a day or a time of day that does not exist; use a time such as " + goodTimes)
	}
	return checkYear(parsed)
}

func checkYear(t time.Time) (time.Time, error) {
	if year := t.UTC().Year(); year < firstYear || year > lastYear {
		return time.Time{}, fmt.Errorf("must be in the years %d to %d, such as %s", firstYear, lastYear, goodTimes)
	}
	return t.UTC(), nil
}

// moment is false if the field is absent or bad.
func (f *Fields) moment(name string) (time.Time, bool) {
	if m := f.find(name); m != nil && m.time != nil {
		checked, err := checkYear(*m.time)
		if err != nil {
			f.Fail(name, err.Error())
		}
		return checked, err == nil
	}
	return lookup(f, name, ParseTime)
}

// Deadline reads a time and rounds it up, so that it is never earlier than asked.
func (f *Fields) Deadline(name string) order.Time {
	if t, ok := f.moment(name); ok {
		return order.DeadlineOf(t)
	}
	return 0
}

// pastTime reads when something happened, and rounds it down.
func (f *Fields) pastTime(name string) order.Time {
	if t, ok := f.moment(name); ok {
		return order.TimeOf(t)
	}
	return 0
}

func offsetFault(offset string) string {
	switch {
	case offset == "":
		return "has no UTC offset, so it could mean any time zone"
	case offset[0] == ' ' && utcOffset.MatchString("+"+offset[1:]):
		return "has a space where the offset's + belongs (in a URL, + means a space: write it as %2B)"
	default:
		return "has an offset that is neither Z nor of the form +08:00"
	}
}
