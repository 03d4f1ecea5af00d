package order

import (
	"cmp"
	"fmt"
)

// This file is where a provider's word about refunds and disputes that Lapse did not ask for is recorded.

// hearReturns follows a report about a paid trade, whose figures its payment has already taken over.
func (d *Decision) hearReturns(t *Trade, wasDisputed bool, report TradeReport) {
	id := string(t.PaymentID)
	if p := d.payment(id); p.Disputed && !wasDisputed {
		d.emit(PaymentDisputed, ByProvider(t.Provider), Detail{Payment: &p})
	}
	for _, named := range report.Refunds {
		d.hearRefund(d.payment(id), named, report.AllRefunds)
	}
	p := d.payment(id)
	isOpen := func(r Refund) bool { return r.PaymentID == id && r.DueAt != 0 }
	switch rest := d.unexplained(p); {
	case rest == 0, d.Refunds.first(isOpen) != nil: // The sum may have Lapse's own in it, whose outcome prompts another look.
	case report.Audited, report.Charge.Summed != "": // Those were named before the trade was registered, and will not be again.
		d.recordRefund(p, RefundAtProvider, RefundReport{State: RefundDone, Amount: rest})
	default:
		d.ask(t, d.env.Now)
	}
	if t.NeedsAudit {
		t.NeedsAudit = false
		d.ask(t, d.env.Now)
	}
	if d.Refunds.sum(p, func(r Refund) bool { return r.Source == RefundAtProvider && r.Status == RefundPending }) > 0 {
		d.ask(t, d.env.Now.Add(slowPoll)) // in case its notice is lost
	}
	d.believePerson(d.payment(id))
}

// unexplained is what the provider counts as refunded, and no refund accounts for.
func (d *Decision) unexplained(p Payment) int64 {
	return max(0, min(p.AmountRefunded, p.Amount)-d.Refunds.committed(p))
}

// hearRefund lets only a current report change a refund that is known. Notices come late, and in any sequence.
func (d *Decision) hearRefund(p Payment, named RefundReport, isCurrent bool) {
	r := d.Refunds.first(func(r Refund) bool { return r.PaymentID == p.PaymentID && string(r.Reference) == named.Reference })
	if r == nil { // Lapse may know it only from a sum.
		r = d.Refunds.first(func(r Refund) bool {
			return r.PaymentID == p.PaymentID && r.Reference == "" && r.Amount == named.Amount && named.State == RefundDone
		})
	}
	status := map[RefundState]RefundStatus{RefundDone: RefundSucceeded, RefundUnderWay: RefundPending, RefundUndone: RefundFailed}[named.State]
	switch {
	case r == nil && (status == RefundSucceeded || status == RefundPending):
		// Lapse's own refunds leave it room, as the provider may have undone one. One that has no name may be this one.
		unnamed := d.Refunds.sum(p, func(r Refund) bool { return r.Reference == "" })
		if named.Amount = min(cmp.Or(named.Amount, d.unexplained(p)), p.Amount-unnamed); named.Amount > 0 {
			d.recordRefund(p, RefundAtProvider, named)
		}
	case r == nil:
	case r.Reference == "":
		r.Reference = Text(named.Reference)
	case r.Source == RefundByLapse && (status != r.Status || r.IsUnsure()):
		d.lookAgain(r)
	case r.Source == RefundByLapse, !isCurrent:
	case status == RefundSucceeded:
		d.refundSucceeded(r, d.env.Now)
	case status == RefundFailed:
		d.refundFailed(r, named.Said, d.env.Now)
	}
}

// recordRefund stores one that Lapse did not make.
func (d *Decision) recordRefund(p Payment, source RefundSource, named RefundReport) {
	at := min(max(cmp.Or(named.At, d.env.Now), p.PaidAt), d.env.Now)
	id := cmp.Or(named.Reference, fmt.Sprintf("%s_%d", source, d.Refunds.NextNumber()))
	r := d.addRefund(p, Refund{ID: id, Reference: Text(named.Reference), Source: source, Amount: named.Amount, RefundProgress: RefundProgress{RequestedAt: at}})
	switch {
	case source == RefundByPerson: // The payment keeps its provider's figures.
		if r.Status, r.FinishedAt, r.LeftAt = RefundSucceeded, at, at; p.Trade != "" {
			d.tellOfRefund(RefundHasSucceeded, p, r, 0)
		}
	case named.State == RefundDone:
		d.refundSucceeded(r, at)
	}
}

// believePerson takes a payment that was resolved as refunded for all returned, unless a provider can say what was.
func (d *Decision) believePerson(p Payment) {
	hasNoSum := p.Trade == "" || p.HasRefunds && p.AmountRefunded == 0
	if room := d.Refunds.Room(p); p.Resolution == ResolutionRefunded && hasNoSum && room > 0 {
		d.recordRefund(p, RefundByPerson, RefundReport{Amount: room})
	}
}
