package providers

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
	"lapse/internal/testenv/fakepay"
)

func TestPaidInTime(t *testing.T) {
	conform(t, func(r *rig) {
		reference := r.order("A")
		r.payAndNotify(reference)
		paid := r.Get("A").Must(r)
		r.post(r.fake.Notice(reference, fakepay.Genuine))
		r.storyIs("A", "order.paid")
		event, there := r.Events()[1], r.fake.Trade(reference)
		r.expect("the whole total, at the provider's time", paid.AmountPaid == price && paid.PaidAt.Equal(there.PaidAt.Truncate(time.Second)), paid)
		r.expect("the provider's name and id", event.Actor == "provider" && event.ActorName == "pay" && event.Data.Payment.PaymentID == there.PaymentID, event)
		r.expect("a paid trade and no call", r.Trades("A")[0].Status == "paid" && len(r.fake.Calls()) == 0, r.Trades("A"))
	})
}

func TestAnUnpaidTradeIsClosedBeforeItsOrder(t *testing.T) {
	conform(t, func(r *rig) {
		reference := r.order("A")
		r.timeUp("A")
		r.AwaitTimeout("A")
		r.storyIs("A", "trade.closed order.closed")
		r.expect("one close, and no way left to pay", len(r.fake.Calls(fakepay.Close)) == 1 && !r.fake.Pay(reference), r.fake.Calls())
	})
}

func TestALostNoticeIsFoundAtTheDeadlineOrBySync(t *testing.T) {
	conform(t, func(r *rig) {
		r.fake.Pay(r.order("A"))
		r.timeUp("A")
		r.AwaitEnd("A")
		r.storyIs("A", "order.paid")

		reference := r.order("B")
		r.fake.Reset()
		r.expect("a sync to close nothing", r.Sync("B").Must(r).Status == "pending" && len(r.fake.Calls(fakepay.Close)) == 0)
		r.fake.Pay(reference)
		buyerSync := func(id string) harness.Reply[harness.Order] {
			return harness.Call[harness.Order](r.Context(), r.Client, http.MethodPost, "/v1/checkout/"+r.Get(id).Must(r).CheckoutToken+"/sync", nil)
		}
		r.expect("the buyer's sync to find the payment", buyerSync("B").Must(r).Status == "paid" && buyerSync("B").Err == nil)
		r.order("C")
		testenv.Eventually(r, "the buyer to be slowed down", func() bool { return buyerSync("C").Status == http.StatusTooManyRequests })
	})
}

func TestPaidAtTheMomentOfClosing(t *testing.T) {
	conform(t, func(r *rig) {
		r.fake.Script(func(call fakepay.Call) fakepay.Fault {
			if call.Op == fakepay.Close {
				r.fake.Pay(call.Trade)
			}
			return fakepay.None
		})
		r.order("A")
		r.timeUp("A")
		r.AwaitEnd("A")
		r.storyIs("A", "order.paid")
		r.order("B")
		cancel := r.BuyerCancel(r.Get("B").Must(r).CheckoutToken)
		r.expect("the buyer's cancel to find it paid", cancel.Problem.Code == "already_paid", cancel)
		r.expect("a healthy provider", r.Status().Providers[0].LastError == "", r.Status().Providers)
	})
}

func TestALostReplyToTheCloseIsNoFailure(t *testing.T) {
	conform(t, func(r *rig) {
		r.fake.Script(func(call fakepay.Call) fakepay.Fault {
			return map[fakepay.Op]fakepay.Fault{fakepay.Close: fakepay.LostReply}[call.Op]
		})
		r.order("A")
		r.BuyerCancel(r.Get("A").Must(r).CheckoutToken).Must(r)
		r.storyIs("A", "trade.closed order.closed")
	})
}

func TestAnUnknownTrade(t *testing.T) {
	conform(t, func(r *rig) {
		trade := harness.Trade{Provider: "pay", Reference: r.fake.NewReference(), ExpiresAt: time.Now().Add(2 * time.Second)}
		r.Create(harness.NewOrder{ID: "A", Amount: price, Currency: "CNY", Timeout: "1ms", Trades: []harness.Trade{trade}}).Must(r)
		if r.fake.Kind.IsStripe() {
			testenv.Eventually(r, "a call after the margin", func() bool {
				calls := r.fake.Calls()
				return len(calls) > 1 && calls[len(calls)-2].At.After(trade.ExpiresAt.Add(500*time.Millisecond))
			})
			r.expect("a hold that names the cause", r.AwaitHold("A").Held.Reason == "provider_unclear" && strings.Contains(r.Trades("A")[0].LastAnswer, "the id is wrong"))
			return
		}
		closed := r.AwaitTimeout("A")
		r.expect("no close before the margin has passed", !closed.ClosedAt.Before(trade.ExpiresAt.Add(500*time.Millisecond)), closed)
	}, "margin: 500ms")
}

