package providers

import (
	"net/http"
	"testing"

	"lapse/e2e/harness"
	"lapse/internal/testenv/fakepay"
)

func TestStripesOwnUnits(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeSession, []string{"auto_refund: duplicate"})
	for currency, amounts := range map[string][2]int64{"ISK": {500, 50000}, "UGX": {500, 50000}, "MGA": {50000, 500}, "JPY": {500, 500}, "KWD": {5120, 5120}} {
		ours, theirs := amounts[0], amounts[1]
		told, found := r.fake.Open(theirs, currency), r.fake.Open(theirs, currency)
		r.Create(harness.NewOrder{ID: currency, Amount: ours, Currency: currency, Trades: []harness.Trade{tradeOf(told), tradeOf(found)}}).Must(r)
		r.fake.Pay(found)
		r.payAndNotify(told)
		duplicate := r.awaitRefund(r.fake.Trade(found).PaymentID, "succeeded")
		r.expect("our units", r.Get(currency).Must(r).Status == "paid" && duplicate.Amount == ours, currency, duplicate)
		r.refundedOnce(found)
	}
}

func TestAnIntentOfCheckoutsIsClosedThroughItsSession(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeSession, nil)
	session := r.fake.Open(price, "CNY")
	r.Create(harness.NewOrder{ID: "A", Amount: price, Currency: "CNY", Timeout: "1ms", Trades: []harness.Trade{tradeOf(r.fake.Trade(session).PaymentID)}}).Must(r)
	r.AwaitTimeout("A")
	r.expect("an expired session", !r.fake.Pay(session))
}

func TestAPaymentThatTheShopAlsoReportsIsNoDuplicate(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeSession, []string{"auto_refund: duplicate"})
	for _, id := range []string{"by its intent", "by its session"} {
		session := r.order(id)
		r.fake.Pay(session)
		r.Pay(id, map[bool]string{true: session, false: r.fake.Trade(session).PaymentID}[id == "by its session"]).Must(r)
		r.awaitTrade(id, 0, "paid")
		r.storyIs(id, "order.paid")
	}
	session := r.order("after the notice")
	r.payAndNotify(session)
	r.Pay("after the notice", session).Must(r)
	r.storyIs("after the notice", "order.paid")
}

func TestARefundNoticeIsSentAgainIfItsSessionCannotBeLookedUp(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeSession, nil)
	session := r.order("A")
	r.fake.Pay(session)
	r.refundByHand(session)
	r.fake.Always(fakepay.Down)
	status, answer := r.Notify("pay", r.fake.RefundNotice(session))
	r.expect("503", status == http.StatusServiceUnavailable, status, answer)
}

func TestAReversedRefundIsFoundForAPaymentThatGoesByItsSession(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeSession, nil)
	session := r.order("A")
	r.fake.Always(fakepay.Down)
	r.fake.Pay(session)
	r.Cancel("A").Must(r)
	r.Pay("A", session)
	r.fake.Always(fakepay.None)
	r.awaitTrade("A", 0, "paid")
	r.Refund("A", session).Must(r)
	r.awaitRefund(session, "succeeded")
	r.settleRefund(session, fakepay.RefundFailed)
	r.post(r.fake.RefundNotice(session))
	r.awaitRefund(session, "failed")
}
