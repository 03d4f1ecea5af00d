package console

import (
	"cmp"
	"html/template"
	"net/http"
	"net/url"

	"lapse/internal/input"
	"lapse/internal/order"
)

func resolvePayment(v *visit) error {
	o, payment, err := v.findPayment()
	if err != nil {
		return err
	}
	q := question{Action: "resolve", Orders: []order.Order{o}, Payment: &payment, Defaults: url.Values{"note": {""}}}
	if !v.confirmed() {
		return v.askToResolve(q, nil)
	}
	command, err := input.Resolve(v.fields("resolution", "forgive_balance", "if_version", "note"), o.ID, payment.PaymentID, v.actor())
	var decision order.Decision
	if err == nil {
		decision, err = v.Orders.Do(v.ctx, command)
	}
	if q.Payment = cmp.Or(decision.Payment, q.Payment); decision.Exists() {
		q.Orders[0] = decision.Order
	}
	isAboutPayment := func(e order.Event) bool { return e.Payment.PaymentID == payment.PaymentID }
	if err != nil || !decision.Changed() && !v.isRepeatOf(o.ID, order.PaymentResolved, isAboutPayment) {
		return v.askToResolve(q, err)
	}
	return v.done("done.resolve", 1)
}

// findPayment reads the payment that the request names, and its order.
func (v *visit) findPayment() (o order.Order, p order.Payment, err error) {
	if o, err = v.findOrder(v.values.Get("id")); err != nil {
		return o, p, err
	}
	paymentID, err := input.ParseID(v.values.Get("payment_id"))
	if err != nil {
		return o, p, order.Invalid("payment_id", err.Error())
	}
	found, err := v.Reader.Payments(v.ctx, order.PaymentQuery{OrderID: o.ID, PaymentID: paymentID, Paging: order.Paging{Limit: 1}})
	if len(found.Data) == 0 {
		return o, p, cmp.Or[error](err, &order.Refusal{Code: order.CodePaymentNotFound})
	}
	return o, found.Data[0], err
}

// askToResolve offers no choice for a payment that has been dealt with.
func (v *visit) askToResolve(q question, err error) error {
	switch p := q.Payment; {
	case p.Refund.Status == order.RefundPending:
		return v.settled(q, v.say("refusal.refund_pending"))
	case p.Resolution != "":
		return v.settled(q, v.say("settled.resolved", v.word("resolution", p.Resolution)))
	case !p.Flagged:
		return v.settled(q, v.say("refusal.payment_not_flagged"))
	}
	return v.ask(q, err)
}

// settled says why a question about a payment is not asked.
func (v *visit) settled(q question, why template.HTML) error {
	q.Text, q.Back, q.Values = why, v.back(), v.values
	p := page{template: "settled", Title: v.say("settled." + q.Action), Body: q}
	if v.confirmed() {
		p.status = http.StatusConflict
	}
	return v.render(p)
}
