package orderfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"lapse/internal/input"
)

// DateStyle settles the times that a file alone cannot.
type DateStyle string

const (
	DayFirst   DateStyle = "dmy"
	MonthFirst DateStyle = "mdy"
	UnixTime   DateStyle = "unix"

	maxTimeBytes = 64
	goodTime     = "; write a time such as 2030-01-02 15:04:05 or 2030-01-02T15:04:05Z"
)

var (
	dateThenClock = regexp.MustCompile(`^(.*?),?[Tt ] *(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)?[ \x{202f}]*([AaPp][Mm])? *(.*)$`)
	numericDate   = regexp.MustCompile(`^(\d{1,4})[-/.年](\d\d?)[-/.月](\d{1,4})日?$`)

	errNoSuchTime = errors.New("names a day or a time of day that does not exist")

	namedMonthLayouts = []string{"2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "Jan 2 2006", "January 2, 2006"}
)

// instant reads a time as a file writes it.
func (o *Options) instant(text string) (time.Time, error) {
	if len(text) > maxTimeBytes {
		return time.Time{}, errors.New("is not a time" + goodTime)
	}
	if moment, err := input.ParseTime(text); err == nil && text[len(time.DateOnly)] == 'T' {
		return moment, nil
	}
	parts := dateThenClock.FindStringSubmatch(text)
	if parts == nil {
		return o.withoutClock(text)
	}
	date, err := o.date(parts[1])
	if err != nil {
		return time.Time{}, err
	}
	hour := number(parts[2])
	if half := strings.ToLower(parts[6]); half != "" {
		if hour < 1 || hour > 12 {
			return time.Time{}, errors.New("has an hour that does not go with AM or PM")
		}
		if hour %= 12; half == "pm" {
			hour += 12
		}
	}
	clock, err := time.Parse(time.TimeOnly, fmt.Sprintf("%02d:%s:%s%s", hour, parts[3], cmp.Or(parts[4], "00"), parts[5]))
	if err != nil {
		return time.Time{}, errNoSuchTime
	}
	wall := date.Add(clock.Sub(clock.Truncate(24 * time.Hour)))
	zone := o.Zone
	if parts[7] != "" {
		var known bool
		if zone, known = input.FixedZone(parts[7]); !known {
			return time.Time{}, errors.New("has a zone that is neither UTC nor an offset such as +08:00")
		}
	} else if zone == nil {
		return time.Time{}, errors.New("has no time zone; name the file's with the option timezone, such as Asia/Shanghai")
	}
	return inZone(wall, zone)
}

func (o *Options) withoutClock(text string) (time.Time, error) {
	count, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err == nil && o.Dates == UnixTime && len(text) == 10:
		return time.Unix(count, 0), nil
	case err == nil && o.Dates == UnixTime && len(text) == 13:
		return time.UnixMilli(count), nil
	case strings.Trim(text, "0123456789.,") == "" && !numericDate.MatchString(text):
		return time.Time{}, errors.New("is a bare number; for Unix seconds or milliseconds set the option dates to unix, and in a spreadsheet format the column as a time")
	}
	if _, err := o.date(text); err != nil {
		return time.Time{}, err
	}
	return time.Time{}, errors.New("has no time of day" + goodTime)
}

// date reads a day, as its midnight in UTC. Even 25/12/2030 needs the option: taking
// it would import some of a file's days and refuse the others.
func (o *Options) date(text string) (time.Time, error) {
	parts := numericDate.FindStringSubmatch(text)
	if parts == nil {
		for _, layout := range namedMonthLayouts {
			if day, err := time.Parse(layout, text); err == nil {
				return day, nil
			}
		}
		return time.Time{}, errors.New("is not a time" + goodTime)
	}
	year, month, day := parts[1], parts[2], parts[3]
	switch {
	case len(year) == 4:
	case len(day) != 4:
		return time.Time{}, errors.New("has no four-digit year" + goodTime)
	case o.Dates == DayFirst:
		year, day = day, year
	case o.Dates == MonthFirst:
		year, month, day = day, year, month
	default:
		return time.Time{}, errors.New("is in a form that puts the day first in some countries and the month in others; set the option dates to dmy or mdy")
	}
	date, err := time.Parse(time.DateOnly, fmt.Sprintf("%s-%02d-%02d", year, number(month), number(day)))
	if err != nil {
		return time.Time{}, errNoSuchTime
	}
	return date, nil
}

// inZone finds the one instant at which the zone's clocks show wall. time.Date would pick one silently.
func inZone(wall time.Time, zone *time.Location) (time.Time, error) {
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(wall.Add(-24*time.Hour)), offsetAt(wall.Add(24*time.Hour))
	switch fitsBefore, fitsAfter := offsetAt(wall.Add(-before)) == before, offsetAt(wall.Add(-after)) == after; {
	case fitsBefore && fitsAfter && before != after:
		return time.Time{}, fmt.Errorf("happens twice in %s, as the clocks go back; add its offset", zone)
	case fitsBefore:
		return wall.Add(-before), nil
	case fitsAfter:
		return wall.Add(-after), nil
	default:
		return time.Time{}, fmt.Errorf("does not exist in %s, as the clocks go forward", zone)
	}
}

// number reads digits that a pattern has matched; none is zero.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
