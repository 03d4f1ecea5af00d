package order

import (
	"cmp"
	"time"
)

const (
	// refusalRecheck is how long a provider may take to show a refund that it has made.
	refusalRecheck = 10 * time.Second
	// maxUnclear is when a refund with no clear answer goes to a person. A few failed calls about a slow refund are not enough.
	maxUnclear, minUnclearTries = 20 * time.Hour, 30
)

// RefundState is how a refund stands at its provider.
type RefundState string

const (
	RefundUnderWay RefundState = "under_way"
	RefundDone     RefundState = "done"
	// RefundUndone is a refund that the provider took on, and that failed or was reversed.
	RefundUndone RefundState = "undone"
	// RefundStuck is a refund that needs a person at the provider, and may then go either way.
	RefundStuck RefundState = "stuck"
	// RefundRefused is a request that the provider did not take on.
	RefundRefused RefundState = "refused"
	RefundMissing RefundState = "missing"
	RefundUnclear RefundState = "unclear"
)

// RefundReport is what a provider says of a refund.
type RefundReport struct {
	State     RefundState
	Reference string
	// Amount and At are zero if it does not say.
	Amount int64
	At     Time
	Said   string
}

// nextRefund is the first of a trade's refunds that needs a call, or nil.
func (d *Decision) nextRefund(t *Trade) (next *Refund) {
	for i := range d.Refunds {
		if r := &d.Refunds[i]; r.DueAt != 0 && d.tradeOf(d.payment(r.PaymentID)) == t && (next == nil || r.DueAt < next.DueAt) {
			next = r
		}
	}
	return next
}

// leaseRefund starts a call that makes one refund, or looks for it. The lease is the trade's, so its refunds take turns.
func (d *Decision) leaseRefund(t *Trade) *Call {
	r := d.nextRefund(t)
	t.extendLease(d.env.Now)
	r.Tries, r.DueAt = r.Tries+1, t.LeaseUntil
	return &Call{Trade: *t, At: d.env.Now, Refund: new(*r), Charged: d.payment(r.PaymentID).Amount}
}

// lookAgain has the provider asked about a refund now. A refusal that waits for its second look keeps that time.
func (d *Decision) lookAgain(r *Refund) {
	if r.Status != RefundPending || r.Heard != RefundRefused {
		r.DueAt = min(cmp.Or(r.DueAt, d.env.Now), d.env.Now)
	}
}

// ReportRefund acts on the answer to a call that [BeginCall] began. It counts only while that call has the lease.
type ReportRefund struct {
	Call   *Call
	Report RefundReport
}

func (c ReportRefund) orderID() string { return c.Call.Trade.OrderID }

func (c ReportRefund) apply(d *Decision) *Refusal {
	t, now, state := d.findTrade(c.Call.Trade.TradeKey), d.env.Now, c.Report.State
	r := d.Refunds.first(func(r Refund) bool { return r.Reference == c.Call.Refund.Reference })
	if t == nil || r == nil || t.LeaseUntil != c.Call.Trade.LeaseUntil {
		return nil
	}
	isOutdated := r.DueAt < t.LeaseUntil // News of it has come during the call.
	isHopeless := state == RefundUnclear && r.Tries >= minUnclearTries && now.Sub(r.RequestedAt) >= maxUnclear
	// An earlier call may have made the refund, which the provider does not show yet. That would be why it refuses.
	mayHaveWorked := state == RefundRefused && r.Tries > 1 && r.Heard != RefundRefused

	t.LeaseUntil, t.LastAnswer, t.LastAnswerAt = 0, Text(c.Report.Said), now
	if r.Heard = state; state == RefundUnclear {
		t.Trouble = TroubleFailing
	} else if t.Trouble == TroubleFailing {
		t.Trouble = ""
		d.wake(t)
	}
	if r.Status == RefundPending { // After a restore, the provider may have it from an earlier request.
		r.Amount = cmp.Or(c.Report.Amount, r.Amount)
	}
	isFinal := true
	switch {
	case mayHaveWorked:
		r.DueAt = now.Add(refusalRecheck)
		return nil
	case state == RefundDone:
		d.refundSucceeded(r, now)
	case state == RefundUndone, state == RefundRefused, state == RefundMissing && r.Status == RefundFailed:
		d.refundFailed(r, c.Report.Said, now)
	case state == RefundMissing && r.Status == RefundSucceeded:
	case state == RefundStuck, isHopeless && r.Status == RefundPending:
		d.refundFailed(r, c.Report.Said, 0)
		fallthrough
	default:
		isFinal = false
	}
	switch {
	case isOutdated:
	case isFinal:
		r.DueAt, r.Tries = 0, 0
	default:
		r.DueAt = now.Add(backoff(r.Tries+1, maxBackgroundBackoff))
	}
	if p := d.payment(r.PaymentID); isFinal && (d.unexplained(p) > 0 || state == RefundUndone && p.HasRefunds) {
		d.ask(t, now)
	}
	return nil
}
