package stripe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"lapse/internal/order"
	"lapse/internal/payment"
)

const (
	// refundTag is the metadata by which a refund is found again. An idempotency key lasts only a day.
	refundTag = "lapse_refund"
	// triesPerKey bounds the use of one idempotency key, under which Stripe replays even a 500.
	triesPerKey = 3
)

func (p *provider) Refund(ctx context.Context, refund payment.Refund) (order.RefundReport, error) {
	intent, err := p.intentOf(ctx, refund)
	if err != nil || intent == "" {
		return order.RefundReport{State: order.RefundRefused, Said: "the session has no PaymentIntent to refund"}, err
	}
	amount, exact := convert(refund.Amount, isoUnit[refund.Currency], stripeUnit[refund.Currency])
	if !exact {
		return order.RefundReport{State: order.RefundRefused, Said: "Stripe takes only whole " + refund.Currency}, nil
	}
	params := &sdk.RefundCreateParams{PaymentIntent: &intent, Amount: &amount, Metadata: map[string]string{refundTag: refund.ID}}
	params.SetIdempotencyKey(fmt.Sprint(refund.ID, "_", (refund.Tries-1)/triesPerKey))
	made, err := p.client.V1Refunds.Create(ctx, params)
	failure, answered := errors.AsType[*sdk.Error](err)
	switch {
	case err == nil:
		return refundReport(made)
	case answered && failure.Type != sdk.ErrorTypeIdempotency && (failure.HTTPStatusCode == http.StatusBadRequest || failure.HTTPStatusCode == http.StatusPaymentRequired):
		return order.RefundReport{State: order.RefundRefused, Said: p.explain(err).Error()}, nil
	default:
		return order.RefundReport{}, p.explain(err)
	}
}

func (p *provider) FindRefund(ctx context.Context, refund payment.Refund) (order.RefundReport, error) {
	missing := order.RefundReport{State: order.RefundMissing, Said: "no such refund"}
	intent, err := p.intentOf(ctx, refund)
	if err != nil || intent == "" {
		return missing, err
	}
	refunds, err := p.refundsOf(ctx, intent)
	if i := slices.IndexFunc(refunds, func(found order.RefundReport) bool { return found.Reference == refund.ID }); i >= 0 {
		return refunds[i], err
	}
	return missing, err
}

// refundsOf lists an intent's refunds, oldest first.
func (p *provider) refundsOf(ctx context.Context, intent string) (refunds []order.RefundReport, _ error) {
	for found, err := range p.client.V1Refunds.List(ctx, &sdk.RefundListParams{PaymentIntent: &intent}).All(ctx) {
		if err != nil {
			return nil, p.explain(err)
		}
		report, err := refundReport(found)
		if refunds = append(refunds, report); err != nil {
			return nil, err
		}
	}
	slices.Reverse(refunds)
	return refunds, nil
}

// Audit names the refunds, of which a charge has only the sum.
func (p *provider) Audit(ctx context.Context, report *order.TradeReport) (err error) {
	c := &report.Charge
	if isSession(c.PaymentID) { // It has charged nothing.
		return nil
	}
	if report.Refunds, err = p.refundsOf(ctx, c.PaymentID); err != nil {
		return err
	}
	var listed int64
	for _, refund := range report.Refunds {
		if refund.State != order.RefundUndone {
			listed += refund.Amount
		}
	}
	// Before the API version 2025-03-31, a partial capture lists what it has left out as a first refund. That looks
	// like any other, so only the sums count then, and only Lapse's own refunds are named.
	if wasCapturedWhole := report.AllRefunds; !wasCapturedWhole && listed > c.AmountRefunded && listed-report.Refunds[0].Amount == c.AmountRefunded {
		report.Refunds = slices.DeleteFunc(report.Refunds, func(r order.RefundReport) bool { return !strings.HasPrefix(r.Reference, order.RefundPrefix) })
		for i := range report.Refunds {
			report.Refunds[i].Amount = 0
		}
		return nil
	}
	c.AmountRefunded, c.HasRefunds, report.AllRefunds = listed, listed > 0, true
	return nil
}

// intentOf asks only if the shop has reported the payment of a session under another id. It is empty if there is none.
func (p *provider) intentOf(ctx context.Context, refund payment.Refund) (string, error) {
	switch {
	case !isSession(refund.Reference):
		return refund.Reference, nil
	case strings.HasPrefix(refund.PaymentID, "pi_"):
		return refund.PaymentID, nil
	}
	session, err := p.client.V1CheckoutSessions.Retrieve(ctx, refund.Reference, nil)
	if err != nil || session.PaymentIntent == nil {
		return "", p.explain(err)
	}
	return session.PaymentIntent.ID, nil
}

func refundReport(refund *sdk.Refund) (order.RefundReport, error) {
	report := order.RefundReport{
		Reference: cmp.Or(refund.Metadata[refundTag], refund.ID), At: order.Time(refund.Created * 1000),
		Said: strings.TrimSpace(fmt.Sprint("refund ", refund.Status, " ", refund.FailureReason, refund.PendingReason)),
	}
	currency := strings.ToUpper(string(refund.Currency))
	report.Amount, _ = convert(refund.Amount, stripeUnit[currency], isoUnit[currency])
	switch refund.Status {
	case sdk.RefundStatusSucceeded:
		report.State = order.RefundDone
	case sdk.RefundStatusPending, sdk.RefundStatusRequiresAction:
		report.State = order.RefundUnderWay
	case sdk.RefundStatusFailed, sdk.RefundStatusCanceled:
		report.State = order.RefundUndone
	default:
		return report, fmt.Errorf("the refund has the unknown status %q", refund.Status)
	}
	return report, nil
}
