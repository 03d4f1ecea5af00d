package providers

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
	"lapse/internal/testenv/fakepay"
)

// onRefunds gives a fault to the calls that make a refund, and to no others.
func onRefunds(fault fakepay.Fault) func(fakepay.Call) fakepay.Fault {
	return func(call fakepay.Call) fakepay.Fault {
		return map[fakepay.Op]fakepay.Fault{fakepay.MakeRefund: fault}[call.Op]
	}
}

func (r *rig) settleRefund(reference string, state fakepay.RefundState) {
	r.fake.Change(reference, func(t *fakepay.Trade) { t.Refunds[len(t.Refunds)-1].State = state })
}

func TestAPendingRefundCannotBeResolved(t *testing.T) {
	conform(t, func(r *rig) {
		reference, paymentID := r.duplicate("A")
		r.fake.Script(onRefunds(fakepay.Slow))
		first, again := r.Refund("A", paymentID), r.Refund("A", paymentID)
		r.expect("202 twice", first.Status == http.StatusAccepted && again.Status == http.StatusAccepted && again.Value.Refund.Status == "pending", first, again)
		testenv.Eventually(r, "the refund to reach the provider", func() bool { return len(r.fake.Trade(reference).Refunds) > 0 })
		r.expect("refund_pending", r.Resolve("A", paymentID, "dismissed").Problem.Code == "refund_pending")

		r.settleRefund(reference, fakepay.RefundSucceeded) // with no notice
		r.awaitRefund(paymentID, "succeeded")
		r.expect("a repeat to start nothing", r.Refund("A", paymentID).Must(r).Refund.Status == "succeeded")
		r.refundedOnce(reference)
		r.storyIs("A", "order.paid payment.flagged refund.requested refund.succeeded payment.resolved")
	})
}

func TestARefusedRefundLeavesThePaymentFlaggedAndCanBeTriedAgain(t *testing.T) {
	conform(t, func(r *rig) {
		reference, paymentID := r.duplicate("A")
		r.fake.Script(onRefunds(fakepay.Refused))
		r.Refund("A", paymentID).Must(r)
		failed := r.awaitRefund(paymentID, "failed")
		r.expect("a flagged payment with the reason", failed.Flagged && failed.Refund.Reason != "" && r.fake.Trade(reference).Refunded() == 0, failed)
		r.fake.Always(fakepay.None)
		r.Refund("A", paymentID).Must(r)
		r.awaitRefund(paymentID, "succeeded")
		r.refundedOnce(reference)
		r.storyIs("A", "order.paid payment.flagged refund.requested refund.failed refund.requested refund.succeeded payment.resolved")
	})
}

func TestARefundThatFailsLaterIsFlaggedAgain(t *testing.T) {
	conform(t, func(r *rig) {
		if r.fake.Kind == fakepay.Alipay {
			r.Skip("Alipay has no such state: a refund that it has made stays made")
		}
		reference, paymentID := r.duplicate("A")
		r.Refund("A", paymentID).Must(r)
		r.awaitRefund(paymentID, "succeeded")
		success := r.fake.RefundNotice(reference)
		r.settleRefund(reference, fakepay.RefundFailed)
		r.post(r.fake.RefundNotice(reference))
		reversed := r.awaitRefund(paymentID, "failed")
		r.expect("a flagged payment", reversed.Flagged && reversed.Resolution == "", reversed)

		looked := len(r.fake.Calls(fakepay.FindRefund))
		r.post(success)
		testenv.Eventually(r, "the overtaken notice to be checked", func() bool { return len(r.fake.Calls(fakepay.FindRefund)) > looked })
		r.awaitPayment(paymentID, "to have no refund again", func(p harness.Payment) bool { return !p.HasRefunds })
		r.Refund("A", paymentID).Must(r)
		r.awaitRefund(paymentID, "succeeded")
		r.refundedOnce(reference)
		r.storyIs("A", "order.paid payment.flagged refund.requested refund.succeeded payment.resolved refund.failed refund.requested refund.succeeded payment.resolved")
	})
}

