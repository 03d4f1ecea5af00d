package report

import (
	"time"

	"lapse/internal/input"
	"lapse/internal/order"
	"lapse/internal/store/reportcache"
)

// Query picks the orders that were created on some days.
type Query struct {
	input.Days
	Only Filter
}

// Filter picks groups by every field that is not zero.
type Filter struct {
	Group
	// NoPolicy picks the orders that have none.
	NoPolicy bool
}

// ReadFilter reads currency, policy and no_policy.
func ReadFilter(f *input.Fields) Filter {
	return Filter{Group{input.Get(f, "currency", input.ParseCurrency), order.PolicyName(f.ID("policy"))}, input.Get(f, "no_policy", input.ParseBool)}
}

// ReadQuery reads the days and the filter.
func ReadQuery(f *input.Fields, now order.Time) (Query, error) {
	q := Query{f.Days(now), ReadFilter(f)}
	if _, offset := now.UTC().In(q.Zone).Zone(); time.Duration(offset)*time.Second%reportcache.PeriodLength != 0 {
		f.Fail("timezone", "must differ from UTC by whole quarters of an hour")
	}
	return q, f.Err()
}

func (q Query) covers(t order.Time) bool {
	date := q.DateOf(t)
	return !date.Before(q.From) && !date.After(q.To)
}

// Includes reports whether the filter picks a group.
func (f Filter) Includes(g Group) bool {
	return (f.Currency == "" || f.Currency == g.Currency) && (f.Policy == "" || f.Policy == g.Policy) && (!f.NoPolicy || g.Policy == "")
}