func TestADelayedPayment(t *testing.T) {
	conform(t, func(r *rig) {
		failing, arriving := r.order("fails"), r.order("arrives")
		for id, reference := range map[string]string{"fails": failing, "arrives": arriving} {
			r.set(reference, fakepay.Paying)
			r.post(r.fake.Notice(reference, fakepay.Genuine))
			r.timeUp(id)
			r.AwaitHold(id)
		}
		cancel := r.BuyerCancel(r.Get("fails").Must(r).CheckoutToken)
		r.expect("the buyer to have to wait", cancel.Problem.Code == "payment_unconfirmed", cancel)
		r.set(failing, fakepay.Failed)
		r.fake.Pay(arriving)
		r.AwaitTimeout("fails")
		r.AwaitEnd("arrives")
		begun := map[bool]string{true: "trade.processing "}[r.fake.Kind != fakepay.Alipay] // Alipay has no word for it.
		r.storyIs("fails", begun+"order.held trade.closed order.closed")
		r.storyIs("arrives", begun+"order.held order.paid")
	})
}

func TestAClosedTradeLeavesTheOrderOpenAndCostsNoCall(t *testing.T) {
	conform(t, func(r *rig) {
		reference := r.order("A")
		r.set(reference, fakepay.Closed)
		r.expect("the order to stay open", r.Sync("A").Must(r).Status == "pending" && r.Trades("A")[0].Status == "closed")
		r.timeUp("A")
		r.AwaitTimeout("A")
		r.expect("no call but the sync's", len(r.fake.Calls()) == 1, r.fake.Calls())

		// Money that turns up all the same is kept, and an older notice does not undo that.
		closing := r.fake.Notice(reference, fakepay.Genuine)
		r.set(reference, fakepay.Open)
		r.payAndNotify(reference)
		r.post(closing)
		r.storyIs("A", "trade.closed order.closed payment.flagged")
		r.expect("a paid trade", r.Trades("A")[0].Status == "paid")
	})
}

func TestTwoTradesBothPaid(t *testing.T) {
	conform(t, func(r *rig) {
		second, paymentID := r.duplicate("A")
		payment := r.awaitRefund(paymentID, "succeeded")
		r.expect("a refunded duplicate", payment.Outcome == "duplicate" && payment.Resolution == "refunded" && !payment.Flagged, payment)
		r.refundedOnce(second)
		r.storyIs("A", "order.paid payment.flagged refund.requested refund.succeeded payment.resolved")
		paying := r.Events()[1].Data.Payment.PaymentID
		r.expect("the paying one never to be refunded", r.Refund("A", paying).Problem.Code == "payment_not_flagged" && len(r.fake.Calls(fakepay.MakeRefund)) == 1)
	}, "auto_refund: [late, duplicate]")
}

func TestAShopsCancelClosesTheTradesThroughAnOutageAndACrash(t *testing.T) {
	conform(t, func(r *rig) {
		r.fake.Always(fakepay.Down)
		open, paid, afterwards := r.order("A"), r.fake.Open(price, "CNY"), r.fake.Open(price, "CNY")
		r.AddTrade("A", tradeOf(paid)).Must(r)
		r.fake.Pay(paid)
		r.Cancel("A").Must(r)
		r.expect("a trade for a closed order to be refused", r.AddTrade("A", tradeOf(afterwards)).Problem.Code == "order_closed")
		testenv.Eventually(r, "a failed call about each", func() bool { return len(r.fake.Calls()) >= 3 })
		r.crash()
		r.fake.Always(fakepay.None)
		for i, status := range []string{"closed", "paid", "closed"} {
			testenv.Eventually(r, "trade "+status, func() bool {
				return slices.ContainsFunc(r.Trades("A"), func(t harness.Trade) bool {
					return t.Reference == []string{open, paid, afterwards}[i] && t.Status == status
				})
			})
		}
		record := r.Audit()["A"]
		r.expect("a cancelled order with one late payment", record.Order.Outcome() == harness.Cancelled && len(record.Payments) == 1 && record.Payments[0].Flagged, record)
		r.expect("no way left to pay", !r.fake.Pay(open) && !r.fake.Pay(afterwards))
	})
}

