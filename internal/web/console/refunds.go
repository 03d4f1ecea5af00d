package console

import (
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"lapse/internal/input"
	"lapse/internal/order"
)

// refundForm is what the question about a refund has besides its payment.
type refundForm struct {
	// ID follows from the refunds so far. So a double click, a colleague's form and a form after a restore all name the same one.
	ID string
	// Amount is the sum that the button names, and Room the most that it can be.
	Amount, Room int64
	Earlier      order.Refunds
}

// refundPayment sends only the sum that the button has named. For another, it asks again.
func refundPayment(v *visit) error {
	o, payment, err := v.findPayment()
	if err == nil && !v.confirmed() { // Whoever decides must see what has gone back without Lapse's knowledge.
		v.LookForRefunds(v.ctx, o.ID)
		o, payment, err = v.findPayment()
	}
	if err != nil {
		return err
	}
	refunds, err := v.refundsOf(o.ID)
	if err != nil {
		return err
	}
	form := &refundForm{ID: refunds.UnusedID(payment, "console-"), Room: refunds.Room(payment), Earlier: refunds}
	q := question{
		Action: "refund", Danger: true, Orders: []order.Order{o}, Payment: &payment, Refund: form,
		Defaults: url.Values{"amount": {order.Decimal(strconv.FormatInt(form.Room, 10), payment.Currency)}, "note": {""}},
	}
	typed, isAmount := order.MinorUnits(strings.TrimSpace(v.withDefaults(q.Defaults).Get("amount")), payment.Currency)
	isOutdated := v.confirmed() && v.values.Get("refund_id") != form.ID
	isRepeat := func(e order.Event) bool {
		return e.Refund != nil && e.Refund.PaymentID == payment.PaymentID && e.Refund.Amount == typed
	}
	switch form.Amount = form.Room; {
	case isOutdated && v.isRepeatOf(o.ID, order.RefundWasRequested, isRepeat):
		return v.done("done.refund", 1)
	case !o.MayRefund(payment, refunds):
		return v.settled(q, v.whyNoRefund(payment, form.Room))
	case isOutdated:
		v.values.Del("amount")
		return v.ask(q, errRefundedMeanwhile)
	case !isAmount || typed == 0 || typed > form.Room:
		return v.ask(q, order.Invalid("amount", "must be above 0, and at most "+money(form.Room, payment.Currency)))
	}
	if form.Amount = typed; !v.confirmed() || v.values.Get("named_amount") != strconv.FormatInt(typed, 10) {
		return v.ask(q, nil)
	}
	command, err := v.refundCommand(payment, form)
	var decision order.Decision
	if err == nil {
		decision, err = v.Orders.Do(v.ctx, command)
	}
	refusal, _ := errors.AsType[*order.Refusal](err)
	if err == nil && !decision.Changed() || refusal != nil && refusal.Code == order.CodeRefundConflict {
		if !v.isRepeatOf(o.ID, order.RefundWasRequested, isRepeat) {
			return errRefundedMeanwhile
		}
	} else if err != nil {
		return v.ask(q, err)
	}
	return v.done("done.refund", 1)
}

var errRefundedMeanwhile = &failure{http.StatusConflict, "refund.meanwhile"}

// refundCommand returns a whole flagged payment under the reference that auto_refund and the API would give it.
func (v *visit) refundCommand(p order.Payment, form *refundForm) (order.Command, error) {
	whole, err := input.RequestRefund(v.fields("if_version", "note"), p.OrderID, p.PaymentID, v.actor())
	if p.Refundable() && form.Amount == p.Amount {
		return whole, err
	}
	return order.CreateRefund{
		ID: p.OrderID, RefundID: form.ID, PaymentID: p.PaymentID, Amount: form.Amount, IfVersion: whole.IfVersion, Reason: whole.Note, Actor: whole.Actor,
	}, err
}

func (l *locale) whyNoRefund(p order.Payment, room int64) template.HTML {
	switch {
	case p.Refund.Status == order.RefundPending:
		return l.say("refusal.refund_pending")
	case p.Refund.IsUnsure():
		return l.say("refund.unsure", p.Refund.Reason)
	case p.Resolution == order.ResolutionRefunded:
		return l.say("settled.resolved", l.word("resolution", p.Resolution))
	case p.Trade == "":
		return l.say("refusal.not_refundable")
	case p.Disputed:
		return l.say("refusal.payment_disputed")
	case room == 0:
		return l.say("refund.nothing_left")
	case p.Outcome == order.OutcomePartial:
		return l.say("refund.part_of_pending")
	}
	return l.say("refusal.too_many_refunds")
}

func (v *visit) refundsOf(orderID string) (order.Refunds, error) {
	page, err := v.Reader.Refunds(v.ctx, orderID, order.Paging{Limit: input.MaxLimit})
	return page.Data, err
}

// refundState names the sentence that is true of a refund. Only "failed" and "came_back" let anyone send the money again.
func refundState(r order.Refund) string {
	switch {
	case r.IsUnsure():
		return "unsure"
	case r.Status == order.RefundFailed && r.LeftAt != 0:
		return "came_back"
	case r.Status == order.RefundFailed:
		return "failed"
	case r.Source == order.RefundByPerson:
		return "by_person"
	case r.Status == order.RefundSucceeded:
		return "succeeded"
	case r.Source == order.RefundAtProvider, r.Heard == order.RefundUnderWay:
		return "under_way"
	case r.Tries == 0:
		return "queued"
	}
	return "unanswered"
}
