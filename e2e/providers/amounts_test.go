package providers

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
	"lapse/internal/testenv/fakepay"
)

const allAutoRefunds = "auto_refund: [late, duplicate, mismatch, partial]"

// adjust is the buyer entering a promotion code or an address on Stripe's page.
func (r *rig) adjust(session string, by int64) {
	r.fake.Change(session, func(t *fakepay.Trade) { t.Amount, t.Adjustment = t.Amount+by, by })
}

func TestASessionThatStripeAdjustedPaysItsOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeSession, []string{allAutoRefunds})
	ways := map[string]func(id, session string){
		"notice": func(_, session string) { r.post(r.fake.Notice(session, fakepay.Genuine)) },
		"the intent's notice first": func(id, session string) {
			r.fake.Change(session, func(t *fakepay.Trade) { t.OrderID = id })
			r.post(r.fake.IntentNotice(session))
			r.post(r.fake.Notice(session, fakepay.Genuine))
		},
		"deadline": func(id, _ string) { r.timeUp(id) },
		"sync":     func(id, _ string) { r.Sync(id).Must(r) },
		"buyer's cancel": func(id, _ string) {
			cancel := r.BuyerCancel(r.Get(id).Must(r).CheckoutToken)
			r.expect("already_paid", cancel.Problem.Code == "already_paid", cancel)
		},
	}
	for cause, by := range map[string]int64{"promotion code": -150, "tax": 95, "shipping": 490, "free": -price} {
		for way, tell := range ways {
			if cause == "free" && way == "the intent's notice first" { // Such a session has no intent.
				continue
			}
			id := cause + ", " + way
			session := r.order(id)
			r.adjust(session, by)
			r.fake.Pay(session)
			tell(id, session)
			r.AwaitEnd(id)
			r.storyIs(id, "order.paid")
			record := r.Audit()[id]
			p := record.Payments[0]
			r.expect("what was charged, and the whole price paid", p.Amount == price+by && p.Adjustment == by && record.Order.AmountPaid == price, id, record)
		}
	}
	r.expect("no refund and nothing unmatched", len(r.fake.Calls(fakepay.MakeRefund)) == 0 && len(r.Unmatched()) == 0, r.Unmatched())
}

func TestAnAdjustedSessionPaysItsOrderUnderItsIntentsID(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeSession, []string{allAutoRefunds})
	for _, id := range []string{"reported", "registered"} {
		session := r.unregistered(id)
		intent := r.fake.Change(session, func(t *fakepay.Trade) { t.OrderID = id }).PaymentID
		r.adjust(session, -150)
		if r.fake.Pay(session); id == "reported" {
			r.Pay(id, intent).Must(r)
		}
		if r.post(r.fake.IntentNotice(session)); id == "registered" {
			r.AddTrade(id, tradeOf(intent)).Must(r)
		}
		r.awaitPayment(intent, "to be adjusted", func(p harness.Payment) bool { return p.Adjustment == -150 })
		r.post(r.fake.Notice(session, fakepay.Genuine))
		record := r.Audit()[id]
		r.expect("a paid order, and no flag", record.Order.AmountPaid == price && record.Count("payment.flagged") == 0, record)
	}
}

func TestASecondPaymentIsKeptIfTheFirstHasGoneBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeSession, []string{allAutoRefunds})
	debit, card := r.begin("A", fakepay.Paying), r.fake.Open(price, "CNY")
	r.AddTrade("A", tradeOf(card)).Must(r)
	r.payAndNotify(card)
	r.refundByHand(card)
	r.post(r.fake.RefundNotice(card))
	r.payAndNotify(debit)
	r.awaitTrade("A", 0, "paid")
	r.storyIs("A", "trade.processing order.paid payment.flagged")
}

func TestARefundReturnsWhatWasCharged(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeSession, []string{"auto_refund: late"})
	session := r.order("A")
	r.adjust(session, 95)
	r.fake.Pay(session)
	r.Cancel("A").Must(r)
	p := r.awaitRefund(r.fake.Trade(session).PaymentID, "succeeded")
	r.refundedOnce(session)
	r.expect("the tax back too", p.AmountRefunded == price+95, p)
}

