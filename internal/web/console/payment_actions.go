package console

import (
	"net/url"

	"lapse/internal/input"
	"lapse/internal/order"
)

func resolvePayment(v *visit) error {
	return v.changePayment("resolve", func(id, paymentID string) (order.Command, error) {
		return input.Resolve(v.fields("resolution", "note"), id, paymentID, v.actor())
	})
}

func refundPayment(v *visit) error {
	return v.changePayment("refund", func(id, paymentID string) (order.Command, error) {
		return input.RequestRefund(v.fields("note"), id, paymentID, v.actor())
	})
}

// changePayment asks about an action on the request's payment, and runs it once that is confirmed.
func (v *visit) changePayment(action string, read func(id, paymentID string) (order.Command, error)) error {
	o, err := v.findOrder(v.values.Get("id"))
	if err != nil {
		return err
	}
	paymentID, err := input.ParseID(v.values.Get("payment_id"))
	if err != nil {
		return order.Invalid("payment_id", err.Error())
	}
	found, err := v.Reader.Payments(v.ctx, order.PaymentQuery{OrderID: o.ID, PaymentID: paymentID, Paging: order.Paging{Limit: 1}})
	if err != nil {
		return err
	}
	if len(found.Data) == 0 {
		return &order.Refusal{Code: order.CodePaymentNotFound}
	}
	q := question{Action: action, Danger: action == "refund", Orders: []order.Order{o}, Payment: &found.Data[0], Defaults: url.Values{"note": {""}}}
	if !v.confirmed() {
		return v.ask(q, nil)
	}
	command, err := read(o.ID, paymentID)
	if err == nil {
		_, err = v.Orders.Do(v.ctx, command)
	}
	if err != nil {
		return v.ask(q, err)
	}
	return v.done("done."+action, 1)
}
