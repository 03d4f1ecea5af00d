package report

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"lapse/internal/order"
	"lapse/internal/store"
	"lapse/internal/store/reportcache"
)

// quietTime keeps the orders of a running sale from being read again and again.
const quietTime = time.Minute

// Group is what a report tells orders apart by.
type Group struct {
	Currency string           `json:"currency"`
	Policy   order.PolicyName `json:"policy"`
}

// Total is one group's orders.
type Total struct {
	Group
	Outcomes
	// These two are among the paid. An order can be in both.
	FoundPaid         Sum `json:"found_paid"`
	PaidAfterReminder Sum `json:"paid_after_reminder"`
}

// Add adds other to t, which keeps its group.
func (t *Total) Add(other *Total) {
	t.Outcomes.Add(&other.Outcomes)
	t.FoundPaid.add(other.FoundPaid)
	t.PaidAfterReminder.add(other.PaidAfterReminder)
}

// timings covers the orders that have ended, other than confirmed ones, which no timeout concerns.
type timings struct {
	// Each such order is in one of these three, by how long it kept its stock.
	PaidAfter      curve `json:"paid_after,omitempty"`
	CancelledAfter curve `json:"cancelled_after,omitempty"`
	TimedOutAfter  curve `json:"timed_out_after,omitempty"`
	// LateAfter is those that timed out, by when their money came all the same.
	LateAfter curve `json:"late_after,omitempty"`
}

func (t *timings) add(other *timings) {
	t.PaidAfter.add(other.PaidAfter...)
	t.CancelledAfter.add(other.CancelledAfter...)
	t.TimedOutAfter.add(other.TimedOutAfter...)
	t.LateAfter.add(other.LateAfter...)
}

// summary is one group's orders of one period. A list of these is what the store keeps.
type summary struct {
	Total   Total   `json:"total"`
	Timings timings `json:"timings"`
}

func (s *summary) add(other *summary) {
	s.Total.Add(&other.Total)
	s.Timings.add(&other.Timings)
}

func (s *summary) count(outcome *reportcache.Outcome) {
	o, total, timings := &outcome.Order, &s.Total, &s.Timings
	one := Sum{1, amountOf(o.Amount)}
	countIf := func(applies bool, sum *Sum) {
		if applies {
			sum.add(one)
		}
	}
	countIf(true, &total.Created)
	countIf(o.Status == order.Paid, &total.Paid)
	countIf(o.CloseReason == order.TimedOut, &total.TimedOut)
	countIf(o.CloseReason == order.Cancelled, &total.Cancelled)
	countIf(o.Status == order.Pending, &total.Pending)
	countIf(outcome.FoundPaid, &total.FoundPaid)
	countIf(outcome.Reminded, &total.PaidAfterReminder)
	total.Outcomes.Add(&Outcomes{Charged: amountOf(outcome.Charged), Refunded: amountOf(outcome.Refunded), Kept: amountOf(outcome.Charged - outcome.Refunded)})

	after := func(at order.Time) step { return stepOf(one, at.Sub(o.CreatedAt)) }
	switch {
	case o.ConfirmedAt != 0 || o.Status == order.Pending:
	case outcome.TimedOutAt != 0: // What a person did about it afterwards says nothing of the timeout.
		if timings.TimedOutAfter.add(after(outcome.TimedOutAt)); outcome.LateAt != 0 {
			timings.LateAfter.add(after(outcome.LateAt))
		}
	case outcome.FoundPaid: // Without a paid_at from the shop, it has the time of the question.
		timings.PaidAfter.add(after(min(o.PaidAt, o.ExpiresAt)))
	case o.Status == order.Paid:
		timings.PaidAfter.add(after(o.PaidAt))
	case o.CloseReason == order.Cancelled:
		timings.CancelledAfter.add(after(o.ClosedAt))
	}
}

// summarize gives a summary to each period that lacks one, and stores those.
func summarize(ctx context.Context, db *store.Store, periods []reportcache.Period) error {
	var fresh []reportcache.Period
	for i := range periods {
		period := &periods[i]
		if period.Summary != "" {
			continue
		}
		groups := table[Group, summary]{}
		err := db.Reports.EachOutcome(ctx, *period, func(outcome *reportcache.Outcome) {
			group := Group{outcome.Order.Currency, outcome.Order.Policy}
			groups.at(group, summary{Total: Total{Group: group}}).count(outcome)
		})
		if err != nil {
			return err
		}
		text, err := json.Marshal(groups.sorted(Group.compare), json.OmitZeroStructFields(true))
		if err != nil {
			return err
		}
		period.Summary, period.ChangedAt = order.Payload(text), 0
		fresh = append(fresh, *period)
	}
	return db.Reports.SaveSummaries(ctx, fresh)
}

// Prepare summarizes ahead of any report. It only saves time: [Queue.Build] does whatever is left.
func Prepare(ctx context.Context, db *store.Store) error {
	quietSince := db.Now().Add(-quietTime)
	_, err := db.Reports.MarkChangedPeriods(ctx)
	for err == nil {
		var periods []reportcache.Period
		if periods, err = db.Reports.UnsummarizedPeriods(ctx, quietSince); err != nil || len(periods) == 0 {
			break
		}
		err = summarize(ctx, db, periods)
	}
	return err
}