func TestTroubleHoldsTheOrderAndShowsInTheStatus(t *testing.T) {
	conform(t, func(r *rig) {
		for fault, state := range map[fakepay.Fault]string{fakepay.Down: "failing", fakepay.Limited: "rate_limited", fakepay.Denied: "wrong_credentials"} {
			r.fake.Always(fault)
			r.order(state)
			r.timeUp(state)
			r.expect("a hold", r.AwaitHold(state).Held.Reason == "provider_unclear")
			provider := r.Status().Providers[0]
			r.expect(state, provider.State == state && provider.LastError != "" && !strings.Contains(provider.LastError, "fakepay"), provider)
			testenv.Eventually(r, "a count, once the last scrape's figures have aged", func() bool {
				return r.Metric(`lapse_provider_calls_total{provider="pay",result="`+state+`"}`) > 0
			})
			r.expect("a sync to say that it does not know", r.Sync(state).Problem.Code == "payment_unconfirmed")
			r.fake.Always(fakepay.None)
			r.AwaitTimeout(state)
		}
		r.expect("recovery", r.Status().Providers[0].State == "ok")
	})
}

func TestBadNoticesChangeNothing(t *testing.T) {
	conform(t, func(r *rig) {
		reference := r.order("A")
		r.fake.Pay(reference)
		genuine := r.fake.Notice(reference, fakepay.Genuine)
		for name, bad := range map[string]fakepay.Notice{
			"forged": r.fake.Notice(reference, fakepay.Forged), "foreign": r.fake.Notice(reference, fakepay.Foreign),
			"altered": {Header: genuine.Header, Body: bytes.Replace(genuine.Body, []byte("t"), []byte("T"), 1)},
			"empty":   {Header: http.Header{}}, "huge": {Header: genuine.Header, Body: append(genuine.Body, bytes.Repeat([]byte(" "), 256<<10)...)},
		} {
			status, answer := r.Notify("pay", bad)
			want := map[fakepay.Kind]string{fakepay.Alipay: "fail", fakepay.WeChat: `"code":"FAIL"`}[r.fake.Kind]
			r.expect(name+" to be refused", status/100 == 4 && strings.Contains(answer, want), status, answer)
		}
		stranger := r.fake.Open(price, "CNY")
		r.payAndNotify(stranger)
		r.storyIs("A", "")
		notices := r.Status().Providers[0].Notices
		r.expect("them to be counted", notices["refused"] == 4 && notices["unknown_trade"] == 1 && len(r.Payments()) == 0, notices)
	})
}

func TestMoneyThatWasRefundedAtTheProviderPaysNothing(t *testing.T) {
	conform(t, func(r *rig) {
		for _, id := range []string{"found at the deadline", "told by a stale notice", "told of the refund first"} {
			reference := r.order(id)
			r.fake.Pay(reference)
			if id == "told by a stale notice" {
				r.fake.Change(reference, func(t *fakepay.Trade) { t.PaidAt = t.PaidAt.Add(-time.Hour) })
			}
			paid := r.fake.Notice(reference, fakepay.Genuine)
			r.refundByHand(reference)
			if id == "told of the refund first" {
				r.post(r.fake.RefundNotice(reference))
			}
			if id != "found at the deadline" {
				r.post(paid)
			}
			r.staysOpen(id, "payment_flagged")
			payment := r.Audit()[id].Payments[0]
			r.expect("a payment that waits for a person", payment.Outcome == "refunded" && payment.Flagged && payment.Refund.Status == "", payment)
			r.expect("the provider's word", payment.HasRefunds, payment)
			r.expect("no second refund", r.Refund(id, payment.PaymentID).Problem.Code == "already_refunded")
			r.Resolve(id, payment.PaymentID, "refunded").Must(r)
			r.AwaitTimeout(id)
			r.storyIs(id, "payment.flagged order.held payment.resolved order.closed")
		}
	}, "auto_refund: [late, duplicate, mismatch, partial]")
}