func TestALostReplyAndAnExpiredKeyRefundOnce(t *testing.T) {
	conform(t, func(r *rig) {
		reference, paymentID := r.duplicate("A")
		r.fake.Script(func(call fakepay.Call) fakepay.Fault {
			r.fake.ForgetIdempotencyKeys()
			return onRefunds(fakepay.LostReply)(call)
		})
		r.Refund("A", paymentID).Must(r)
		r.awaitRefund(paymentID, "succeeded")
		r.refundedOnce(reference)
	})
}

func TestStripesReplayedErrorDoesNotBlockARefund(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeIntent, nil)
	reference, paymentID := r.duplicate("A")
	var failed atomic.Bool
	r.fake.Script(func(call fakepay.Call) fakepay.Fault {
		if call.Op == fakepay.MakeRefund && !failed.Swap(true) {
			return fakepay.Down
		}
		return fakepay.None
	})
	r.Refund("A", paymentID).Must(r)
	r.awaitRefund(paymentID, "succeeded")
	r.refundedOnce(reference)
}

// The server dies with one refund at each step: only stored, being looked for, sent, and made but not yet answered.
func TestACrashAtEveryStepRefundsOnce(t *testing.T) {
	conform(t, func(r *rig) {
		var references, payments [4]string
		for i := range references {
			references[i], payments[i] = r.duplicate(fmt.Sprint(i))
		}
		crashed := make(chan struct{})
		var stuck atomic.Int64
		r.fake.Script(func(call fakepay.Call) fakepay.Fault {
			// WeChat Pay's look names no trade, so the first look of all is the one that hangs.
			if call.Op == fakepay.FindRefund && stuck.CompareAndSwap(0, 1) || call.Op == fakepay.MakeRefund && stuck.Add(1) > 0 {
				<-crashed
				return map[bool]fakepay.Fault{true: fakepay.LostReply, false: fakepay.Down}[call.Trade == references[2]]
			}
			return fakepay.None
		})
		for i := range 3 {
			r.Refund(fmt.Sprint(i), payments[i]).Must(r)
			testenv.Eventually(r, "the call to hang", func() bool { return stuck.Load() > int64(i) })
		}
		r.Refund("3", payments[3]).Must(r)
		r.server.Kill()
		r.fake.Always(fakepay.None)
		close(crashed)
		testenv.Eventually(r, "the provider to make the refund that was sent", func() bool { return r.fake.Trade(references[2]).Refunded() > 0 })
		r.server.Start()
		r.Client = r.server.API
		r.fake.ForgetIdempotencyKeys()
		for i := range references {
			r.awaitRefund(payments[i], "succeeded")
			r.refundedOnce(references[i])
		}
	})
}

func TestAcceptingAndRefundingRaceOnTwoInstances(t *testing.T) {
	t.Parallel()
	for _, kind := range fakepay.Kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			shared := harness.WithDatabase(testenv.NewDatabase(t, harness.SharedKind()))
			r := newRig(t, kind, nil, shared)
			apis := []*harness.Client{r.Client, harness.Start(t, shared, harness.WithConfig(r.config)).API}
			for i := range 12 {
				id := fmt.Sprint(i)
				reference, paymentID := r.late(id)

				var accepted, refunded atomic.Bool
				var clicks sync.WaitGroup
				for click := range 4 {
					clicks.Go(func() {
						if api := apis[click%2]; click == i%5 {
							accepted.Store(api.Resolve(id, paymentID, "accepted").Err == nil)
						} else if api.Refund(id, paymentID).Err == nil {
							refunded.Store(true)
						}
					})
				}
				if clicks.Wait(); refunded.Load() {
					r.awaitRefund(paymentID, "succeeded")
					r.refundedOnce(reference)
				}
				isPaid, moneyLeft := r.Get(id).Must(r).Status == "paid", r.fake.Trade(reference).Refunded() > 0
				r.expect("one winner", accepted.Load() != refunded.Load() && isPaid == accepted.Load() && moneyLeft != isPaid, id, isPaid, moneyLeft)
			}
		})
	}
}

