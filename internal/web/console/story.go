package console

import (
	"html/template"
	"slices"
	"time"

	"lapse/internal/order"
	"lapse/internal/store"
)

// toldPayments is how many stray payments the opening sentences describe.
const toldPayments = 3

// tellOutcome says where the order stands and why, in words to pass on to a buyer.
func (l *locale) tellOutcome(d orderDetail, now order.Time, totals store.Totals) []template.HTML {
	switch o := d.Order; {
	case o.Status == order.Closed:
		return l.tellClose(d)
	case o.Status == order.Paid:
		story := []template.HTML{l.say("story.paid", moment(o.PaidAt))}
		switch paid := d.Ending; {
		case paid.Check == order.VerdictPaid && paid.Trade != nil:
			return append(story, l.say("story.saved_by_provider", identifier(string(paid.Trade.Provider))))
		case paid.Check == order.VerdictPaid:
			return append(story, l.say("story.saved_by_check"))
		case paid.PreviousStatus == order.Closed:
			return append(story, l.say("story.accepted_late"))
		}
		return story
	case o.InDoubt && len(d.Unmatched) > 0 && o.Held.Reason != order.HeldOnPayment:
		return []template.HTML{l.say("story.held_unmatched")}
	case o.InDoubt:
		return []template.HTML{l.say("story.held_flagged")}
	case slices.ContainsFunc(d.Trades, func(t order.Trade) bool { return t.Capturing }):
		return []template.HTML{l.say("story.capturing")}
	case o.Processing:
		return []template.HTML{l.say("story.processing")}
	case o.Confirmed():
		return []template.HTML{l.say("story.confirmed", moment(o.ConfirmedAt))}
	case o.Held.Active():
		return []template.HTML{l.say("story.held", l.word("hold", o.Held.Reason)), l.tellNextCheck(o.Held, now, totals.Paused)}
	case o.Overdue(now) && totals.Paused:
		return []template.HTML{l.say("story.paused", moment(o.ClosesAt))}
	case totals.CatchUp.Delays(&o, now):
		return []template.HTML{l.say("story.catching_up", moment(o.ClosesAt), moment(totals.CatchUp.Until))}
	case o.Overdue(now):
		return []template.HTML{l.say("story.overdue", moment(o.ClosesAt))}
	case !o.Payable(now):
		return []template.HTML{l.say("story.grace", moment(o.ExpiresAt), moment(o.ClosesAt))}
	default:
		return []template.HTML{l.say("story.pending", moment(o.ExpiresAt))}
	}
}

func (l *locale) tellNextCheck(held order.Hold, now order.Time, isPaused bool) template.HTML {
	switch {
	case isPaused:
		return l.say("story.check_paused")
	case held.NextCheckAt <= now:
		return l.say("story.check_due")
	}
	return l.say("story.next_check", moment(held.NextCheckAt))
}

func (l *locale) tellClose(d orderDetail) []template.HTML {
	o, closed := d.Order, d.Ending
	var story []template.HTML
	switch {
	case o.CloseReason == order.TimedOut && o.ClosedAt.Sub(o.ExpiresAt) < time.Second:
		story = append(story, l.say("story.timeout_sharp", moment(o.ExpiresAt)))
	case o.CloseReason == order.TimedOut:
		story = append(story, l.say("story.timeout", moment(o.ClosedAt), moment(o.ExpiresAt)))
	case closed.Actor.Kind != "":
		story = append(story, l.say("story.cancelled_by", moment(o.ClosedAt), l.actor(closed.Actor)))
	default:
		story = append(story, l.say("story.cancelled", moment(o.ClosedAt)))
	}
	if closed.Note != "" {
		story = append(story, l.say("story.note", closed.Note))
	}
	if closed.Check == order.VerdictUnpaid {
		story = append(story, l.say("story.confirmed_unpaid"))
	}
	return story
}

// tellRefunds says what has become of the money that has paid the order.
func (l *locale) tellRefunds(d orderDetail) (story []template.HTML) {
	if o := d.Order; o.AmountRefunded > 0 {
		story = append(story, l.say("story.refunded", money(o.AmountRefunded, o.Currency)))
	}
	for _, p := range d.Payments.Data {
		if !p.Counts() {
			continue
		}
		if p.Disputed {
			story = append(story, l.say("story.disputed_after_paying", identifier(p.PaymentID), money(p.Amount, p.Currency)))
		}
		if p.HasRefunds && p.AmountRefunded == 0 {
			story = append(story, l.say("story.refunded_some", identifier(p.PaymentID)))
		}
		for _, r := range d.Refunds {
			// A failure is news only until someone has tried again.
			if r.PaymentID == p.PaymentID && r.Status != order.RefundSucceeded && (r.MayHaveLeft() || r.Number == d.Refunds.NextNumber()-1) {
				story = append(story, l.say("story.refund_of", money(r.Amount, r.Currency), l.word("refund_state", refundState(r))))
			}
		}
	}
	return story
}

