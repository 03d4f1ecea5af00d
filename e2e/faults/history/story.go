package history

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"lapse/e2e/harness"
)

// story is the part of a history that concerns one order.
type story struct {
	id       string
	calls    []Call
	verdicts []Verdict
	events   []harness.Event
	changes  []harness.Event // the events that make a version
	payments []harness.Payment
	trades   []Trade
	ledger   []harness.Movement
	final    harness.Order // zero if the order does not exist
}

// stories are by order id.
func (h History) stories() map[string]*story {
	byID := map[string]*story{}
	of := func(id string) *story {
		if byID[id] == nil {
			byID[id] = &story{id: id}
		}
		return byID[id]
	}
	for _, order := range h.Orders {
		of(order.ID).final = order
	}
	for _, call := range h.Calls {
		s := of(call.OrderID)
		if call.Action == Create && call.ExpiresAt.IsZero() {
			call.ExpiresAt = s.final.CreatedAt.Add(call.Terms.Timeout)
		}
		s.calls = append(s.calls, call)
	}
	for _, verdict := range h.Verdicts {
		s := of(verdict.Order.ID)
		s.verdicts = append(s.verdicts, verdict)
	}
	for _, event := range h.Events {
		s := of(event.Data.Order.ID)
		if s.events = append(s.events, event); s.makesAVersion(event) {
			s.changes = append(s.changes, event)
		}
	}
	for _, payment := range h.Payments {
		s := of(payment.OrderID)
		s.payments = append(s.payments, payment)
	}
	for _, trade := range h.Trades {
		s := of(trade.OrderID)
		s.trades = append(s.trades, trade)
	}
	for _, row := range h.Ledger {
		s := of(row.OrderID)
		s.ledger = append(s.ledger, row)
	}
	return byID
}

func (s *story) makesAVersion(next harness.Event) bool {
	switch next.Type {
	case "order.reminder", "order.timer", "payment.flagged", "trade.closed", "trade.processing", "trade.failed":
		return false
	case "payment.resolved", "refund.requested", "refund.succeeded": // if amount_paid or amount_refunded changes
		return next.Data.Order.Version > int64(len(s.changes))
	}
	return true
}

// steps yields each change but the first, after the order as it was until then.
func (s *story) steps() iter.Seq2[harness.Order, harness.Event] {
	return func(yield func(harness.Order, harness.Event) bool) {
		for i := 1; i < len(s.changes) && yield(s.changes[i-1].Data.Order, s.changes[i]); i++ {
		}
	}
}

// lastedUntil reports whether this version of the order was still its newest at a time.
func (s *story) lastedUntil(o harness.Order, until time.Time) bool {
	return !slices.ContainsFunc(s.changes, func(e harness.Event) bool { return e.Data.Order.Version > o.Version && !e.Timestamp.After(until) })
}

// termsOf is the terms that a version of the order had: those of the request that gave it its policy, or none.
func (s *story) termsOf(o harness.Order) Terms {
	for _, call := range s.calls {
		if call.Terms.Policy == o.Policy && (call.Action == Create || o.Policy != "") {
			return call.Terms
		}
	}
	return Terms{}
}

// payment is zero if it is not stored.
func (s *story) payment(id string) harness.Payment {
	return find(s.payments, func(p harness.Payment) bool { return p.PaymentID == id })
}

// tradeOf is the trade that took a payment. It is zero if none did.
func (s *story) tradeOf(paymentID string) Trade {
	return find(s.trades, func(t Trade) bool { return t.PaymentID == paymentID })
}

func (s *story) eventsOfType(eventType string) []harness.Event {
	return slices.DeleteFunc(slices.Clone(s.events), func(e harness.Event) bool { return e.Type != eventType })
}

func find[T any](all []T, matches func(T) bool) (first T) {
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return all[i]
	}
	return first
}

// isArrival reports whether the event is the one that announces a new payment.
func (s *story) isArrival(e harness.Event) bool {
	p := e.Data.Payment
	// A reopen can make a late payment count.
	isRejudged := slices.ContainsFunc(s.changes, func(change harness.Event) bool {
		return change.Type == "order.reopened" && change.Timestamp.Equal(e.Timestamp) && slices.ContainsFunc(s.events, func(first harness.Event) bool {
			return first.Data.Payment.PaymentID == p.PaymentID && first.Data.Payment.Outcome == "late"
		})
	})
	counts := e.Type == "payment.received" || e.Type == "order.paid" && p.Resolution == ""
	return counts && !isRejudged || e.Type == "payment.flagged" && p.Outcome != "partial"
}

// isCheckedClose reports whether the event is a close that has to wait for the order's trades and its payment check.
func isCheckedClose(e harness.Event) bool {
	return e.Type == "order.closed" && (e.Data.Order.Outcome() == harness.TimedOut || e.Actor == "buyer")
}

// view is what must be the same wherever one version of an order is shown.
type view struct {
	outcome             harness.Outcome // empty if there is no such order
	version             int64
	expiresAt, closesAt int64
	amountPaid          int64
	policy              string
	held, confirmed     bool
}

func viewOf(o harness.Order) view {
	if o.ID == "" {
		return view{}
	}
	return view{
		outcome: o.Outcome(), version: o.Version, expiresAt: o.ExpiresAt.UnixMilli(), closesAt: o.ClosesAt.UnixMilli(),
		amountPaid: o.AmountPaid, policy: o.Policy, held: o.Held.Reason != "", confirmed: o.Outcome() == harness.Pending && !o.ConfirmedAt.IsZero(),
	}
}

// countsDown reports whether the order should close at its closes_at.
func (v view) countsDown() bool { return v.outcome == harness.Pending && !v.held && !v.confirmed }

func (s *story) String() string {
	const clock = "15:04:05.000"
	var text strings.Builder
	for _, c := range s.calls {
		fmt.Fprintf(&text, "%s to %s %s %s %s%s: %d %s %+v\n",
			c.Start.UTC().Format(clock), c.End.UTC().Format(clock), c.Action, c.PaymentID, c.Resolution, c.Terms.Policy, c.Status, c.Code, viewOf(c.Order))
	}
	for _, e := range s.events {
		fmt.Fprintf(&text, "%s %s %s by %s %+v\n", e.Timestamp.UTC().Format(clock), e.Type, e.Data.Payment.PaymentID, e.Actor, viewOf(e.Data.Order))
	}
	fmt.Fprintf(&text, "in the end %+v, with the payments %v and the trades %v", viewOf(s.final), s.payments, s.trades)
	return text.String()
}