func TestTheShopsCheckHasTheLastWord(t *testing.T) {
	t.Parallel()
	shop := harness.StartShop(t)
	r := newRig(t, fakepay.WeChat, nil, harness.WithPaymentCheck(shop.Checks.URL))
	first, second := r.order("A"), r.fake.Open(price, "CNY")
	var asked atomic.Int64
	shop.Checks.Script(func(harness.Request) harness.Response {
		if asked.Add(1) == 1 { // The buyer starts again while the shop answers.
			r.expect("the trade to be closed first", r.fake.Trade(first).State == fakepay.Closed && r.AddTrade("A", tradeOf(second)).Err == nil)
			return harness.Unpaid
		}
		return harness.PaidBy("cash")
	})
	r.timeUp("A")
	r.AwaitEnd("A")
	r.storyIs("A", "trade.closed trade.closed order.paid")

	unchecked := r.fake.Open(price, "CNY")
	r.Create(harness.NewOrder{ID: "B", Amount: price, Currency: "CNY", Timeout: "1ms", PaymentCheck: new(false), Trades: []harness.Trade{tradeOf(unchecked)}}).Must(r)
	r.AwaitTimeout("B")
	r.expect("only the shop's check to be off", asked.Load() == 2 && !r.fake.Pay(unchecked))
}

func TestRegisteringTrades(t *testing.T) {
	conform(t, func(r *rig) {
		first, second := r.order("A"), r.fake.NewReference()
		r.order("B")
		added, repeated := r.AddTrade("A", tradeOf(second)), r.AddTrade("A", tradeOf(second))
		r.expect("201 and then 200", added.Status == http.StatusCreated && repeated.Status == http.StatusOK && added.Value.Status == "open", added, repeated)
		taken := r.Create(harness.NewOrder{ID: "C", Amount: 1, Currency: "CNY", Trades: []harness.Trade{tradeOf(first)}})
		r.expect("trade_taken", r.AddTrade("B", tradeOf(first)).Problem.Code == "trade_taken" && taken.Problem.Code == "trade_taken" && r.Get("C").Err != nil, taken)
		r.order("A")
		for len(r.Trades("A")) < 20 {
			r.AddTrade("A", tradeOf(r.fake.NewReference())).Must(r)
		}
		r.expect("a limit", r.AddTrade("A", tradeOf(r.fake.NewReference())).Problem.Code == "too_many_trades" && r.AddTrade("A", tradeOf(first)).Err == nil)
		bad := map[string]harness.Trade{"provider": {Provider: "other", Reference: second}, "reference": tradeOf("../v1/x y")}
		if r.fake.Kind == fakepay.Alipay {
			bad["expires_at"] = harness.Trade{Provider: "pay", Reference: second}
		}
		for field, trade := range bad {
			reply := r.AddTrade("B", trade)
			r.expect("a refusal of "+field, reply.Status == http.StatusUnprocessableEntity && strings.HasPrefix(reply.Problem.Detail, field+":"), reply)
		}
	})
}

func TestAPauseAndAConfirmKeepTradesPayable(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeIntent, nil)
	paused, confirmed := r.order("paused"), r.order("confirmed")
	r.order("cancelled")
	r.Pause()
	r.timeUp("paused")
	r.timeUp("confirmed")
	r.Confirm("confirmed").Must(r)
	r.Cancel("cancelled").Must(r)
	r.awaitTrade("cancelled", 0, "closed")
	r.AwaitSweepPast(r.Get("confirmed").Must(r).ClosesAt)
	r.expect("an open trade during the pause", r.fake.Trade(paused).State == fakepay.Open)
	r.Resume()
	r.AwaitTimeout("paused")
	r.payAndNotify(confirmed)
	r.storyIs("confirmed", "order.confirmed order.paid")
}

func TestATradeThatNeverAppearedCanBeRegisteredAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.Alipay, []string{"margin: 100ms"})
	reference := r.fake.NewReference()
	first := harness.Trade{Provider: "pay", Reference: reference, ExpiresAt: time.Now().Add(time.Second)}
	r.Create(harness.NewOrder{ID: "A", Amount: price, Currency: "CNY", Timeout: "1ms", Trades: []harness.Trade{first}}).Must(r)
	r.AwaitTimeout("A")
	r.Reopen("A", time.Hour).Must(r)
	r.expect("an open trade", r.AddTrade("A", tradeOf(reference)).Must(r).Status == "open")
	r.fake.OpenAs(reference, price, "CNY")
	r.fake.Pay(reference)
	r.timeUp("A")
	r.expect("a paid order", r.AwaitEnd("A").Status == "paid")
}

func TestAnotherProvidersPaymentUnderTheSameNumberIsKeptApart(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.WeChat, []string{"auto_refund: duplicate"})
	reference := r.order("A")
	r.fake.Pay(reference)
	harness.Call[harness.Order](t.Context(), r.Client, http.MethodPost, "/v1/orders/A/pay", map[string]string{"payment_id": reference, "provider": "unionpay"}).Must(r)
	r.awaitTrade("A", 0, "paid")
	r.storyIs("A", "order.paid payment.flagged") // and not refunded unasked, as it may be the same money
}
