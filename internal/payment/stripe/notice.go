package stripe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"lapse/internal/order"
	"lapse/internal/payment"
)

// event and object have only fields that every API version spells alike. The SDK's own would refuse any version but one.
type event struct {
	Type       string `json:"type"`
	APIVersion string `json:"api_version"`
	Created    int64  `json:"created"`
	Livemode   bool   `json:"livemode"`
	Account    string `json:"account"`
	Data       struct {
		Object json.RawMessage `json:"object"`
	} `json:"data"`
}

type object struct {
	ID       string            `json:"id"`
	Status   string            `json:"status"`
	Currency sdk.Currency      `json:"currency"`
	Metadata map[string]string `json:"metadata"`
	// PaymentIntent is that of a session, a charge, a refund or a dispute.
	PaymentIntent *sdk.PaymentIntent `json:"payment_intent"`

	Mode              sdk.CheckoutSessionMode          `json:"mode"`
	PaymentStatus     sdk.CheckoutSessionPaymentStatus `json:"payment_status"`
	AmountSubtotal    int64                            `json:"amount_subtotal"`
	AmountTotal       int64                            `json:"amount_total"`
	ClientReferenceID string                           `json:"client_reference_id"`
	RecoveredFrom     string                           `json:"recovered_from"`

	Amount         int64       `json:"amount"`
	AmountReceived int64       `json:"amount_received"`
	LatestCharge   *sdk.Charge `json:"latest_charge"`
	NextAction     *struct {
		Type sdk.PaymentIntentNextActionType `json:"type"`
	} `json:"next_action"`

	AmountCaptured int64 `json:"amount_captured"`
	AmountRefunded int64 `json:"amount_refunded"`
	Captured       *bool `json:"captured"`
	Refunded       bool  `json:"refunded"`
}

// followed lists the events to subscribe to.
var followed = []string{
	"checkout.session.completed", "checkout.session.async_payment_succeeded", "checkout.session.async_payment_failed", "checkout.session.expired",
	"payment_intent.succeeded", "payment_intent.canceled", "payment_intent.processing", "payment_intent.requires_action",
	"payment_intent.amount_capturable_updated", "payment_intent.payment_failed",
	"charge.refunded", "charge.refund.updated", "refund.updated", "refund.failed", "charge.dispute.created",
}

func (p *provider) ReadNotice(header http.Header, body []byte) (notice payment.Notice, err error) {
	for _, secret := range p.webhookSecrets {
		if err = sdk.ValidatePayload(body, header.Get("Stripe-Signature"), secret); err == nil {
			break
		}
	}
	if err != nil {
		return notice, fmt.Errorf("it fits none of the webhook_secrets: %w", err)
	}
	var e event
	var o object
	switch {
	case json.Unmarshal(body, &e) != nil:
		return notice, errors.New("it is not an event")
	case !slices.Contains(followed, e.Type):
		return notice, nil
	case e.Account != "":
		return notice, errors.New("it is for a connected account")
	case e.Livemode && strings.Contains(p.apiKey, "_test_"), !e.Livemode && strings.Contains(p.apiKey, "_live_"):
		return notice, errors.New("one of it and the api_key is live, and the other is for a sandbox")
	case json.Unmarshal(e.Data.Object, &o) != nil || o.ID == "":
		return notice, errors.New("its object cannot be read")
	}
	if o.Mode == sdk.CheckoutSessionModeSetup { // It only saves a payment method.
		return notice, nil
	}
	if e.APIVersion >= "2025-03-31" && o.AmountCaptured != 0 { // Its amount_refunded has nothing that a capture left out.
		o.Amount = o.AmountCaptured
	}
	notice, err = noticeOf(e.Type, o)
	// An event shows the refunds as they were when it was made.
	notice.Report.Said, notice.Report.Charge.PaidAt, notice.Report.AllRefunds = e.Type, order.Time(e.Created*1000), false
	notice.OrderIDs, notice.Replaces = []string{o.Metadata["order_id"], o.ClientReferenceID}, o.RecoveredFrom
	return notice, err
}

func noticeOf(eventType string, o object) (notice payment.Notice, err error) {
	switch {
	case eventType == "checkout.session.expired", eventType == "checkout.session.async_payment_failed":
		notice.Report = order.TradeReport{State: order.StateClosed, Charge: order.Charge{Reference: o.ID}}
	case strings.HasPrefix(eventType, "checkout.session."):
		notice.Report, err = sessionReport(&sdk.CheckoutSession{
			ID: o.ID, Status: sdk.CheckoutSessionStatusComplete, PaymentStatus: o.PaymentStatus, PaymentIntent: o.PaymentIntent,
			AmountSubtotal: o.AmountSubtotal, AmountTotal: o.AmountTotal, Currency: o.Currency,
		})
	case strings.HasPrefix(eventType, "payment_intent."):
		intent := &sdk.PaymentIntent{
			ID: o.ID, Status: sdk.PaymentIntentStatus(o.Status), Amount: o.Amount, AmountReceived: o.AmountReceived, Currency: o.Currency, LatestCharge: o.LatestCharge,
		}
		if o.NextAction != nil {
			intent.NextAction = &sdk.PaymentIntentNextAction{Type: o.NextAction.Type}
		}
		// Before the API version 2019-02-11, two of the statuses have other names. Neither says more than that the trade is still open.
		if strings.HasPrefix(o.Status, "requires_source") {
			intent.Status = sdk.PaymentIntentStatusRequiresPaymentMethod
		}
		notice.Report, err = intentReport(intent)
		notice.LacksTrade = intent.Status == sdk.PaymentIntentStatusCanceled // A session sends no event when its authorisation is dropped.
	case o.PaymentIntent != nil: // A charge, a refund or a dispute names only its intent.
		notice = payment.Notice{AboutRefund: true, LacksTrade: true}
		notice.Report.Charge = order.Charge{ChargeKey: order.ChargeKey{PaymentID: o.PaymentIntent.ID}, Reference: o.PaymentIntent.ID}
		notice.Report.Charge.Disputed = eventType == "charge.dispute.created"
		// Releasing funds that were never captured can also count as a refund there.
		if eventType == "charge.refunded" && (o.Captured == nil || *o.Captured) {
			captured := cmp.Or(o.AmountCaptured, o.Amount)
			notice.Report, err = intentReport(&sdk.PaymentIntent{
				ID: o.PaymentIntent.ID, Status: sdk.PaymentIntentStatusSucceeded, AmountReceived: captured, Currency: o.Currency,
				LatestCharge: &sdk.Charge{ID: o.ID, Amount: o.Amount, AmountCaptured: captured, AmountRefunded: o.AmountRefunded, Refunded: o.Refunded},
			})
		}
	}
	return notice, err
}

func (p *provider) Answer(taken bool, cause string) payment.Reply {
	body, _ := json.Marshal(struct { // It has nothing that can fail to encode.
		Received bool   `json:"received"`
		Error    string `json:"error,omitempty"`
	}{taken, cause})
	return payment.Reply{ContentType: "application/json", Body: string(body)}
}
