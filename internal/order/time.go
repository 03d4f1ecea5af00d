package order

import (
	"encoding/json"
	"time"
)

// Time is an instant in Unix milliseconds, so it has no zone to get wrong.
// Zero means none, and shows as null.
type Time int64

// TimeOf rounds down, which is right for a clock reading.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// DeadlineOf rounds up, so that a deadline is never earlier than asked.
func DeadlineOf(t time.Time) Time { return TimeOf(t.Add(time.Millisecond - 1)) }

// Add rounds d up to a whole millisecond.
func (t Time) Add(d time.Duration) Time {
	whole := d / time.Millisecond
	if d%time.Millisecond > 0 {
		whole++
	}
	return t + Time(whole)
}

func (t Time) Sub(earlier Time) time.Duration { return t.UTC().Sub(earlier.UTC()) }

func (t Time) UTC() time.Time { return time.UnixMilli(int64(t)).UTC() }

func (t Time) String() string { return t.UTC().Format("2006-01-02T15:04:05.000Z07:00") }

func (t *Time) UnmarshalJSON(text []byte) error {
	var parsed *time.Time
	if err := json.Unmarshal(text, &parsed); err != nil {
		return err
	}
	*t = 0
	if parsed != nil {
		*t = TimeOf(*parsed)
	}
	return nil
}

// When is a moment given either outright or as a wait from now.
type When struct {
	At    Time
	After time.Duration
}

func (w When) from(now Time) Time {
	if w.At != 0 {
		return w.At
	}
	return now.Add(w.After)
}
