package order

import (
	"cmp"
	"fmt"
	"slices"
)

// Outcome is what a payment did when it arrived. It never changes.
type Outcome string

const (
	OutcomeAccepted  Outcome = "accepted"
	OutcomeLate      Outcome = "late"
	OutcomeDuplicate Outcome = "duplicate"
	OutcomeMismatch  Outcome = "mismatch"
)

// Resolution is what a person or the shop did about a flagged payment.
type Resolution string

const (
	ResolutionRefunded  Resolution = "refunded"
	ResolutionAccepted  Resolution = "accepted"
	ResolutionDismissed Resolution = "dismissed"
)

// Payment is money that was reported for an order, whether or not it paid it.
type Payment struct {
	OrderID    string     `json:"order_id" gorm:"primaryKey"`
	PaymentID  string     `json:"payment_id" gorm:"primaryKey"`
	Amount     int64      `json:"amount"`
	Currency   string     `json:"currency"`
	PaidAt     Time       `json:"paid_at"`
	ReceivedAt Time       `json:"received_at"`
	Outcome    Outcome    `json:"outcome"`
	Resolution Resolution `json:"resolution"`
	// Number counts the order's payments from 1, in order of arrival.
	Number int64 `json:"-"`
}

// Flagged reports whether the payment still waits for a resolution.
func (p Payment) Flagged() bool { return p.Outcome != OutcomeAccepted && p.Resolution == "" }

// Pay reports a payment. One that cannot pay the order is stored and flagged.
type Pay struct {
	ID        string
	PaymentID string
	Amount    *int64 // nil for the order's
	Currency  string // empty for the order's
	PaidAt    Time   // zero for now
	Actor     Actor
}

func (c Pay) orderID() string { return c.ID }

func (c Pay) paymentID() string { return c.PaymentID }

func (c Pay) apply(d *Decision) *Refusal { return d.pay(c, Detail{}) }

func (d *Decision) pay(c Pay, detail Detail) *Refusal {
	if i := d.findPayment(c.PaymentID); i >= 0 {
		d.Payment = &d.Payments[i]
		return d.paymentRefusal()
	}

	d.PaymentCount++
	payment := Payment{
		OrderID: d.Order.ID, PaymentID: c.PaymentID, Number: d.PaymentCount,
		Amount: valueOr(c.Amount, d.Order.Amount), Currency: cmp.Or(c.Currency, d.Order.Currency),
		PaidAt: cmp.Or(c.PaidAt, d.env.Now), ReceivedAt: d.env.Now,
	}
	// The deadline plays no part: until the close commits, the stock is still held.
	switch {
	case d.Order.Status == Paid:
		payment.Outcome = OutcomeDuplicate
	case d.Order.Status == Closed:
		payment.Outcome = OutcomeLate
	case payment.Amount != d.Order.Amount || payment.Currency != d.Order.Currency:
		payment.Outcome = OutcomeMismatch
	default:
		payment.Outcome = OutcomeAccepted
	}
	d.Payments = append(slices.Clip(d.Payments), payment)
	d.Payment, detail.Payment = &payment, &payment

	if payment.Flagged() {
		d.FlaggedCount++
		d.emit(PaymentFlagged, c.Actor, detail)
	} else {
		d.markPaid(c.Actor, detail)
	}
	return d.paymentRefusal()
}

// paymentRefusal is nil if d.Payment is the one that paid the order.
func (d *Decision) paymentRefusal() *Refusal {
	p := d.Payment
	if p.Outcome == OutcomeAccepted || p.Resolution == ResolutionAccepted {
		return nil
	}
	state := "It is stored and flagged."
	if !p.Flagged() {
		state = fmt.Sprintf("It was resolved as %s.", p.Resolution)
	}
	switch p.Outcome {
	case OutcomeLate:
		return d.conflict(CodeOrderClosed, "The payment arrived after the order closed. "+state)
	case OutcomeDuplicate:
		return d.conflict(CodeAlreadyPaid, "Another payment had already paid the order. "+state)
	default:
		return d.conflict(CodeAmountMismatch, "The payment's amount or currency was not the order's. "+state)
	}
}

// Resolve settles a flagged payment, once. Accepting it makes the order paid.
type Resolve struct {
	ID         string
	PaymentID  string
	Resolution Resolution
	Note       string
	Actor      Actor
}

func (c Resolve) orderID() string { return c.ID }

func (c Resolve) paymentID() string { return c.PaymentID }

func (c Resolve) apply(d *Decision) *Refusal {
	i := d.findPayment(c.PaymentID)
	if i < 0 {
		return &Refusal{Code: CodePaymentNotFound, Message: "The order has no payment with this id."}
	}
	payment := d.Payments[i]
	d.Payment = &payment
	switch {
	case payment.Resolution == c.Resolution:
		return nil
	case payment.Resolution != "":
		return d.conflict(CodeAlreadyResolved, fmt.Sprintf("The payment was already resolved as %s.", payment.Resolution))
	case c.Resolution == ResolutionAccepted && d.Order.Status == Paid:
		return d.require(Pending)
	case !payment.Flagged():
		return d.conflict(CodePaymentNotFlagged, "This payment paid the order, so there is nothing to resolve.")
	}

	payment.Resolution = c.Resolution
	d.FlaggedCount--
	d.Payments = slices.Clone(d.Payments)
	d.Payments[i] = payment
	detail := Detail{Note: c.Note, Payment: &payment}
	if c.Resolution == ResolutionAccepted {
		d.markPaid(c.Actor, detail)
	}
	d.emit(PaymentResolved, c.Actor, detail)
	return nil
}

func (d *Decision) markPaid(actor Actor, detail Detail) {
	detail.PreviousStatus = d.enter(Paid)
	d.Order.PaidAt = detail.Payment.PaidAt
	d.change(OrderPaid, actor, detail)
}

func (d *Decision) findPayment(id string) int {
	return slices.IndexFunc(d.Payments, func(p Payment) bool { return p.PaymentID == id })
}
