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
	// dateThenClock has the date, the clock and the zone as its groups.
	dateThenClock = regexp.MustCompile(`^(.*?),?[Tt ] *(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?[ \x{202f}]*(?:[AaPp][Mm])?) *(.*)$`)
	numericDate   = regexp.MustCompile(`^(\d{1,4})[-/.年](\d\d?)[-/.月](\d{1,4})日?$`)
	dateLayouts   = map[DateStyle]string{DayFirst: "2-1-2006", MonthFirst: "1-2-2006"}
	errNotTime    = errors.New("is not a time" + goodTime)
)

// instant reads a time as a file writes it.
func (o *Options) instant(text string) (time.Time, error) {
	if moment, err := input.ParseTime(text); err == nil && text[len(time.DateOnly)] == 'T' {
		return moment, nil
	} else if len(text) > maxTimeBytes {
		return time.Time{}, errNotTime
	}
	parts := dateThenClock.FindStringSubmatch(text)
	if parts == nil {
		return o.withoutClock(text)
	}
	date, err := o.date(parts[1])
	clock, isClock := parseAs(strings.ToUpper(strings.Join(strings.Fields(parts[2]), "")), "15:04:05", "15:04", "3:04:05PM", "3:04PM")
	wall := date.Add(clock.Sub(clock.Truncate(24 * time.Hour)))
	switch zone, isZone := input.FixedZone(parts[3]); {
	case err != nil:
		return time.Time{}, err
	case !isClock:
		return time.Time{}, errors.New("has a time of day that does not exist, or does not go with AM or PM")
	case isZone:
		return inZone(wall, zone)
	case parts[3] != "":
		return time.Time{}, errors.New("has a zone that is neither UTC nor an offset such as +08:00")
	case o.Zone == nil:
		return time.Time{}, errors.New("has no time zone; name the file's with the option timezone, such as Asia/Shanghai")
	}
	return inZone(wall, o.Zone)
}

func (o *Options) withoutClock(text string) (time.Time, error) {
	switch count, err := strconv.ParseInt(text, 10, 64); {
	case err == nil && o.Dates == UnixTime && len(text) == 10:
		return time.Unix(count, 0), nil
	case err == nil && o.Dates == UnixTime && len(text) == 13:
		return time.UnixMilli(count), nil
	case strings.Trim(text, "0123456789.,") == "" && !numericDate.MatchString(text):
		return time.Time{}, errors.New("is a bare number; for Unix seconds or milliseconds set the option dates to unix, and in a spreadsheet format the column as a time")
	}
	_, err := o.date(text)
	return time.Time{}, cmp.Or(err, errors.New("has no time of day"+goodTime))
}

// date reads a day, as its midnight in UTC. Even 25/12/2030 needs the option: taking
// it would import some of a file's days and refuse the others.
func (o *Options) date(text string) (time.Time, error) {
	layouts, fault := []string{"2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "Jan 2 2006", "January 2, 2006"}, errNotTime
	switch parts := numericDate.FindStringSubmatch(text); {
	case parts == nil:
	case len(parts[1]) != 4 && len(parts[3]) != 4:
		fault = errors.New("has no four-digit year" + goodTime)
	case len(parts[1]) != 4 && dateLayouts[o.Dates] == "":
		fault = errors.New("is in a form that puts the day first in some countries and the month in others; set the option dates to dmy or mdy")
	default:
		text, layouts, fault = strings.Join(parts[1:], "-"), []string{"2006-1-2", dateLayouts[o.Dates]}, errors.New("names a day that does not exist")
	}
	if day, ok := parseAs(text, layouts...); ok {
		return day, nil
	}
	return time.Time{}, fault
}

func parseAs(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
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
