package input

import (
	"errors"
	"sort"
	"time"

	"lapse/internal/order"
)

const (
	defaultDays = 30
	maxDays     = 3660
)

// Days is a range of dates in a time zone.
type Days struct {
	// From and To are both included, and are kept as midnight UTC.
	From, To time.Time
	Zone     *time.Location
}

// Days reads from, to and timezone. The default is the last 30 days, in UTC.
func (f *Fields) Days(now order.Time) Days {
	d := Days{From: Get(f, "from", parseDate), To: Get(f, "to", parseDate), Zone: Get(f, "timezone", ParseZone)}
	if d.Zone == nil {
		d.Zone = time.UTC
	}
	if d.To.IsZero() {
		d.To = d.DateOf(now)
	}
	switch {
	case d.From.IsZero():
		d.From = d.To.AddDate(0, 0, 1-defaultDays)
	case d.From.After(d.To):
		f.Fail("from", "is after to")
	case !d.To.Before(d.From.AddDate(0, 0, maxDays)):
		f.Fail("from", "is over 3,660 days before to")
	}
	return d
}

func parseDate(text string) (time.Time, error) {
	date, err := time.Parse(time.DateOnly, text)
	if err != nil || date.Year() < 1980 { // Before then, some zones had odd offsets.
		return time.Time{}, errors.New("must be a date such as 2030-01-31, from 1980 on")
	}
	return date, nil
}

// DateOf is the date that a time has in the zone.
func (d Days) DateOf(t order.Time) time.Time {
	year, month, day := t.UTC().In(d.Zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// startOf searches for a date's first moment, as a change of the clocks can skip its midnight or repeat it.
func (d Days) startOf(date time.Time) order.Time {
	earliest := order.TimeOf(date.AddDate(0, 0, -1))
	minutes := sort.Search(2*24*60, func(n int) bool { return !d.DateOf(earliest.Add(time.Duration(n) * time.Minute)).Before(date) })
	return earliest.Add(time.Duration(minutes) * time.Minute)
}

// LedgerQuery reads the query of the ledger.
func LedgerQuery(f *Fields, now order.Time) (order.LedgerQuery, Days, error) {
	days := f.Days(now)
	query := order.LedgerQuery{From: days.startOf(days.From), Before: days.startOf(days.To.AddDate(0, 0, 1)), Provider: order.Provider(f.ID("provider")), Paging: f.paging()}
	return query, days, f.Err()
}
