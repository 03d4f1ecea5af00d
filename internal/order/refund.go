package order

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// refusalRecheck is how long a provider may take to show a refund that it has made.
const refusalRecheck = 10 * time.Second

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
	ID          Text         `json:"id"`
	Status      RefundStatus `json:"status"`
	Reason      Text         `json:"reason"` // why it failed
	RequestedAt Time         `json:"requested_at"`
	FinishedAt  Time         `json:"finished_at"`
}

// Refundable reports whether [RequestRefund] would start a refund, given that the provider is configured.
func (p Payment) Refundable() bool {
	return p.Flagged && p.Trade != "" && p.Amount > 0 && p.Refund.Status != RefundPending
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
	case payment.Refund.Status == RefundPending || payment.Refund.Status == RefundSucceeded:
	case payment.Resolution != "":
		return d.alreadyResolved()
	case !payment.Flagged:
		return d.conflict(CodePaymentNotFlagged, "This payment counts towards the order, so Lapse does not refund it.")
	case !payment.Refundable() || !configured:
		return d.conflict(CodeNotRefundable, "Lapse refunds only money that came through a trade at a configured provider. Resolve this payment instead.")
	default:
		d.Payment = d.startRefund(payment, c.Actor, c.Note)
	}
	return nil
}

func (d *Decision) refundIfAutomatic(p Payment) {
	if p.Refundable() && p.Refund.Status == "" && slices.Contains(d.env.Providers[p.Provider].AutoRefund, p.Outcome) {
		d.startRefund(p, ByChecker, "")
	}
}

func (d *Decision) startRefund(p Payment, actor Actor, note string) *Payment {
	wasInAmountPaid := p.IsOpenPart()
	// The id follows from the payment and the last id. So a database that is restored from a backup finds the refunds that it has forgotten.
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", p.Provider, p.PaymentID, p.Refund.ID))
	p.Refund = Refund{ID: Text(fmt.Sprintf("lapse_%x", digest[:12])), Status: RefundPending, RequestedAt: d.env.Now}
	d.putPayment(p)
	t := d.findTrade(TradeKey{p.Provider, string(p.Trade)})
	t.Refunding, t.RefundRefused, t.RetryAt, t.Tries = true, false, d.env.Now, 0

	if detail := (Detail{Note: note, Payment: &p}); wasInAmountPaid {
		d.Order.AmountPaid -= p.Amount // It is on its way back, so a reopen must not count it.
		d.change(RefundWasRequested, actor, detail)
	} else {
		d.emit(RefundWasRequested, actor, detail)
	}
	return &p
}

// RefundState is how a refund stands at its provider.
type RefundState string

const (
	RefundUnderWay RefundState = "under_way"
	RefundDone     RefundState = "done"
	// RefundUndone is a refund that the provider took on, and that failed or was reversed.
	RefundUndone RefundState = "undone"
	// RefundRefused is a request that the provider did not take on.
	RefundRefused RefundState = "refused"
	RefundMissing RefundState = "missing"
	RefundUnclear RefundState = "unclear"
)

// RefundReport is what a provider says of a refund.
type RefundReport struct {
	State RefundState
	Said  string
}

// ReportRefund acts on the answer to a call that [BeginCall] began. It counts only while that call has the lease.
type ReportRefund struct {
	Asked    Trade // as BeginCall left it
	RefundID Text
	Report   RefundReport
}

func (c ReportRefund) orderID() string { return c.Asked.OrderID }

func (c ReportRefund) apply(d *Decision) *Refusal {
	t := d.findTrade(c.Asked.TradeKey)
	if t == nil || !t.Refunding || t.LeaseUntil != c.Asked.LeaseUntil {
		return nil
	}
	p, state := d.Payments[d.findPayment(string(t.PaymentID))], c.Report.State
	if t.LeaseUntil = 0; p.Refund.ID != c.RefundID {
		return nil // A new attempt has begun meanwhile.
	}
	t.LastAnswer, t.LastAnswerAt = Text(c.Report.Said), d.env.Now
	// An earlier call may have made the refund, which the provider does not show yet. That would be why it refuses.
	mayHaveWorked := state == RefundRefused && t.Tries > 1 && !t.RefundRefused
	t.RefundRefused = mayHaveWorked

	switch {
	case mayHaveWorked:
		t.RetryAt = d.env.Now.Add(refusalRecheck)
		return nil
	case state == RefundDone:
		d.refundSucceeded(p)
	case state == RefundUndone || state == RefundRefused:
		d.refundFailed(p, c.Report.Said)
	case state == RefundMissing && p.Refund.Status != RefundPending:
	default:
		t.RetryAt = cmp.Or(t.RetryAt, d.env.Now.Add(backoff(t.Tries+1, maxBackgroundBackoff)))
		return nil
	}
	// RetryAt is set only if a notice has come during the call, whose answer may then be out of date.
	t.Refunding, t.Tries = t.RetryAt != 0, 0
	return nil
}

func (d *Decision) refundSucceeded(p Payment) {
	if p.Refund.Status == RefundSucceeded {
		return
	}
	p.Refund.Status, p.Refund.Reason, p.Refund.FinishedAt = RefundSucceeded, "", d.env.Now
	if p.Flagged {
		p.Resolution, p.Flagged = ResolutionRefunded, false
	}
	d.putPayment(p)
	d.emit(PaymentResolved, ByProvider(p.Provider), Detail{Payment: &p})
}

func (d *Decision) refundFailed(p Payment, reason string) {
	if p.Refund.Status == RefundFailed {
		return
	}
	p.Refund.Status, p.Refund.Reason, p.Refund.FinishedAt = RefundFailed, Text(reason), d.env.Now
	if p.Resolution == ResolutionRefunded {
		p.Resolution, p.Flagged = "", true
	}
	d.putPayment(p)
	d.emit(RefundHasFailed, ByProvider(p.Provider), Detail{Payment: &p})
}

// RecheckRefund has the provider asked about a trade's refund, if it has one. Notices about refunds
// can come in any sequence, so they are taken as this hint and not as the truth.
type RecheckRefund struct {
	ID    string
	Trade TradeKey
}

func (c RecheckRefund) orderID() string { return c.ID }

func (c RecheckRefund) apply(d *Decision) *Refusal {
	hasRefund := func(p Payment) bool { return p.Refund.Status != "" && TradeKey{p.Provider, string(p.Trade)} == c.Trade }
	if slices.ContainsFunc(d.Payments, hasRefund) {
		t := d.findTrade(c.Trade)
		if t.Refunding = true; !t.RefundRefused {
			t.RetryAt = d.env.Now
		}
	}
	return nil
}
