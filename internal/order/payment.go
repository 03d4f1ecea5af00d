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
	OutcomePartial   Outcome = "partial"
	OutcomeLate      Outcome = "late"
	OutcomeDuplicate Outcome = "duplicate"
	OutcomeMismatch  Outcome = "mismatch"
	// OutcomeRefunded is money that its provider had returned, in whole or in part, before Lapse heard of it.
	OutcomeRefunded Outcome = "refunded"
)

// Provider says who took a payment. It is empty if the shop did not say.
type Provider string

// Payment is money that was reported for an order, whether or not it paid it.
type Payment struct {
	OrderID    string     `json:"order_id" gorm:"primaryKey"`
	PaymentID  string     `json:"payment_id" gorm:"primaryKey"`
	Provider   Provider   `json:"provider"`
	Amount     int64      `json:"amount"`
	Currency   string     `json:"currency"`
	PaidAt     Time       `json:"paid_at"`
	ReceivedAt Time       `json:"received_at"`
	Outcome    Outcome    `json:"outcome"`
	Resolution Resolution `json:"resolution"`
	// Flagged is true while the payment waits for a resolution.
	Flagged bool `json:"flagged"`
	// Trade is the reference of the trade that the money came through, if any.
	Trade  Text   `json:"trade"`
	Refund Refund `json:"refund" gorm:"embedded;embeddedPrefix:refund_"`
	// Number counts the order's payments from 1, in order of arrival.
	Number int64 `json:"-"`
}

// Counts reports whether the payment goes towards its order as the two now stand.
func (p Payment) Counts() bool {
	return !p.Flagged && (p.Resolution == "" || p.Resolution == ResolutionAccepted)
}

// Pay reports a payment. One that cannot pay the order is stored and flagged.
type Pay struct {
	ID        string
	PaymentID string
	Provider  Provider
	Amount    *int64 // nil for what the order lacks, or for its amount if it is paid
	Currency  string // empty for the order's
	PaidAt    Time   // zero for now
	Actor     Actor

	// Only a provider can say these.
	trade    string
	refunded bool
}

func (c Pay) orderID() string { return c.ID }

func (c Pay) paymentID() string { return c.PaymentID }

func (c Pay) apply(d *Decision) *Refusal { return d.pay(c, Detail{}) }

func (d *Decision) pay(c Pay, detail Detail) *Refusal {
	for _, t := range d.Trades { // The shop may know a trade's payment by the trade's reference.
		if t.Status == TradePaid && t.Reference == c.PaymentID && t.mayBeAt(c.Provider) && d.findPayment(c.PaymentID) < 0 {
			c.PaymentID = string(t.PaymentID)
		}
	}
	if i := d.findPayment(c.PaymentID); i >= 0 {
		d.Payment = &d.Payments[i]
		return d.paymentRefusal()
	}

	o, expected := &d.Order, d.Order.Balance()
	if o.Status == Paid {
		expected = o.Amount
	}
	d.PaymentCount++
	payment := Payment{
		OrderID: o.ID, PaymentID: c.PaymentID, Provider: c.Provider, Trade: Text(c.trade), Number: d.PaymentCount,
		Amount: valueOr(c.Amount, expected), Currency: cmp.Or(c.Currency, o.Currency),
		PaidAt: cmp.Or(c.PaidAt, d.env.Now), ReceivedAt: d.env.Now,
	}
	if payment.Outcome = d.outcomeOf(payment); c.refunded {
		payment.Outcome = OutcomeRefunded
	}
	payment.Flagged = payment.Outcome != OutcomeAccepted && payment.Outcome != OutcomePartial
	d.putPayment(payment)
	d.Payment, detail.Payment = &payment, &payment

	switch payment.Outcome {
	case OutcomeAccepted:
		o.AmountPaid += payment.Amount
		d.markPaid(c.Actor, detail)
	case OutcomePartial:
		o.AmountPaid += payment.Amount
		d.change(PaymentReceived, c.Actor, detail)
	default:
		d.emit(PaymentFlagged, c.Actor, detail)
	}
	return d.paymentRefusal()
}

// outcomeOf ignores the deadline: until the close commits, the stock is still held.
func (d *Decision) outcomeOf(p Payment) Outcome {
	switch o := &d.Order; {
	case o.Status == Paid:
		return OutcomeDuplicate
	case o.Status == Closed:
		return OutcomeLate
	case p.Currency == o.Currency && p.Amount == o.Balance():
		return OutcomeAccepted
	case p.Currency == o.Currency && d.takesAsPart(p):
		return OutcomePartial
	default:
		return OutcomeMismatch
	}
}

// paymentRefusal is nil if d.Payment counts.
func (d *Decision) paymentRefusal() *Refusal {
	p := d.Payment
	if p.Counts() {
		return nil
	}
	state := "It is stored and flagged."
	if !p.Flagged {
		state = fmt.Sprintf("It was resolved as %s.", p.Resolution)
	}
	switch {
	case p.Outcome == OutcomeLate:
		return d.conflict(CodeOrderClosed, "The payment arrived after the order closed. "+state)
	case p.Outcome == OutcomePartial && d.Order.Status == Paid:
		return d.conflict(CodeAlreadyPaid, "The payment was a part, and the order was paid without it. "+state)
	case p.Outcome == OutcomePartial:
		return d.conflict(CodeOrderClosed, "The payment was a part, and the order closed before the rest arrived. "+state)
	case p.Outcome == OutcomeRefunded:
		return d.conflict(CodeAmountMismatch, "The payment had been refunded at its provider. "+state)
	case p.Outcome == OutcomeDuplicate:
		return d.conflict(CodeAlreadyPaid, "Another payment had already paid the order. "+state)
	case d.Order.PartPayments:
		return d.conflict(CodeAmountMismatch, fmt.Sprintf(
			"A part must be in the order's currency, above 0 and at most the balance; after %d parts, only the balance is taken. %s", MaxParts, state))
	default:
		return d.conflict(CodeAmountMismatch, "The payment's amount or currency was not the order's. "+state)
	}
}

func (d *Decision) markPaid(actor Actor, detail Detail) {
	detail.PreviousStatus = d.enter(Paid)
	d.Order.PaidAt = detail.Payment.PaidAt
	d.change(OrderPaid, actor, detail)
}

// putPayment adds a payment or replaces it, and keeps the count of those flagged.
func (d *Decision) putPayment(p Payment) {
	d.Payments = slices.Clone(d.Payments)
	i := d.findPayment(p.PaymentID)
	if i < 0 {
		i, d.Payments = len(d.Payments), append(d.Payments, Payment{})
	}
	if d.Payments[i].Flagged {
		d.FlaggedCount--
	}
	if d.Payments[i] = p; p.Flagged {
		d.FlaggedCount++
	}
}

func (d *Decision) findPayment(id string) int {
	return slices.IndexFunc(d.Payments, func(p Payment) bool { return p.PaymentID == id })
}
