package harness

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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
	told, err := r.toldPayments()
	if err != nil {
		return err
	}
	var counted int64
	for _, payment := range r.Payments {
		isOpenPart := payment.Outcome == "partial" && payment.Resolution == "" && payment.Refund.Status == ""
		if isOpenPart || payment.Resolution == "accepted" || payment.Resolution == "" && payment.Outcome == "accepted" {
			counted += payment.Value()
		}
		if isOpenPart && payment.Flagged != (r.Order.Status == "closed") {
			return errors.New("a part must be flagged exactly while its order is closed")
		}
		if last, isTold := told[payment.PaymentID]; !isTold || last != (judgement{payment.Outcome, payment.Resolution}) {
			return fmt.Errorf("its payments do not match its events, which leave %s as %+v", payment.PaymentID, last)
		}
		if payment.Resolution == "accepted" && r.Order.Status != "paid" {
			return errors.New("one of its payments was accepted, and it is not paid")
		}
	}
	if len(told) != len(r.Payments) {
		return errors.New("its events tell of payments that it does not have")
	}
	if counted != r.Order.AmountPaid {
		return fmt.Errorf("its payments come to %d", counted)
	}
	return nil
}

type judgement struct{ outcome, resolution string }

// toldPayments is what a shop that follows the events knows of each payment. It fails if one of them is no news.
func (r *Record) toldPayments() (map[string]judgement, error) {
	told, last, done := map[string]judgement{}, map[string]Event{}, map[string]bool{}
	for _, event := range r.Events {
		p := event.Data.Payment
		before, isKnown := last[p.PaymentID]
		switch event.Type {
		case "order.reopened": // Its parts count again, so the next close is news.
			maps.DeleteFunc(last, func(_ string, e Event) bool { return e.Data.Payment.Outcome == "partial" })
		case "refund.succeeded":
			if done[event.Data.Refund.ID] {
				return nil, errors.New("one of its refunds succeeded twice")
			}
			done[event.Data.Refund.ID] = true
		case "order.paid", "payment.received", "payment.flagged", "payment.resolved", "refund.requested", "refund.failed":
			isNewRefund := event.Data.Refund.ID != before.Data.Refund.ID || event.Type == "refund.failed"
			if delete(done, event.Data.Refund.ID); isKnown && before.Type == event.Type && before.Data.Payment == p && !isNewRefund {
				return nil, fmt.Errorf("one of its payments got the same %s twice", event.Type)
			}
			was, isTold := told[p.PaymentID]
			first := cmp.Or(firstEvents[p.Outcome], "payment.flagged")
			if p.Resolution == "accepted" && event.Actor == "checker" { // by auto_accept
				first = "order.paid"
			}
			if !isTold && event.Type != first {
				return nil, fmt.Errorf("one of its payments began with %s, and not %s", event.Type, first)
			}
			if event.Type == "payment.resolved" || event.Type == "refund.failed" || p.Resolution == "" {
				was.resolution = p.Resolution
			}
			told[p.PaymentID], last[p.PaymentID] = judgement{p.Outcome, was.resolution}, event
		}
	}
	return told, nil
}

// firstEvents gives the event of a payment that counts when it arrives.
var firstEvents = map[string]string{"accepted": "order.paid", "partial": "payment.received"}
