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
	Type     string `json:"type"`
	Created  int64  `json:"created"`
	Livemode bool   `json:"livemode"`
	Account  string `json:"account"`
	Data     struct {
		Object json.RawMessage `json:"object"`
	} `json:"data"`
}

type object struct {
	ID             string                           `json:"id"`
	PaymentStatus  sdk.CheckoutSessionPaymentStatus `json:"payment_status"`
	PaymentIntent  *sdk.PaymentIntent               `json:"payment_intent"`
	Currency       sdk.Currency                     `json:"currency"`
	Amount         int64                            `json:"amount"`
	AmountCaptured int64                            `json:"amount_captured"`
	AmountTotal    int64                            `json:"amount_total"`
	AmountReceived int64                            `json:"amount_received"`
	Captured       *bool                            `json:"captured"`
}

// followed lists the events to subscribe to. A failed attempt is not among them, as the buyer may try again.
var followed = []string{
	"checkout.session.completed", "checkout.session.async_payment_succeeded", "checkout.session.async_payment_failed", "checkout.session.expired",
	"payment_intent.succeeded", "payment_intent.canceled", "charge.refunded", "charge.refund.updated", "refund.updated", "refund.failed",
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
	notice, err = noticeOf(e.Type, o)
	notice.Report.Said, notice.Report.Payment.PaidAt = e.Type, order.Time(e.Created*1000)
	return notice, err
}

func noticeOf(eventType string, o object) (notice payment.Notice, err error) {
	notice.Reference = o.ID
	switch eventType {
	case "checkout.session.completed", "checkout.session.async_payment_succeeded":
		notice.Report, err = sessionReport(&sdk.CheckoutSession{
			ID: o.ID, Status: sdk.CheckoutSessionStatusComplete, PaymentStatus: o.PaymentStatus, PaymentIntent: o.PaymentIntent, AmountTotal: o.AmountTotal, Currency: o.Currency,
		})
	case "payment_intent.succeeded":
		notice.Report, err = paidReport("", &sdk.PaymentIntent{ID: o.ID}, o.AmountReceived, o.Currency)
	case "checkout.session.expired", "checkout.session.async_payment_failed", "payment_intent.canceled":
		notice.Report.State = order.StateClosed
	default: // A charge or a refund names only its intent.
		if o.PaymentIntent == nil {
			return payment.Notice{}, nil
		}
		notice = payment.Notice{Reference: o.PaymentIntent.ID, PaymentID: o.PaymentIntent.ID, AboutRefund: true}
		// Releasing funds that were never captured also counts as a refund there.
		if eventType == "charge.refunded" && (o.Captured == nil || *o.Captured) {
			notice.Report, err = paidReport("", o.PaymentIntent, cmp.Or(o.AmountCaptured, o.Amount), o.Currency)
			notice.Report.State = order.StateRefunded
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
