package history

import (
	"fmt"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv/fakepay"
)

func second(n int) time.Time { return time.Unix(1_800_000_000+int64(n), 0) }

// draft writes the history of the order A, which is created at second 0 and expires at second 10.
type draft struct {
	History
	order harness.Order
}

func created(terms Terms) *draft {
	d := &draft{order: harness.Order{ID: "A", CreatedAt: second(0), ExpiresAt: second(10), ClosesAt: second(10).Add(terms.Grace), Policy: terms.Policy}}
	d.Endpoints = []Endpoint{{Name: "shop"}, {Name: "warehouse", Types: []string{"order.closed"}}}
	d.change(0, "order.created", "api", "pending")
	d.call(0, Request{Action: Create, ExpiresAt: second(10), Terms: terms}, 201, "")
	return d
}

func (d *draft) change(at int, eventType, actor, status string) {
	d.order.Status = status
	d.order.Version++
	d.emit(at, eventType, actor)
}

func (d *draft) emit(at int, eventType, actor string) {
	event := harness.Event{ID: fmt.Sprint("evt_", len(d.Events)), Type: eventType, Actor: actor, Timestamp: second(at)}
	event.Data.Order = d.order
	d.Events, d.Followed, d.Orders = append(d.Events, event), append(d.Followed, event.ID), []harness.Order{d.order}
	for i, endpoint := range d.Endpoints {
		if endpoint.Wants(eventType) {
			d.Endpoints[i].Accepted = append(d.Endpoints[i].Accepted, event)
		}
	}
}

func (d *draft) call(at int, request Request, status int, code string) {
	request.OrderID = "A"
	call := Call{Request: request, Start: second(at), End: second(at).Add(time.Millisecond), Status: status, Code: code}
	if !call.Unknown() {
		call.Order = d.order
	}
	d.Calls = append(d.Calls, call)
}

func (d *draft) timeOut(at int) {
	d.order.CloseReason, d.order.ClosedAt = "timeout", second(at)
	d.change(at, "order.closed", "checker", "closed")
}

func (d *draft) cancel(at int) {
	d.order.CloseReason = "cancelled"
	d.change(at, "order.closed", "api", "closed")
	d.call(at, Request{Action: Cancel}, 200, "")
}

// reopenAsHeld cancels the order before and after a reopen that an unconfirmed payment holds.
func (d *draft) reopenAsHeld() {
	d.cancel(2)
	d.order.CloseReason = ""
	d.change(4, "order.reopened", "api", "pending")
	d.order.Held.Reason = "payment_unmatched"
	d.change(4, "order.held", "checker", "pending")
	d.call(4, Request{Action: Reopen, ExpiresAt: second(10)}, 200, "")
	d.order.Held.Reason = ""
	d.cancel(5)
}

func (d *draft) confirm(at int) {
	d.order.ConfirmedAt = second(at)
	d.change(at, "order.confirmed", "api", "pending")
	d.call(at, Request{Action: Confirm}, 200, "")
}

// store makes p the order's only payment, and attaches it to the latest event.
func (d *draft) store(p harness.Payment) {
	p.OrderID, p.PaymentID = "A", "p"
	d.Payments, d.Events[len(d.Events)-1].Data.Payment = []harness.Payment{p}, p
}

func (d *draft) becomePaid(at int, actor string) {
	d.order.AmountPaid = Price
	d.change(at, "order.paid", actor, "paid")
	d.store(harness.Payment{Amount: Price, Outcome: "accepted"})
}

func (d *draft) payPart(at int) {
	d.order.AmountPaid = 40
	d.change(at, "payment.received", "api", "pending")
	d.store(harness.Payment{Amount: 40, Outcome: "partial"})
	d.call(at, Request{Action: Pay, PaymentID: "p", Amount: 40}, 202, "")
}

func (d *draft) flagLate(at int, actor string) {
	d.emit(at, "payment.flagged", actor)
	d.store(harness.Payment{Amount: Price, Outcome: "late", Flagged: true})
}

// register gives the order a trade, which ends in a state at its provider.
func (d *draft) register(ends fakepay.State, closedAt int) *Trade {
	d.call(1, Request{Action: AddTrade, Trade: harness.Trade{Reference: "t"}}, 201, "")
	d.Trades = []Trade{{OrderID: "A", Trade: fakepay.Trade{Reference: "t", PaymentID: "p", Amount: Price, State: ends, ClosedAt: second(closedAt)}}}
	return &d.Trades[0]
}

// flagMismatch is a trade that is paid in time, with a charge of 40.
func (d *draft) flagMismatch() *Trade {
	trade := d.register(fakepay.Paid, 0)
	trade.Amount = 40
	d.emit(5, "payment.flagged", "provider")
	d.store(harness.Payment{Amount: 40, Outcome: "mismatch", Flagged: true})
	return trade
}

// refundLate is a trade that is paid after a cancel, and that Lapse believes it has refunded. The provider has these refunds.
func (d *draft) refundLate(refunds ...int64) {
	trade := d.register(fakepay.Paid, 0)
	trade.AutoRefund = true
	for _, amount := range refunds {
		trade.Refunds = append(trade.Refunds, fakepay.Refund{Amount: amount, State: fakepay.RefundSucceeded})
	}
	d.cancel(2)
	d.flagLate(3, "provider")
	p := d.Payments[0]
	d.emit(3, "refund.requested", "checker")
	d.store(p)
	p.Flagged, p.Resolution, p.Refund.Status = false, "refunded", "succeeded"
	d.emit(4, "payment.resolved", "provider")
	d.store(p)
}

// sell is an ordinary sale, of which the shop asks for 30 back. The provider has these refunds.
func (d *draft) sell(refunds ...int64) {
	trade := d.register(fakepay.Paid, 0)
	for _, amount := range refunds {
		trade.Refunds = append(trade.Refunds, fakepay.Refund{Key: "lapse_1", Amount: amount, State: fakepay.RefundSucceeded})
	}
	d.becomePaid(5, "provider")
	d.call(6, Request{Action: CreateRefund, RefundID: "r", Amount: 30}, 202, "")
	d.order.AmountRefunded = 30
	d.change(7, "refund.succeeded", "provider", "paid")
}

// ledger is true to the provider, unless the example has written one.
func (d *draft) ledger() (rows []harness.Movement) {
	for _, trade := range d.Trades {
		if trade.State == fakepay.Paid && d.Ledger == nil {
			rows = append(rows, harness.Movement{OrderID: "A", PaymentID: trade.PaymentID, Amount: trade.Amount - trade.Refunded()})
		}
	}
	return append(rows, d.Ledger...)
}

func (d *draft) setTimer(due int, onlyIf string) {
	d.call(1, Request{Action: SetTimer, FollowUp: FollowUp{second(due), onlyIf}}, 200, "")
}