func TestAPaidTradeThatDoesNotMatchHoldsItsOrderForAPerson(t *testing.T) {
	conform(t, func(r *rig) {
		for _, way := range []string{"accepted", "dismissed", "refund"} {
			reference := r.fake.Open(price+200, "CNY")
			r.Create(harness.NewOrder{ID: way, Amount: price, Currency: "CNY", Timeout: "1h", RemindBefore: []string{"30m"}, Trades: []harness.Trade{tradeOf(reference)}}).Must(r)
			r.payAndNotify(reference)
			r.awaitHold(way, "payment_flagged")
			cancel := r.BuyerCancel(r.Get(way).Must(r).CheckoutToken)
			r.expect("a buyer who can neither pay again nor cancel", !r.view(way).Payable && cancel.Problem.Code == "order_held", cancel)
			remindAt := r.MoveDeadline(way, 30*time.Minute+200*time.Millisecond).Must(r).ExpiresAt.Add(-30 * time.Minute)
			r.AwaitSweepPast(remindAt)
			r.staysOpen(way, "payment_flagged")

			switch paymentID := r.fake.Trade(reference).PaymentID; way {
			case "accepted":
				r.Resolve(way, paymentID, way).Must(r)
				r.storyIs(way, "payment.flagged order.held order.paid payment.resolved")
			case "dismissed":
				r.Resolve(way, paymentID, way).Must(r)
				r.AwaitTimeout(way)
				r.storyIs(way, "payment.flagged order.held payment.resolved order.closed")
			default:
				r.Refund(way, paymentID).Must(r)
				r.AwaitTimeout(way)
				r.storyIs(way, "payment.flagged order.held refund.requested refund.succeeded payment.resolved order.closed")
				r.refundedOnce(reference)
			}
		}
	})
}

func TestTheBuyerCanPayAgainOnceAMismatchIsSettled(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.WeChat, []string{"auto_refund: mismatch"})
	reference := r.fake.Open(1, "CNY")
	r.Create(harness.NewOrder{ID: "A", Amount: price, Currency: "CNY", Timeout: "1h", Trades: []harness.Trade{tradeOf(reference)}}).Must(r)
	r.payAndNotify(reference)
	r.awaitRefund(r.fake.Trade(reference).PaymentID, "succeeded")
	r.expect("a payable order", r.view("A").Payable && r.Get("A").Must(r).Held == harness.Hold{})
}

func TestTheProvidersFiguresOutrankTheShops(t *testing.T) {
	conform(t, func(r *rig) {
		short := r.fake.Open(1, "CNY")
		r.Create(harness.NewOrder{ID: "short", Amount: price, Currency: "CNY", Trades: []harness.Trade{tradeOf(short)}}).Must(r)
		refunded := r.order("refunded")
		r.fake.Pay(short)
		r.fake.Pay(refunded)
		r.refundByHand(refunded)
		for id, want := range map[string]struct {
			reference, outcome string
			amount             int64
		}{"short": {short, "mismatch", 1}, "refunded": {refunded, "refunded", price}} {
			paymentID := r.fake.Trade(want.reference).PaymentID
			r.Pay(id, paymentID).Must(r)
			p := r.awaitPayment(paymentID, "to be corrected", func(p harness.Payment) bool { return p.Flagged })
			r.expect("the provider's figures", p.Outcome == want.outcome && p.Amount == want.amount, p)
			r.storyIs(id, "order.paid payment.flagged")
			r.expect("an order that stays paid", r.Get(id).Must(r).Status == "paid")
			r.expect("the shop's repeat to learn of it", r.Pay(id, paymentID).Problem.Code == "amount_mismatch")
		}
		r.expect("no refund without a person", len(r.fake.Calls(fakepay.MakeRefund)) == 0)
	}, allAutoRefunds)
}

func TestARepeatWithOtherFiguresIsAConflict(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.WeChat, nil)
	r.Create(harness.Due("A", time.Hour)).Must(r)
	r.Pay("A", "p").Must(r)
	for _, other := range []fields{{"amount": 7}, {"currency": "USD"}, {"amount": 7, "currency": "USD"}} {
		other["payment_id"] = "p"
		reply := r.send(http.MethodPost, "A/pay", other)
		r.expect("409 payment_conflict", reply.Status == http.StatusConflict && reply.Problem.Code == "payment_conflict", reply)
	}
	r.PayPart("A", "p", 12900).Must(r)
	r.storyIs("A", "order.paid")
}

