package input

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files
)

var offsetPattern = regexp.MustCompile(`^(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?$`)

// ParseZone reads a zone's name, or an offset.
func ParseZone(text string) (*time.Location, error) {
	if zone, ok := FixedZone(text); ok {
		return zone, nil
	}
	// "Local" would be the server's zone, and people write EST or CET for zones with and without summer time.
	if strings.Contains(text, "/") {
		if zone, err := time.LoadLocation(text); err == nil {
			return zone, nil
		}
	}
	return nil, errors.New("must be a zone such as Asia/Shanghai or UTC, or an offset such as +08:00 (in a URL, %2B08:00)")
}

// FixedZone reads UTC, or an offset from it.
func FixedZone(text string) (*time.Location, bool) {
	if text = strings.ToUpper(text); text == "Z" || text == "UTC" || text == "GMT" {
		return time.UTC, true
	}
	parts := offsetPattern.FindStringSubmatch(text)
	if parts == nil {
		return nil, false
	}
	hours, _ := strconv.Atoi(parts[1] + parts[2])
	minutes, _ := strconv.Atoi(parts[1] + parts[3]) // Without digits, it is zero.
	return time.FixedZone(text, hours*3600+minutes*60), true
}