func TestAPartIsRefundedWhenItsOrderCloses(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.Alipay, []string{"auto_refund: partial"})
	part := r.fake.Open(29, "CNY")
	r.Create(harness.NewOrder{ID: "A", Amount: price, Currency: "CNY", PartPayments: true, Trades: []harness.Trade{tradeOf(part)}}).Must(r)
	r.payAndNotify(part)
	r.PayPart("A", "gift card", 100).Must(r)
	r.timeUp("A")
	r.awaitRefund(r.fake.Trade(part).PaymentID, "succeeded")
	r.refundedOnce(part)
	r.expect("no refund without a trade", r.Refund("A", "gift card").Problem.Code == "not_refundable" && r.Audit()["A"].Order.AmountPaid == 100)
}

func TestAStuckRefundCanBeNeitherAcceptedNorRepeated(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.WeChat, nil)
	reference, paymentID := r.late("A")
	r.fake.Script(onRefunds(fakepay.Slow))
	r.Refund("A", paymentID).Must(r)
	testenv.Eventually(r, "the refund to reach the provider", func() bool { return len(r.fake.Trade(reference).Refunds) > 0 })
	r.settleRefund(reference, fakepay.RefundAbnormal)
	r.awaitRefund(paymentID, "failed")
	r.expect("refund_pending", r.Resolve("A", paymentID, "accepted").Problem.Code == "refund_pending" && r.Refund("A", paymentID).Problem.Code == "refund_pending")

	r.settleRefund(reference, fakepay.RefundSucceeded) // with no notice
	r.awaitRefund(paymentID, "succeeded")
	r.refundedOnce(reference)
	r.storyIs("A", "order.closed payment.flagged refund.requested refund.failed refund.succeeded payment.resolved")
}

func TestMoneyThatIsRefundedByHandLaterPaysNothing(t *testing.T) {
	conform(t, func(r *rig) {
		reference, paymentID := r.late("late")
		r.refundByHand(reference)
		r.post(r.fake.RefundNotice(reference))
		r.expect("already_refunded", r.Resolve("late", paymentID, "accepted").Problem.Code == "already_refunded" && r.Refund("late", paymentID).Problem.Code == "already_refunded")
		r.Resolve("late", paymentID, "refunded").Must(r)

		part, rest := r.fake.Open(price-29, "CNY"), r.fake.Open(29, "CNY")
		r.Create(harness.NewOrder{ID: "parts", Amount: price, Currency: "CNY", PartPayments: true, Trades: []harness.Trade{tradeOf(part), tradeOf(rest)}}).Must(r)
		r.payAndNotify(part)
		r.awaitPayment(r.fake.Trade(part).PaymentID, "to count", func(harness.Payment) bool { return true })
		r.refundByHand(part)
		r.post(r.fake.RefundNotice(part))
		r.payAndNotify(rest)
		r.awaitPayment(r.fake.Trade(rest).PaymentID, "to count", func(harness.Payment) bool { return true })
		r.storyIs("parts", "payment.received payment.flagged order.held payment.received")
		r.refundsAre("parts", fmt.Sprint(price-29, " provider succeeded"))
		r.expect("only the rest to count", r.Get("parts").Must(r).AmountPaid == 29)
	})
}

func TestAPartIsRefundedWhenAnAcceptedPaymentMakesItNeedless(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.WeChat, []string{"auto_refund: partial"})
	part := r.fake.Open(29, "CNY")
	r.Create(harness.NewOrder{ID: "A", Amount: price, Currency: "CNY", PartPayments: true, Trades: []harness.Trade{tradeOf(part)}}).Must(r)
	r.payAndNotify(part)
	r.PayPart("A", "whole", price)
	r.Resolve("A", "whole", "accepted").Must(r)
	r.awaitRefund(r.fake.Trade(part).PaymentID, "succeeded")
	r.refundedOnce(part)
}
