package paypal

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"lapse/internal/order"
	"lapse/internal/payment"
)

// Refund repeats its request id, which PayPal keeps for 45 days.
func (p provider) Refund(ctx context.Context, refund payment.Refund) (order.RefundReport, error) {
	if slices.Contains(wholeCurrencies, refund.Currency) && refund.Amount%100 != 0 {
		return order.RefundReport{State: order.RefundRefused, Said: "PayPal takes only whole " + refund.Currency}, nil
	}
	// The shop may have reported the payment under the order's id, so only the order has the capture's for sure.
	found, err := get[checkoutOrder](ctx, p.client, orderPath(refund.Reference))
	if err != nil {
		return order.RefundReport{}, err
	}
	made, err := post[movement](ctx, p.client, "/v2/payments/captures/"+url.PathEscape(found.payments().capture().ID)+"/refund", refund.ID, struct {
		Amount   money  `json:"amount"`
		CustomID string `json:"custom_id"`
	}{moneyOf(refund.Amount, refund.Currency), refund.ID})
	if failure, ok := errors.AsType[*apiError](err); ok && failure.isRefusal() {
		return order.RefundReport{State: order.RefundRefused, Said: err.Error()}, nil
	} else if err != nil {
		return order.RefundReport{}, err
	}
	return refundReport(made)
}

// FindRefund looks in the order, as PayPal has no list of refunds.
func (p provider) FindRefund(ctx context.Context, refund payment.Refund) (order.RefundReport, error) {
	found, err := get[checkoutOrder](ctx, p.client, orderPath(refund.Reference))
	for _, made := range found.payments().Refunds {
		if made.CustomID == refund.ID {
			return refundReport(made)
		}
	}
	return order.RefundReport{State: order.RefundMissing, Said: "no such refund"}, err
}

var refundStates = map[string]order.RefundState{
	"COMPLETED": order.RefundDone, "PENDING": order.RefundUnderWay, "FAILED": order.RefundUndone, "CANCELLED": order.RefundUndone,
}

func refundReport(refund movement) (report order.RefundReport, err error) {
	report = order.RefundReport{State: refundStates[refund.Status], Reference: refund.ID, Said: strings.TrimSpace("refund " + refund.Status + " " + refund.Details.Reason)}
	if report.State == "" {
		return report, fmt.Errorf("the refund has the unknown status %q", refund.Status)
	}
	if strings.HasPrefix(refund.CustomID, order.RefundPrefix) { // Any other may be the order's own, and the same on each.
		report.Reference = refund.CustomID
	}
	if !refund.CreateTime.IsZero() {
		report.At = order.TimeOf(refund.CreateTime)
	}
	report.Amount, err = refund.Amount.minorUnits()
	return report, err
}

// Audit asks for the payment's disputes. An app that may not read them knows of none.
func (p provider) Audit(ctx context.Context, report *order.TradeReport) error {
	found, err := get[struct{ Items []struct{} }](ctx, p.client, "/v1/customer/disputes?disputed_transaction_id="+url.QueryEscape(report.Charge.PaymentID))
	if errors.Is(err, payment.ErrCredentials) {
		return nil
	}
	report.Charge.Disputed = len(found.Items) > 0
	return err
}
