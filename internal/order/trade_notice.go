package order

import (
	"slices"
	"time"
)

const (
	// staleNotice is the age from which a payment may well have been refunded before its notice got through.
	staleNotice = 2 * time.Minute
	// hintGap is the least time between the questions that unsigned notices prompt about one trade.
	hintGap = time.Second
)

// TakeNotice acts on a provider's notice about a trade that is registered.
type TakeNotice struct {
	ID     string
	Trade  TradeKey
	Report TradeReport
	// AboutRefund is true if a refund or a dispute may have changed.
	AboutRefund bool
	// IsHint is true if the notice is not signed, and so can only prompt a question.
	IsHint bool
}

func (c TakeNotice) orderID() string { return c.ID }

func (c TakeNotice) charge() ChargeKey { return ChargeKey{c.Trade.Provider, c.Report.Charge.PaymentID} }

func (c TakeNotice) apply(d *Decision) *Refusal {
	t := d.findTrade(c.Trade)
	if t == nil {
		return NotFound()
	}
	if t.NeedsAudit = t.NeedsAudit || c.AboutRefund && t.Live(); c.IsHint {
		d.takeHint(t, c.AboutRefund)
		return nil
	}
	if d.takeNotice(t, c.Report); c.AboutRefund {
		d.ask(t, d.env.Now) // Such notices come in any sequence, and a refund can be undone, so none is the last word.
	}
	return d.expireIfFree()
}

// takeHint has the provider asked, but not so often that a stranger could use up the rate limit.
func (d *Decision) takeHint(t *Trade, aboutRefund bool) {
	if t.Status == TradeOpening || t.Status == TradePaid && !aboutRefund || t.AskAt != 0 && t.AskAt <= d.env.Now && t.LeaseUntil == 0 && !aboutRefund {
		return
	}
	by := max(d.env.Now, t.LastAnswerAt.Add(hintGap))
	if closeFrom := d.closeFrom(t); d.env.Now < closeFrom {
		by = min(by, closeFrom)
	}
	if t.LeaseUntil != 0 { // The call under way serves all earlier notices.
		t.AskAt = 0
	}
	d.ask(t, by)
	t.LastAnswer, t.LastAnswerAt = "a notice, which Lapse has yet to confirm", d.env.Now
}

// takeNotice applies what a notice proves. Notices come late and in any sequence, so for the rest it asks.
func (d *Decision) takeNotice(t *Trade, report TradeReport) {
	charge := report.Charge
	if report.State == StateUnderWay && (t.awaitsApproval() || t.Capturing) { // A notice about a session does not tell the two apart.
		report.State = StateAuthorised
	}
	switch isAboutTrade := charge.Reference == t.Reference; {
	case report.State == StatePaid && t.Status != TradePaid && !d.provesPayment(t, charge):
		// Until the provider confirms it, it is kept like any payment that Lapse cannot place.
		if charge.Provider = t.Provider; d.Charges.find(charge.ChargeKey).belongsElsewhere(d.Order.ID) {
			d.hear(t, report, "")
		} else {
			d.keepUnmatched(report, charge, ChargeUnmatched)
			d.ask(t, d.env.Now)
		}
	case report.State == StatePaid:
		d.hear(t, report, "")
	case t.Status == TradePaid && report.State == "":
		d.correct(t, d.payment(string(t.PaymentID)), report, Detail{})
	case !t.Live(), report.State == StatePayable && t.Status == TradeOpen:
		return
	case report.State.underWay() && !d.isStale(charge), report.State == StateClosed && isAboutTrade:
		d.hear(t, report, "")
	default:
		d.ask(t, d.env.Now)
	}
	t.LastAnswer, t.LastAnswerAt = Text(report.Said), d.env.Now
}

func (d *Decision) isStale(c Charge) bool {
	return c.PaidAt != 0 && d.env.Now.Sub(c.PaidAt) > staleNotice
}

// provesPayment reports whether a notice's charge can be judged as it is.
func (d *Decision) provesPayment(t *Trade, c Charge) bool {
	mayBeSame := func(p Payment) bool {
		return p.Trade == "" && d.mayBeAt(t, p.Provider) && !t.goesBy(p.PaymentID) && p.PaymentID != c.PaymentID && (p.Amount == c.Amount || p.Amount == c.Subtotal)
	}
	switch {
	case c.TakenBack(): // It will not count anyway.
		return true
	case d.isStale(c):
		return false
	case c.Subtotal == 0 && (c.Reference != t.Reference || c.Amount != d.Order.amountDue()): // The subtotal, which it lacks, may matter.
		return false
	}
	// The shop may have reported this money under an id that only an answer shows.
	return c.Alias != "" || !slices.ContainsFunc(d.Payments, mayBeSame)
}
