package stripe

import (
	"cmp"
	"fmt"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"lapse/internal/order"
)

func intentReport(intent *sdk.PaymentIntent) (order.TradeReport, error) {
	report := order.TradeReport{Said: string(intent.Status)}
	switch intent.Status {
	case sdk.PaymentIntentStatusRequiresPaymentMethod, sdk.PaymentIntentStatusRequiresConfirmation, sdk.PaymentIntentStatusRequiresAction:
		report.State = order.StatePayable
	case sdk.PaymentIntentStatusProcessing, sdk.PaymentIntentStatusRequiresCapture: // Cancelling the latter would free the buyer's funds.
		report.State = order.StateWaiting
	case sdk.PaymentIntentStatusCanceled:
		report.State = order.StateClosed
	case sdk.PaymentIntentStatusSucceeded:
		return paidReport(report.Said, intent, intent.AmountReceived, intent.Currency)
	default:
		return report, fmt.Errorf("the PaymentIntent has the unknown status %q", intent.Status)
	}
	return report, nil
}

func sessionReport(session *sdk.CheckoutSession) (order.TradeReport, error) {
	report := order.TradeReport{Said: fmt.Sprint(session.Status, ", ", session.PaymentStatus)}
	// A session that charged nothing has no intent, so its own id has to do.
	intent := cmp.Or(session.PaymentIntent, &sdk.PaymentIntent{ID: session.ID})
	switch {
	case session.Status == sdk.CheckoutSessionStatusOpen:
		report.State = order.StatePayable
	case session.Status == sdk.CheckoutSessionStatusExpired:
		report.State = order.StateClosed
	case session.Status != sdk.CheckoutSessionStatusComplete:
		return report, fmt.Errorf("the session has the unknown status %q", session.Status)
	case session.PaymentStatus == sdk.CheckoutSessionPaymentStatusPaid, session.PaymentStatus == sdk.CheckoutSessionPaymentStatusNoPaymentRequired,
		intent.Status == sdk.PaymentIntentStatusSucceeded:
		amount := session.AmountTotal
		if intent.Status == sdk.PaymentIntentStatusSucceeded && intent.Currency == session.Currency {
			amount = intent.AmountReceived // It is less after a partial capture.
		}
		return paidReport(report.Said, intent, amount, session.Currency)
	case intent.Status == sdk.PaymentIntentStatusRequiresPaymentMethod, intent.Status == sdk.PaymentIntentStatusCanceled:
		report.State, report.Said = order.StateClosed, report.Said+"; its delayed payment failed"
	default:
		report.State = order.StateWaiting
	}
	return report, nil
}

// paidReport names a payment by its intent, which a session and an intent both know, and which a refund takes.
func paidReport(said string, intent *sdk.PaymentIntent, amount int64, currency sdk.Currency) (order.TradeReport, error) {
	code := strings.ToUpper(string(currency))
	minor, exact := convert(amount, stripeUnit[code], isoUnit[code])
	if !exact {
		return order.TradeReport{}, fmt.Errorf("the amount %d is no whole number of %s", amount, code)
	}
	report := order.TradeReport{State: order.StatePaid, Said: said, Payment: order.Pay{PaymentID: intent.ID, Amount: &minor, Currency: code}}
	if charge := intent.LatestCharge; charge != nil {
		if report.Payment.PaidAt = order.Time(charge.Created * 1000); charge.AmountRefunded > 0 {
			report.State, report.Said = order.StateRefunded, said+"; refunded"
		}
	}
	return report, nil
}

// Where Stripe and ISO 4217 differ, these say how many units each has to the whole coin.
var (
	stripeUnit = map[string]int64{"ISK": 100, "UGX": 100}
	isoUnit    = map[string]int64{"MGA": 100}
)

// convert moves an amount between units. Zero stands for one.
func convert(amount, from, to int64) (converted int64, exact bool) {
	from, to = max(from, 1), max(to, 1)
	return amount / from * to, amount%from == 0
}
