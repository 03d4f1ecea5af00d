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
	// ForgiveBalance lets an accepted payment pay an order with part payments that it does not cover.
	ForgiveBalance bool
	IfVersion      int64
	Note           string
	Actor          Actor

	asked bool
}

func (c Resolve) orderID() string { return c.ID }

func (c Resolve) paymentID() string { return c.PaymentID }

func (c Resolve) afterAsking() Command {
	c.asked = true
	return c
}

// admit refuses to accept a payment that is gone, or that the order cannot take.
func (c Resolve) admit(d *Decision, p Payment) *Refusal {
	switch o := &d.Order; {
	case !o.CanAccept(p):
		return d.require(Pending)
	case !p.Flagged:
		return nil
	case d.requireMoney(p) != nil:
		return d.requireMoney(p)
	case o.LeavesBalance(p) && !c.ForgiveBalance:
		return d.conflict(CodeBalanceRemains, "The payment does not cover what is left to pay. Reopen the order so that it counts as a part, or send forgive_balance: true.")
	case !c.asked:
		return d.askFirst(append(d.openParts(), p)...)
	}
	return nil
}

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
	case d.requireVersion(c.IfVersion) != nil:
		return d.requireVersion(c.IfVersion)
	case payment.Refund.Status == RefundPending:
		return d.requireMoney(payment)
	case c.Resolution == ResolutionAccepted:
		if refusal := c.admit(d, payment); refusal != nil {
			return refusal
		}
	}
	if !payment.Flagged {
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
		o.AmountPaid -= payment.Value()
		d.change(PaymentResolved, c.Actor, detail)
	default:
		d.emit(PaymentResolved, c.Actor, detail)
	}
	d.believePerson(payment)
	if t := d.tradeOf(payment); t != nil && c.Resolution == ResolutionRefunded && d.Refunds.Room(payment) > 0 {
		d.ask(t, d.env.Now.Add(slowPoll)) // The ledger goes by the provider's word, and a refund made there may send no notice.
	}
	return nil
}

func paymentNotFound() *Refusal {
	return &Refusal{Code: CodePaymentNotFound, Message: "The order has no payment with this id."}
}

func (d *Decision) alreadyResolved() *Refusal {
	return d.conflict(CodeAlreadyResolved, fmt.Sprintf("The payment was already resolved as %s.", d.Payment.Resolution))
}

// CanAccept reports whether a flagged payment may be accepted. A paid order takes one more only if nothing
// counts towards it any more, or if it is paid in parts and lacks at least this much.
func (o *Order) CanAccept(p Payment) bool {
	return o.Status != Paid || !o.standsForBalance(p) && (o.PartPayments && p.Value() <= o.Balance() || o.AmountPaid == 0 && o.Amount > 0)
}

// standsForBalance reports whether a payment has no sum that could be added to the order's.
func (o *Order) standsForBalance(p Payment) bool { return p.Currency != o.Currency || p.Value() == 0 }

// PaidWith is what AmountPaid becomes if a flagged payment is accepted.
func (o *Order) PaidWith(p Payment) int64 {
	switch {
	case p.IsOpenPart():
		return o.AmountPaid // It is in there already.
	case o.standsForBalance(p):
		return o.Amount
	default:
		return o.AmountPaid + p.Value()
	}
}

// LeavesBalance reports whether accepting a payment would end an order with part payments before all of it is paid.
func (o *Order) LeavesBalance(p Payment) bool {
	return o.PartPayments && o.Status != Paid && (o.standsForBalance(p) || o.PaidWith(p) < o.Amount)
}

// IsWrongAmount reports whether a payment would not have counted even if it had been the first, and in time.
func (o *Order) IsWrongAmount(p Payment) bool {
	return p.Currency != o.Currency || p.Value() != o.Amount && (!o.PartPayments || p.Value() == 0 || p.Value() > o.Amount)
}
