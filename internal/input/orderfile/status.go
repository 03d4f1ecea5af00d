package orderfile

import (
	"errors"
	"strings"

	"lapse/internal/order"
)

// statusWords leaves out words such as "new" and "open", which some shops use for paid orders.
var statusWords = byKey([]order.Status{order.Pending, order.Paid, order.Closed}, map[order.Status]string{
	order.Pending: "unpaid not_paid pending_payment payment_pending awaiting_payment wc-pending wait_buyer_pay notpay 待付款 待支付 未付款 未支付",
	order.Paid:    "shipped delivered trade_success 已付款 已支付 待发货 已发货",
	order.Closed:  "cancelled canceled expired refunded voided complete completed trade_closed 已关闭 已取消 已退款 已完成",
})

// statusFrom reads one of the statusFields.
func (o *Options) statusFrom(c cell) (order.Status, error) {
	switch {
	case c.field == "status":
	case !c.isSet():
		return order.Pending, nil
	case c.field == "paid_at":
		return order.Paid, nil
	default:
		return order.Closed, nil
	}
	listed := false
	for _, unpaid := range o.Unpaid {
		if unpaid.Column != "" && !sameName(unpaid.Column, c.name) {
			continue
		}
		listed = true
		// Not by key, which would take -1 for 1.
		if strings.EqualFold(unpaid.Value, c.text) {
			return order.Pending, nil
		}
	}
	switch status := statusWords[key(c.text)]; {
	case listed && status != order.Paid:
		return order.Closed, nil
	case status != "":
		return status, nil
	default:
		return "", errors.New("is not a status that Lapse knows; list the values that mean unpaid in the option unpaid, " +
			"or name the column in the option ignore if it is not about payment")
	}
}

// readFlag takes the raw byte of a BIT column too.
func readFlag(text string) (yes, known bool) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1", "是", "\x01":
		return true, true
	case "false", "f", "no", "n", "0", "否", "\x00":
		return false, true
	}
	return false, false
}