func TestANewPriceClosesTheTradesAtTheOldOne(t *testing.T) {
	conform(t, func(r *rig) {
		old := r.order("A")
		r.send(http.MethodPatch, "A", fields{"amount": price + 100}).Must(r)
		r.awaitTrade("A", 0, "closed")
		r.expect("no way to pay the old price", !r.fake.Pay(old) && r.view("A").Payable)

		if r.fake.Kind == fakepay.WeChat { // It gives no amount for an unpaid trade, so all of them close.
			return
		}
		// A shop may well open the new trade before it changes the order.
		r.order("B")
		next := r.fake.Open(price+100, "CNY")
		r.AddTrade("B", tradeOf(next)).Must(r)
		r.send(http.MethodPatch, "B", fields{"amount": price + 100}).Must(r)
		testenv.Eventually(r, "an answer about both", func() bool {
			trades := r.Trades("B")
			return trades[0].LastAnswer != "" && trades[1].LastAnswer != ""
		})
		r.payAndNotify(next)
		r.storyIs("B", "order.updated trade.closed order.paid")
	})
}

func TestAPartialCaptureIsNoRefund(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeIntent, nil)
	for _, way := range []string{"notice", "sync"} {
		intent := r.fake.Open(price+500, "CNY")
		r.Create(harness.NewOrder{ID: way, Amount: price, Currency: "CNY", Trades: []harness.Trade{tradeOf(intent)}}).Must(r)
		r.fake.Change(intent, func(t *fakepay.Trade) { t.Uncaptured = 500 })
		if r.fake.Pay(intent); way == "notice" {
			r.post(r.fake.RefundNotice(intent))
			r.post(r.fake.Notice(intent, fakepay.Genuine))
		}
		r.Sync(way).Must(r)
		r.storyIs(way, "order.paid")
		p := r.Audit()[way].Payments[0]
		r.expect("what was captured, and no refund", p.Amount == price && !p.HasRefunds && p.AmountRefunded == 0, p)
	}
}

func TestARefundAfterAPartialCaptureShowsOnEveryAPIVersion(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeIntent, nil)
	for _, basil := range []bool{false, true} {
		id, intent := fmt.Sprint(basil), r.fake.Open(price+500, "CNY")
		r.Create(harness.NewOrder{ID: id, Amount: price, Currency: "CNY", Trades: []harness.Trade{tradeOf(intent)}}).Must(r)
		r.fake.Change(intent, func(t *fakepay.Trade) { t.Uncaptured, t.Basil = 500, basil })
		r.fake.Pay(intent)
		r.fake.RefundByHand(intent, 500)
		r.post(r.fake.RefundNotice(intent))
		r.expect("already_refunded", r.Resolve(id, intent, "accepted").Problem.Code == "already_refunded")
		testenv.Eventually(r, "the provider's answer", func() bool { return strings.HasPrefix(r.Trades(id)[0].LastAnswer, "succeeded") })
		p := r.Audit()[id].Payments[0]
		r.expect("the refund's own sum", p.Amount == price && p.AmountRefunded == 500, p)
	}
}

func TestARefundInPartShowsItsSum(t *testing.T) {
	conform(t, func(r *rig) {
		reference := r.order("A")
		r.payAndNotify(reference)
		for _, want := range []int64{1000, 2000} {
			r.fake.RefundByHand(reference, 1000)
			r.post(r.fake.RefundNotice(reference))
			r.post(r.fake.RefundNotice(reference))
			r.awaitPayment(r.fake.Trade(reference).PaymentID, fmt.Sprint("to show ", want), func(p harness.Payment) bool { return p.AmountRefunded == want })
		}
		r.storyIs("A", "order.paid")

		early := r.order("B")
		r.fake.Pay(early)
		r.fake.RefundByHand(early, 1000)
		r.post(r.fake.RefundNotice(early))
		r.staysOpen("B", "payment_flagged")
	})
}
