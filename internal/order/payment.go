package order

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Outcome is what a payment did when it was judged: on arrival, and again after a reopen or a correction by its provider.
type Outcome string

const (
	OutcomeAccepted  Outcome = "accepted"
	OutcomePartial   Outcome = "partial"
	OutcomeLate      Outcome = "late"
	OutcomeDuplicate Outcome = "duplicate"
	OutcomeMismatch  Outcome = "mismatch"
	// OutcomeRefunded is money that went back to the buyer, in whole or in part, before it had paid its order.
	OutcomeRefunded Outcome = "refunded"
)

// Provider says who took a payment. It is empty if the shop did not say.
type Provider string

// Payment is money that was reported for an order, whether or not it paid it.
type Payment struct {
	OrderID   string   `json:"order_id" gorm:"primaryKey"`
	PaymentID string   `json:"payment_id" gorm:"primaryKey"`
	Provider  Provider `json:"provider"`
	// Trade is the reference of the trade that the money came through. If there is one, the figures are its provider's.
	Trade Text `json:"trade"`
	// Amount is what the buyer was charged. Adjustment is the provider's part of that: its discounts, tax and shipping.
	Amount     int64  `json:"amount"`
	Adjustment int64  `json:"adjustment"`
	Currency   string `json:"currency"`
	Returned
	// Reported is what the shop said, if the provider has said otherwise since.
	Reported   Reported `json:"reported" gorm:"embedded;embeddedPrefix:reported_"`
	PaidAt     Time     `json:"paid_at"`
	ReceivedAt Time     `json:"received_at"`

	Outcome Outcome `json:"outcome"`
	// Flagged is true while the payment waits for a resolution.
	Flagged    bool          `json:"flagged"`
	Resolution Resolution    `json:"resolution"`
	Refund     RefundAttempt `json:"refund" gorm:"embedded;embeddedPrefix:refund_"`
	// ResolvedByRefund is true if Resolution is no person's decision, and so falls with the refund.
	ResolvedByRefund bool `json:"-"`
	// Number counts the order's payments from 1, in order of arrival.
	Number int64 `json:"-"`
}

// Reported is a shop's figures for a payment. The zero Reported means none.
type Reported struct {
	Amount   int64 `json:"amount"`
	Currency Text  `json:"currency"`
}

// Value is what the payment counts for.
func (p Payment) Value() int64 { return p.Amount - p.Adjustment }

// Counts reports whether the payment goes towards its order as the two now stand.
func (p Payment) Counts() bool {
	return !p.Flagged && (p.Resolution == "" || p.Resolution == ResolutionAccepted)
}

func (p Payment) isInAmountPaid() bool { return p.Counts() || p.IsOpenPart() }

// Pay reports a payment. One that cannot pay the order is stored and flagged.
type Pay struct {
	ID        string
	PaymentID string
	Provider  Provider
	Amount    *int64 // nil for the order's amount, which an order with part payments refuses
	Currency  string // empty for the order's
	PaidAt    Time   // zero for now
	Actor     Actor

	asked bool
}

func (c Pay) orderID() string { return c.ID }

func (c Pay) paymentID() string { return c.PaymentID }

func (c Pay) afterAsking() Command {
	c.asked = true
	return c
}

func (c Pay) apply(d *Decision) *Refusal {
	// The id may be another name for a trade's money, which only its provider can tell.
	mayBeAlias := func(p Payment) bool {
		t := d.tradeOf(p)
		return t != nil && !t.goesBy(c.PaymentID) &&
			slices.ContainsFunc(d.env.Providers[p.Provider].AliasPrefixes, func(prefix string) bool { return strings.HasPrefix(c.PaymentID, prefix) })
	}
	if !c.asked && d.findPayment(c.PaymentID) < 0 {
		if refusal := d.askFirst(d.paymentsThat(mayBeAlias)...); refusal != nil {
			return refusal
		}
	}
	return d.pay(c, Detail{})
}

func (d *Decision) pay(c Pay, detail Detail) *Refusal {
	i := d.findPayment(c.PaymentID)
	if t := d.firstTrade(func(t Trade) bool { return t.Status == TradePaid && t.isNamedBy(c.PaymentID, c.Provider) }); i < 0 && t != nil {
		i = d.findPayment(string(t.PaymentID))
	}
	switch o := &d.Order; {
	case i >= 0 && !c.agreesWith(d.Payments[i]):
		d.Payment = &d.Payments[i]
		return d.conflict(CodePaymentConflict, fmt.Sprintf("This payment is already stored, as %d %s. Nothing was changed.", d.Payment.Amount, d.Payment.Currency))
	case i >= 0:
	case c.Amount == nil && o.PartPayments:
		return Invalid("amount", "is required, because the order takes part payments")
	default:
		p := d.newPayment(c.PaymentID, c.PaidAt)
		p.Provider, p.Amount, p.Currency = c.Provider, valueOr(c.Amount, o.Amount), cmp.Or(c.Currency, o.Currency)
		d.receive(p, c.Actor, detail)
		d.adoptReported()
		i = d.findPayment(c.PaymentID)
	}
	d.Payment = &d.Payments[i]
	return d.paymentRefusal()
}

// agreesWith reports whether a repeat gives the stored figures, or those that the shop gave before.
func (c Pay) agreesWith(p Payment) bool {
	gives := func(amount int64, currency string) bool {
		return valueOr(c.Amount, amount) == amount && cmp.Or(c.Currency, currency) == currency
	}
	return gives(p.Amount, p.Currency) || gives(p.Value(), p.Currency) || p.Reported.Currency != "" && gives(p.Reported.Amount, string(p.Reported.Currency))
}

// amountDue is what a payment is expected to be.
func (o *Order) amountDue() int64 {
	if o.Status == Paid {
		return o.Amount
	}
	return o.Balance()
}

// receive judges a payment and stores it.
func (d *Decision) receive(p Payment, actor Actor, detail Detail) Payment {
	p.Outcome = d.outcomeOf(p)
	return d.record(p, actor, detail, false)
}

// record stores a payment and acts on its outcome. With orderChanged, even a flag makes a new version of the order.
func (d *Decision) record(p Payment, actor Actor, detail Detail, orderChanged bool) Payment {
	p.Flagged, detail.Payment = p.Outcome != OutcomeAccepted && p.Outcome != OutcomePartial, &p
	switch d.putPayment(p); {
	case p.Outcome == OutcomeAccepted:
		d.Order.AmountPaid += p.Value()
		d.markPaid(actor, detail)
	case p.Outcome == OutcomePartial:
		d.Order.AmountPaid += p.Value()
		d.change(PaymentReceived, actor, detail)
	case orderChanged:
		d.change(PaymentFlagged, actor, detail)
	default:
		d.emit(PaymentFlagged, actor, detail)
	}
	return p
}

// outcomeOf ignores the deadline: until the close commits, the stock is still held.
func (d *Decision) outcomeOf(p Payment) Outcome {
	switch o := &d.Order; {
	case p.TakenBack():
		return OutcomeRefunded
	case o.Status == Paid:
		return OutcomeDuplicate
	case o.Status == Closed:
		return OutcomeLate
	case p.Currency == o.Currency && p.Value() == o.Balance():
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
	case p.Reported.Currency != "":
		return d.conflict(CodeAmountMismatch, fmt.Sprintf("The payment's provider says that it is %d %s. %s", p.Amount, p.Currency, state))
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
