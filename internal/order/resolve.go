package order

import "fmt"

// Resolution is what a person or the shop did about a flagged payment.
type Resolution string

const (
	ResolutionRefunded  Resolution = "refunded"
	ResolutionAccepted  Resolution = "accepted"
	ResolutionDismissed Resolution = "dismissed"
)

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
		return paymentNotFound()
	}
	payment := d.Payments[i]
	d.Payment = &payment
	switch {
	case payment.Resolution == c.Resolution:
		return nil
	case payment.Resolution != "":
		return d.alreadyResolved()
	case payment.Refund.Status == RefundPending, c.Resolution == ResolutionAccepted && payment.Refund.MayHaveLeft():
		return d.refuseForRefund()
	case c.Resolution == ResolutionAccepted && !d.Order.CanAccept(payment):
		return d.require(Pending)
	case !payment.Flagged:
		return d.conflict(CodePaymentNotFlagged, "This payment counts towards the order, so there is nothing to resolve.")
	}

	unresolved := payment
	payment.Resolution, payment.Flagged = c.Resolution, false
	d.putPayment(payment)
	detail := Detail{Note: c.Note, Payment: &payment}
	switch o := &d.Order; {
	case c.Resolution == ResolutionAccepted && o.Status != Paid:
		o.AmountPaid = o.PaidWith(unresolved)
		newlyFlagged := d.flagSurplusParts()
		d.markPaid(c.Actor, detail)
		d.emit(PaymentResolved, c.Actor, detail)
		for _, part := range newlyFlagged {
			d.emit(PaymentFlagged, c.Actor, Detail{Payment: &part})
			d.refundIfAutomatic(part)
		}
	case c.Resolution == ResolutionAccepted:
		o.AmountPaid = o.PaidWith(unresolved)
		d.change(PaymentResolved, c.Actor, detail)
	case unresolved.IsOpenPart():
		o.AmountPaid -= payment.Amount
		d.change(PaymentResolved, c.Actor, detail)
	default:
		d.emit(PaymentResolved, c.Actor, detail)
	}
	return nil
}

func paymentNotFound() *Refusal {
	return &Refusal{Code: CodePaymentNotFound, Message: "The order has no payment with this id."}
}

func (d *Decision) alreadyResolved() *Refusal {
	return d.conflict(CodeAlreadyResolved, fmt.Sprintf("The payment was already resolved as %s.", d.Payment.Resolution))
}

// CanAccept reports whether a flagged payment may be accepted. A paid order takes one more only if it is
// paid in parts, and was made paid while it lacked at least this much.
func (o *Order) CanAccept(p Payment) bool {
	return o.Status != Paid || o.PartPayments && p.Currency == o.Currency && 0 < p.Amount && p.Amount <= o.Balance()
}

// PaidWith is what AmountPaid becomes if a flagged payment is accepted.
func (o *Order) PaidWith(p Payment) int64 {
	switch {
	case p.IsOpenPart():
		return o.AmountPaid // It is in there already.
	case p.Currency != o.Currency || p.Amount == 0:
		return o.Amount // There is no sum to add, so the payment stands for the balance.
	default:
		return o.AmountPaid + p.Amount
	}
}

// IsWrongAmount reports whether a payment would not have counted even if it had been the first, and in time.
func (o *Order) IsWrongAmount(p Payment) bool {
	return p.Currency != o.Currency || p.Amount != o.Amount && (!o.PartPayments || p.Amount == 0 || p.Amount > o.Amount)
}
