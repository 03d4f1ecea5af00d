package order

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// RefundStatus is pending, and then one of the other two. A provider can undo either of those.
type RefundStatus string

const (
	RefundPending   RefundStatus = "pending"
	RefundSucceeded RefundStatus = "succeeded"
	RefundFailed    RefundStatus = "failed"
)

// Refund is Lapse's latest attempt to return a payment. The zero Refund means none.
type Refund struct {
	// ID is stored before any call. The provider keeps it, so a refund that was sent can always be found again.
	// It is empty for a refund that somebody made at the provider, which may be of only a part.
	ID          Text         `json:"id"`
	Status      RefundStatus `json:"status"`
	Reason      Text         `json:"reason"` // why it failed
	RequestedAt Time         `json:"requested_at"`
	// FinishedAt is zero for a refund that is pending, and for a failed one that may yet go through.
	FinishedAt Time `json:"finished_at"`
}

// MayHaveLeft reports whether money has left, or still may. The payment can then be neither accepted nor refunded.
func (r Refund) MayHaveLeft() bool {
	return r.Status != "" && (r.Status != RefundFailed || r.FinishedAt == 0)
}

// Refundable reports whether [RequestRefund] would start a refund, given that the provider is configured.
func (p Payment) Refundable() bool {
	return p.Flagged && p.Trade != "" && p.Amount > 0 && p.Outcome != OutcomeRefunded && !p.Refund.MayHaveLeft()
}

// RequestRefund returns a flagged payment through its provider. It starts nothing new unless the last attempt has failed.
type RequestRefund struct {
	ID        string
	PaymentID string
	Note      string
	Actor     Actor
}

func (c RequestRefund) orderID() string { return c.ID }

func (c RequestRefund) paymentID() string { return c.PaymentID }

func (c RequestRefund) apply(d *Decision) *Refusal {
	i := d.findPayment(c.PaymentID)
	if i < 0 {
		return paymentNotFound()
	}
	payment := d.Payments[i]
	d.Payment = &payment
	_, configured := d.env.Providers[payment.Provider]
	switch {
	case payment.Refund.Status == RefundPending || payment.Refund.Status == RefundSucceeded && payment.Refund.ID != "":
	case payment.Resolution != "":
		return d.alreadyResolved()
	case payment.Refund.MayHaveLeft():
		return d.refuseForRefund()
	case !payment.Flagged:
		return d.conflict(CodePaymentNotFlagged, "This payment counts towards the order, so Lapse does not refund it.")
	case !payment.Refundable() || !configured:
		return d.conflict(CodeNotRefundable, "Lapse refunds only money that came through a trade at a configured provider, and is all still there. Resolve this payment instead.")
	default:
		d.Payment = d.startRefund(payment, c.Actor, c.Note)
	}
	return nil
}

func (d *Decision) refuseForRefund() *Refusal {
	if d.Payment.Refund.Status == RefundSucceeded {
		return d.conflict(CodeAlreadyRefunded, "The payment was refunded at its provider, in whole or in part. Resolve it as refunded or dismissed.")
	}
	return d.conflict(CodeRefundPending, "The payment's refund may still go through.")
}

func (d *Decision) refundIfAutomatic(p Payment) {
	if p.Refundable() && p.Refund.Status == "" && slices.Contains(d.env.Providers[p.Provider].AutoRefund, p.Outcome) {
		d.startRefund(p, ByChecker, "")
	}
}

func (d *Decision) startRefund(p Payment, actor Actor, note string) *Payment {
	// The id follows from the payment and the last id. So a database that is restored from a backup finds the refunds that it has forgotten.
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", p.Provider, p.PaymentID, p.Refund.ID))
	t := d.findTrade(TradeKey{p.Provider, string(p.Trade)})
	t.Refunding, t.RefundRefused, t.RetryAt, t.Tries = true, false, d.env.Now, 0
	refund := Refund{ID: Text(fmt.Sprintf("lapse_%x", digest[:12])), Status: RefundPending, RequestedAt: d.env.Now}
	return d.recordRefund(p, refund, RefundWasRequested, actor, note)
}

// refundedElsewhere flags money that was returned at the provider before it had paid its order.
func (d *Decision) refundedElsewhere(p Payment) {
	isUndecided := p.Flagged || p.IsOpenPart() && d.Order.Status != Paid
	if isUndecided && p.Refund.Status == "" && p.Outcome != OutcomeRefunded {
		refund := Refund{Status: RefundSucceeded, RequestedAt: d.env.Now, FinishedAt: d.env.Now}
		d.recordRefund(p, refund, PaymentFlagged, ByProvider(p.Provider), "")
	}
}

func (d *Decision) recordRefund(p Payment, refund Refund, event EventType, actor Actor, note string) *Payment {
	wasInAmountPaid := p.IsOpenPart()
	p.Refund, p.Flagged = refund, true
	d.putPayment(p)
	if detail := (Detail{Note: note, Payment: &p}); wasInAmountPaid {
		d.Order.AmountPaid -= p.Amount // It is on its way back, so it must not help to pay the order.
		d.change(event, actor, detail)
	} else {
		d.emit(event, actor, detail)
	}
	return &p
}
