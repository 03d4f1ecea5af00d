package stripe

import (
	"testing"

	sdk "github.com/stripe/stripe-go/v85"

	"lapse/internal/order"
)

func TestOnlyCapturedMoneyPays(t *testing.T) {
	const price, captured = 5000, 3000
	for name, report := range map[string]func(*sdk.PaymentIntent) (order.TradeReport, error){
		"intent": intentReport,
		"session": func(intent *sdk.PaymentIntent) (order.TradeReport, error) {
			return sessionReport(&sdk.CheckoutSession{
				ID: "cs_1", Status: sdk.CheckoutSessionStatusComplete, PaymentStatus: sdk.CheckoutSessionPaymentStatusUnpaid,
				AmountTotal: price, Currency: sdk.CurrencyEUR, PaymentIntent: intent,
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			intent := &sdk.PaymentIntent{ID: "pi_1", Status: sdk.PaymentIntentStatusRequiresCapture, Amount: price, Currency: sdk.CurrencyEUR}
			if got, err := report(intent); err != nil || got.State != order.StateWaiting {
				t.Errorf("before the capture: %+v, %v", got, err)
			}
			intent.Status, intent.AmountReceived = sdk.PaymentIntentStatusSucceeded, captured
			got, err := report(intent)
			if err != nil || got.State != order.StatePaid {
				t.Fatalf("after the capture: %+v, %v", got, err)
			}
			if *got.Payment.Amount != captured {
				t.Errorf("the payment is %d, want the %d that were captured", *got.Payment.Amount, captured)
			}
		})
	}
}
