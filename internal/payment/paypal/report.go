package paypal

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"lapse/internal/order"
)

type newOrder struct {
	Intent string         `json:"intent"`
	Units  []purchaseUnit `json:"purchase_units"`
	Source struct {
		PayPal struct {
			Experience experience `json:"experience_context"`
		} `json:"paypal"`
	} `json:"payment_source"`
}

type experience struct {
	ReturnURL  string `json:"return_url"`
	CancelURL  string `json:"cancel_url"`
	UserAction string `json:"user_action"`
	Shipping   string `json:"shipping_preference"`
	Methods    string `json:"payment_method_preference"`
}

type checkoutOrder struct {
	ID, Status string
	Units      []purchaseUnit `json:"purchase_units"`
	Links      []link
}

type link struct{ Rel, Href string }

type purchaseUnit struct {
	Amount      money    `json:"amount"`
	CustomID    string   `json:"custom_id"`
	Description string   `json:"description"`
	Payments    payments `json:"payments,omitzero"`
}

type payments struct{ Captures, Refunds []movement }

// movement is a capture or a refund.
type movement struct {
	ID, Status string
	Amount     money
	CustomID   string                  `json:"custom_id"`
	CreateTime time.Time               `json:"create_time"`
	Details    struct{ Reason string } `json:"status_details"`
}

func (o checkoutOrder) payments() payments {
	if len(o.Units) == 0 {
		return payments{}
	}
	return o.Units[0].Payments
}

// capture is the one that has brought money or still may, or else one that has failed.
func (p payments) capture() movement {
	if len(p.Captures) == 0 {
		return movement{}
	}
	return p.Captures[max(0, slices.IndexFunc(p.Captures, func(c movement) bool { return captureStates[c.Status] != order.StateClosed }))]
}

var (
	orderStates = map[string]order.TradeState{
		"CREATED": order.StatePayable, "SAVED": order.StatePayable, "PAYER_ACTION_REQUIRED": order.StatePayable,
		"APPROVED": order.StateAuthorised, "VOIDED": order.StateClosed,
	}
	captureStates = map[string]order.TradeState{
		"COMPLETED": order.StatePaid, "PARTIALLY_REFUNDED": order.StatePaid, "REFUNDED": order.StatePaid,
		"PENDING": order.StateUnderWay, "DECLINED": order.StateClosed, "FAILED": order.StateClosed,
	}
)

// report goes by the capture, as an order that is COMPLETED need not be paid.
func (o checkoutOrder) report() (report order.TradeReport, err error) {
	report = order.TradeReport{State: orderStates[o.Status], Said: o.Status, Charge: order.Charge{Reference: o.ID}}
	capture, c := o.payments().capture(), &report.Charge
	if report.State == "" || capture.ID != "" && captureStates[capture.Status] != order.StateClosed {
		report.State, report.Said = captureStates[capture.Status], strings.TrimSpace(fmt.Sprint(o.Status, ", capture ", capture.Status, " ", capture.Details.Reason))
	}
	switch report.State {
	case "":
		return report, fmt.Errorf("the order has the unknown status %q", report.Said)
	case order.StatePayable, order.StateAuthorised, order.StateClosed:
		return report, nil
	}
	if c.PaymentID, c.Currency = capture.ID, capture.Amount.Currency; !capture.CreateTime.IsZero() {
		c.PaidAt = order.TimeOf(capture.CreateTime)
	}
	c.Amount, err = capture.Amount.minorUnits()
	c.Subtotal = c.Amount
	for _, refund := range o.payments().Refunds {
		named, unreadable := refundReport(refund)
		if report.Refunds, err = append(report.Refunds, named), cmp.Or(err, unreadable); named.State != order.RefundUndone {
			c.AmountRefunded += named.Amount
		}
	}
	if capture.Status == "REFUNDED" {
		c.AmountRefunded = c.Amount
	}
	c.HasRefunds = c.AmountRefunded > 0 || capture.Status == "PARTIALLY_REFUNDED"
	report.AllRefunds = c.HasRefunds == (c.AmountRefunded > 0)
	return report, err
}

// wholeCurrencies have two decimals by ISO 4217, and none at PayPal.
var wholeCurrencies = []string{"HUF", "TWD"}

type money struct {
	Currency string `json:"currency_code"`
	Value    string `json:"value"`
}

func moneyOf(minorUnits int64, currency string) money {
	whole, fraction := order.MajorUnits(strconv.FormatInt(minorUnits, 10), currency)
	if slices.Contains(wholeCurrencies, currency) {
		fraction = ""
	}
	return money{currency, whole + fraction}
}

func (m money) minorUnits() (int64, error) {
	amount, ok := order.MinorUnits(m.Value, m.Currency)
	if !ok {
		return 0, fmt.Errorf("the amount %.20q is no sum of %.3s", m.Value, m.Currency)
	}
	return amount, nil
}
