package harness

import (
	"errors"
	"fmt"
	"testing"

	"lapse/internal/testenv"
)

// Ledger is all that a server has on record, by order id.
type Ledger map[string]*Record

// Record is one order with its events, oldest first, and its payments.
type Record struct {
	Order    Order
	Events   []Event
	Payments []Payment
}

// Count tells how many of the order's events have this type.
func (r *Record) Count(eventType string) int {
	count := 0
	for _, event := range r.Events {
		if event.Type == eventType {
			count++
		}
	}
	return count
}

// Audit reads everything as it stands at one moment, and fails the
// test if an order closed early, had two winners, or was not told of exactly once.
func (c *Client) Audit() Ledger {
	c.t.Helper()
	var orders []Order
	var payments []Payment
	events := c.Events()
	testenv.Eventually(c.t, "the server to come to rest", func() bool {
		before := len(events)
		orders, payments, events = c.Orders(), c.Payments(), c.Events()
		return len(events) == before
	})
	ledger, err := newLedger(orders, events, payments)
	if err != nil {
		c.t.Fatalf("audit:\n%.4000s", err)
	}
	return ledger
}

// Expect fails the test unless each of these orders exists and has the outcome want.
func (l Ledger) Expect(t testing.TB, want Outcome, ids ...string) {
	t.Helper()
	for _, id := range ids {
		record, ok := l[id]
		if !ok {
			t.Fatalf("order %s is lost", id)
		}
		if got := record.Order.Outcome(); got != want {
			t.Fatalf("order %s: outcome %s, want %s", id, got, want)
		}
	}
}

func newLedger(orders []Order, events []Event, payments []Payment) (Ledger, error) {
	ledger := Ledger{}
	for _, order := range orders {
		if ledger[order.ID] != nil {
			return nil, fmt.Errorf("order %s is listed twice", order.ID)
		}
		ledger[order.ID] = &Record{Order: order}
	}
	seen := map[string]bool{}
	for _, event := range events {
		record := ledger[event.Data.Order.ID]
		if record == nil || seen[event.ID] {
			return nil, fmt.Errorf("event %s is repeated, or its order is lost: %+v", event.ID, event)
		}
		seen[event.ID] = true
		record.Events = append(record.Events, event)
	}
	for _, payment := range payments {
		record := ledger[payment.OrderID]
		if record == nil {
			return nil, fmt.Errorf("the order of payment %+v is lost", payment)
		}
		record.Payments = append(record.Payments, payment)
	}
	var faults []error
	for id, record := range ledger {
		if err := record.check(); err != nil {
			faults = append(faults, fmt.Errorf("order %s: %w: %+v", id, err, *record))
		}
	}
	return ledger, errors.Join(faults...)
}

// transitions gives an order's status before and after each event of its life cycle.
var transitions = map[string]struct{ from, to string }{
	"order.created":          {"", "pending"},
	"order.deadline_changed": {"pending", "pending"},
	"order.confirmed":        {"pending", "pending"},
	"payment.received":       {"pending", "pending"},
	"order.paid":             {"pending", "paid"},
	"order.closed":           {"pending", "closed"},
	"order.reopened":         {"closed", "pending"},
}

// check replays the order's events, which must lead to the order as it is.
func (r *Record) check() error {
	var last Order
	for _, event := range r.Events {
		step, ok := transitions[event.Type]
		if !ok {
			continue
		}
		if last.Status == "closed" && event.Type == "order.paid" && event.Data.Payment.Resolution == "accepted" {
			step.from = "closed"
		}
		order := event.Data.Order
		switch {
		case last.Status != step.from || order.Status != step.to:
			return fmt.Errorf("%s took it from %q to %q", event.Type, last.Status, order.Status)
		case order.Version <= last.Version:
			return fmt.Errorf("%s did not raise the version", event.Type)
		case order.Outcome() == TimedOut && !last.ConfirmedAt.IsZero():
			return errors.New("it timed out though it was confirmed")
		case order.Outcome() == TimedOut && order.ClosedAt.Before(last.ClosesAt):
			return errors.New("it timed out early")
		}
		last = order
	}
	if last.Outcome() != r.Order.Outcome() {
		return fmt.Errorf("its events end in %q, but it is %q", last.Outcome(), r.Order.Outcome())
	}
	return r.checkPayments()
}

func (r *Record) checkPayments() error {
	var paid, flagged, resolved, parts int
	var counted int64
	for _, payment := range r.Payments {
		if payment.Resolution == "accepted" || payment.Resolution == "" && (payment.Outcome == "accepted" || payment.Outcome == "partial" && payment.Refund.Status == "") {
			counted += payment.Amount
		}
		if payment.Outcome == "partial" {
			if parts++; payment.Resolution == "" && payment.Refund.Status == "" && payment.Flagged != (r.Order.Status == "closed") {
				return errors.New("a part must be flagged exactly while its order is closed")
			}
		}
		if payment.Outcome == "accepted" || payment.Resolution == "accepted" {
			paid++
		}
		if payment.Outcome != "accepted" && payment.Outcome != "partial" {
			flagged++
		}
		if payment.Resolution != "" {
			resolved++
		}
	}
	wasResolved := map[string]bool{}
	for _, event := range r.Events {
		if event.Type == "payment.flagged" && (event.Data.Payment.Outcome == "partial" || event.Data.Payment.Refund.Status == "succeeded") {
			flagged++ // once for each close, and for a refund that was made at the provider
		}
		if event.Type == "refund.failed" && wasResolved[event.Data.Payment.PaymentID] {
			resolved++ // That resolution was undone.
		}
		if id := event.Data.Payment.PaymentID; id != "" {
			wasResolved[id] = event.Type == "payment.resolved"
		}
	}
	if counted != r.Order.AmountPaid {
		return fmt.Errorf("its payments come to %d", counted)
	}
	if paid != r.Count("order.paid") || parts != r.Count("payment.received") || flagged != r.Count("payment.flagged") || resolved != r.Count("payment.resolved") {
		return errors.New("its payments do not match its events")
	}
	return nil
}
