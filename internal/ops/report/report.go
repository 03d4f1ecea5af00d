// Package report says what became of the orders of some days, and what another timeout would have done.
//
// It adds up summaries of a quarter of an hour each, which the store keeps for as long as their orders do not change.
package report

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"lapse/internal/order"
	"lapse/internal/store"
	"lapse/internal/store/reportcache"
)

const assumption = "other_timeouts assumes that buyers would have behaved the same under each timeout."

// Report covers the orders that were created on some days, as they stand now.
type Report struct {
	From     string `json:"from"`
	To       string `json:"to"`
	Timezone string `json:"timezone"`
	// CutByRetention is true if orders of these days may have been deleted.
	CutByRetention bool `json:"cut_by_retention"`

	// Days and Totals have no item for a day or a group without orders.
	Days          []Day          `json:"days"`
	Totals        []Total        `json:"totals"`
	TimeToPay     []TimeToPay    `json:"time_to_pay"`
	OtherTimeouts []OtherTimeout `json:"other_timeouts"`
	Assumption    string         `json:"assumption"`
	// Items counts since each was first tracked, because whether a unit was resold depends on all its sales.
	Items []order.Stock `json:"items,omitempty"`

	// DaysByPolicy is Days, split further.
	DaysByPolicy []Day `json:"-"`
	groups       []summary
}

// Day is one day's orders in one currency.
type Day struct {
	Date     string           `json:"date"`
	Currency string           `json:"currency"`
	Policy   order.PolicyName `json:"-"`
	Outcomes
}

// TimeToPay is the orders whose money came within some time of their creation, and later than the previous item's.
type TimeToPay struct {
	Currency string `json:"currency"`
	// WithinMS is nil for any longer time.
	WithinMS *int64 `json:"within_ms"`
	Paid     Sum    `json:"paid"`
	Late     Sum    `json:"late"`
}

// OtherTimeout is what would have been different if every order had had this timeout, and no grace.
type OtherTimeout struct {
	Currency  string `json:"currency"`
	TimeoutMS int64  `json:"timeout_ms"`
	// Lost is paid orders that would have timed out. Kept is late payments that would have been in time.
	Lost Sum `json:"lost"`
	Kept Sum `json:"kept"`
	// StockHoursFreed counts an hour for each order that keeps its stock an hour less. It is negative for more.
	StockHoursFreed float64 `json:"stock_hours_freed"`
}

func build(ctx context.Context, db *store.Store, q Query, prunedUntil order.Time) (Report, error) {
	days, groups := table[dayKey, Day]{}, table[Group, summary]{}
	err := eachSummary(ctx, db, q, func(date string, s *summary) {
		g := s.Total.Group
		days.at(dayKey{date, g}, Day{Date: date, Currency: g.Currency, Policy: g.Policy}).Add(&s.Total.Outcomes)
		groups.at(g, summary{Total: Total{Group: g}}).add(s)
	})
	return Report{
		From: q.From.Format(time.DateOnly), To: q.To.Format(time.DateOnly), Timezone: q.Zone.String(),
		CutByRetention: prunedUntil != 0 && !q.DateOf(prunedUntil).Before(q.From),
		DaysByPolicy:   days.sorted(dayKey.compare), groups: groups.sorted(Group.compare),
	}.Only(q.Only), err
}

func eachSummary(ctx context.Context, db *store.Store, q Query, visit func(date string, s *summary)) error {
	// No zone is a day away from UTC, and a day need not start at its midnight.
	for from, before := order.TimeOf(q.From.Add(-day)), order.TimeOf(q.To.Add(2*day)); ; {
		periods, err := db.Reports.Periods(ctx, from, before)
		if err != nil || len(periods) == 0 {
			return err
		}
		from = periods[len(periods)-1].StartsAt + 1
		periods = slices.DeleteFunc(periods, func(p reportcache.Period) bool { return !q.covers(p.StartsAt) })
		if err := summarize(ctx, db, periods); err != nil {
			return err
		}
		for _, period := range periods {
			var summaries []summary
			if err := json.Unmarshal([]byte(period.Summary), &summaries); err != nil {
				return err
			}
			for i := range summaries {
				visit(q.DateOf(period.StartsAt).Format(time.DateOnly), &summaries[i])
			}
		}
	}
}

// Only narrows a report to a currency and a policy.
func (r Report) Only(filter Filter) Report {
	only := Report{
		From: r.From, To: r.To, Timezone: r.Timezone, CutByRetention: r.CutByRetention, Assumption: assumption, Items: r.Items,
		Totals: []Total{}, TimeToPay: []TimeToPay{}, OtherTimeouts: []OtherTimeout{},
	}
	days, byCurrency := table[dayKey, Day]{}, table[string, timings]{}
	for _, d := range r.DaysByPolicy {
		if filter.Includes(Group{d.Currency, d.Policy}) {
			only.DaysByPolicy = append(only.DaysByPolicy, d)
			days.at(dayKey{d.Date, Group{Currency: d.Currency}}, Day{Date: d.Date, Currency: d.Currency}).Add(&d.Outcomes)
		}
	}
	for _, s := range r.groups {
		if filter.Includes(s.Total.Group) {
			only.groups, only.Totals = append(only.groups, s), append(only.Totals, s.Total)
			byCurrency.at(s.Total.Currency, timings{}).add(&s.Timings)
		}
	}
	only.Days = days.sorted(dayKey.compare)
	for _, currency := range slices.Sorted(maps.Keys(byCurrency)) {
		only.addTimings(currency, byCurrency[currency])
	}
	return only
}

func (r *Report) addTimings(currency string, t *timings) {
	for i, timeout := range timeouts {
		kept := t.LateAfter.upTo(i)
		// Those that timed out would have waited for the other timeout, except that the kept ones would have been paid before it.
		freed := t.TimedOutAfter.upTo(len(timeouts)).longerThan(timeout) - kept.longerThan(timeout) +
			t.PaidAfter.beyond(i).longerThan(timeout) + t.CancelledAfter.beyond(i).longerThan(timeout)
		r.OtherTimeouts = append(r.OtherTimeouts, OtherTimeout{currency, timeout.Milliseconds(), t.PaidAfter.beyond(i).Sum, kept.Sum, math.Round(freed/36) / 100})
		r.TimeToPay = append(r.TimeToPay, TimeToPay{currency, new(timeout.Milliseconds()), t.PaidAfter.between(i, i).Sum, t.LateAfter.between(i, i).Sum})
	}
	last := len(timeouts) - 1
	r.TimeToPay = append(r.TimeToPay, TimeToPay{currency, nil, t.PaidAfter.beyond(last).Sum, t.LateAfter.beyond(last).Sum})
}

type dayKey struct {
	date string
	Group
}

func (k dayKey) compare(other dayKey) int {
	return cmp.Or(cmp.Compare(k.date, other.date), k.Group.compare(other.Group))
}

func (g Group) compare(other Group) int {
	return cmp.Or(cmp.Compare(g.Currency, other.Currency), cmp.Compare(g.Policy, other.Policy))
}

// table is rows that are being added up.
type table[Key comparable, Row any] map[Key]*Row

// at starts the row as empty if it is new.
func (t table[Key, Row]) at(key Key, empty Row) *Row {
	if t[key] == nil {
		t[key] = new(empty)
	}
	return t[key]
}

func (t table[Key, Row]) sorted(compare func(a, b Key) int) []Row {
	rows := make([]Row, 0, len(t))
	for _, key := range slices.SortedFunc(maps.Keys(t), compare) {
		rows = append(rows, *t[key])
	}
	return rows
}