// tellPayments accounts for money that did not pay the order, or for its absence.
func (l *locale) tellPayments(d orderDetail) (story []template.HTML) {
	o := d.Order
	if o.Status != order.Pending && len(d.Unmatched) > 0 {
		story = append(story, l.say("story.unmatched"))
	} else if len(d.Payments.Data) == 0 && o.Status != order.Pending {
		if len(d.Trades) > 0 && !slices.ContainsFunc(d.Trades, func(t order.Trade) bool { return !t.Captures || t.MayBringMoney() || t.Closing == order.ClosingForced }) {
			return []template.HTML{l.say("story.never_captured")}
		}
		if len(d.Trades) > 0 && !slices.ContainsFunc(d.Trades, func(t order.Trade) bool { return t.Status != order.TradeClosed || t.Closing == order.ClosingForced }) {
			return []template.HTML{l.say("story.trades_closed")}
		}
		if slices.ContainsFunc(d.Trades, order.Trade.MayBringMoney) {
			return []template.HTML{l.say("story.may_still_come")}
		}
		return []template.HTML{l.say("story.no_payment")}
	}
	if o.HasOpenParts() || o.Status == order.Paid && o.AmountPaid != o.Amount {
		story = append(story, l.say("story.paid_so_far."+string(o.Status), money(o.AmountPaid, o.Currency), money(o.Amount, o.Currency)))
	}
	told := 0
	for _, p := range d.Payments.Data {
		id, amount := identifier(p.PaymentID), money(p.Amount, p.Currency)
		var sentence template.HTML
		switch {
		case p.Counts() && p.Currency != o.Currency:
			story = append(story, l.say("story.other_currency", id, amount, o.Currency))
			continue
		case p.Counts() && p.Adjustment != 0:
			story = append(story, l.say("story.adjusted", id, amount, money(p.Value(), p.Currency)))
			continue
		case p.Counts():
			continue
		case told == toldPayments:
			return append(story, l.say("story.more_payments"))
		case p.Disputed:
			sentence = l.say("story.disputed", id, amount)
		case 0 < p.AmountRefunded && p.AmountRefunded < p.Amount && p.Outcome == order.OutcomeRefunded:
			sentence = l.say("story.part_refunded_there", id, amount, money(p.AmountRefunded, p.Currency))
		case p.Outcome == order.OutcomeRefunded:
			sentence = l.say("story.refunded_there", id, amount)
		case p.Outcome == order.OutcomeMismatch && p.Reported.Currency != "":
			sentence = l.say("story.corrected", id, amount, money(p.Reported.Amount, string(p.Reported.Currency)))
		case p.Outcome == order.OutcomePartial:
			sentence = l.say("story.part", id, amount)
		case p.Outcome == order.OutcomeMismatch:
			sentence = l.say("story.mismatch", id, amount)
		case p.Outcome == order.OutcomeDuplicate:
			sentence = l.say("story.duplicate", id, amount)
		case o.Status == order.Pending, p.ReceivedAt < o.ClosedAt:
			sentence = l.say("story.late_then_reopened", id, amount, moment(p.ReceivedAt))
		case p.PaidAt < o.ClosedAt && o.ClosedAt <= p.ReceivedAt:
			sentence = l.say("story.late_notice", id, amount, moment(p.PaidAt), l.span(p.ReceivedAt.Sub(o.ClosedAt)))
		default:
			sentence = l.say("story.late", id, amount, moment(p.ReceivedAt))
		}
		if p.Outcome == order.OutcomeLate && o.IsWrongAmount(p) {
			sentence = l.say("story.also_wrong", sentence, money(o.Amount, o.Currency))
		}
		if p.Outcome != order.OutcomeRefunded && p.HasRefunds && p.Resolution != order.ResolutionRefunded {
			sentence = l.tellGoneBack(sentence, p)
		}
		switch {
		case p.Refund.Status == order.RefundPending:
			sentence = l.say("story.refunding", sentence)
		case p.Refund.IsUnsure():
			sentence = l.say("story.refund_unsure", sentence)
		case p.Flagged && p.Refund.Status == order.RefundFailed:
			sentence = l.say("story.refund_failed", sentence)
		case p.Flagged:
			sentence = l.say("story.unresolved", sentence)
		default:
			sentence = l.say("story.resolved", sentence, l.word("resolution", p.Resolution))
		}
		story = append(story, sentence)
		told++
	}
	return story
}

func (l *locale) tellGoneBack(sentence template.HTML, p order.Payment) template.HTML {
	if p.AmountRefunded == 0 {
		return l.say("story.some_gone_back", sentence)
	}
	return l.say("story.gone_back", sentence, money(p.AmountRefunded, p.Currency))
}
