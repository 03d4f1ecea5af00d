package providers

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
	"lapse/internal/testenv/fakepay"
)

var allKinds = append([]fakepay.Kind{fakepay.PayPal}, fakepay.Kinds...)

// onAllKinds runs a test on every adapter, also on PayPal's, whose trades only Lapse can open.
func onAllKinds(t *testing.T, test func(r *rig)) {
	t.Parallel()
	for _, kind := range allKinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(newRig(t, kind, nil, harness.Setting("PUBLIC_URL", publicURL)))
		})
	}
}

// sold makes an order that one trade has paid, and returns that trade's reference.
func (r *rig) sold(id string) (reference string) {
	r.Helper()
	if r.fake.Kind == fakepay.PayPal {
		r.Create(harness.NewOrder{ID: id, Amount: price, Currency: "EUR", Timeout: "1h"}).Must(r)
		reference = r.OpenTrade(id, harness.Opening{Provider: "pay"}).Must(r).Reference
		r.set(reference, fakepay.Authorised)
		r.Sync(id).Must(r)
	} else {
		reference = r.order(id)
		r.payAndNotify(reference)
	}
	r.AwaitOrder(id, "paid", func(o harness.Order) bool { return o.Status == "paid" })
	return reference
}

// refundsAre waits until an order's refunds have these amounts, sources and statuses.
func (r *rig) refundsAre(id string, want ...string) {
	r.Helper()
	testenv.Eventually(r, fmt.Sprint("the refunds of ", id, " to be ", want), func() bool {
		var got []string
		for _, refund := range r.Refunds(id) {
			got = append(got, fmt.Sprint(refund.Amount, " ", refund.Source, " ", refund.Status))
		}
		return strings.Join(got, ",") == strings.Join(want, ",")
	})
}

// addsUp compares the order and the ledger with the provider's side.
func (r *rig) addsUp(id, reference string, wantRefunded int64) {
	r.Helper()
	var kept int64
	for _, row := range r.Movements() {
		if row.OrderID == id {
			kept += row.Amount
		}
	}
	there, o := r.fake.Trade(reference), r.Audit()[id].Order
	r.expect(fmt.Sprint(wantRefunded, " refunded everywhere, of an order that stays paid"),
		there.Refunded() == wantRefunded && o.AmountRefunded == wantRefunded && kept == price-wantRefunded && o.Status == "paid" && o.AmountPaid == price, there.Refunds, o, kept)
}

func TestRefundsInPartsNeverComeToMoreThanWasCharged(t *testing.T) {
	onAllKinds(t, func(r *rig) {
		reference := r.sold("A")
		r.fake.Script(onRefunds(fakepay.Slow))
		first := r.CreateRefund("A", harness.Refund{ID: "r1", Amount: 2901, Reason: "dented"})
		r.expect("202", first.Status == http.StatusAccepted && first.Value.Status == "pending", first)
		r.expect("a repeat to be the same", r.CreateRefund("A", harness.Refund{ID: "r1"}).Must(r).Amount == 2901)
		r.expect("refund_conflict", r.CreateRefund("A", harness.Refund{ID: "r1", Amount: 5}).Problem.Code == "refund_conflict")
		r.expect("a pending one to count", r.CreateRefund("A", harness.Refund{ID: "r2", Amount: price - 2900}).Problem.Code == "refund_too_large")
		testenv.Eventually(r, "the refund to reach the provider", func() bool { return len(r.fake.Trade(reference).Refunds) > 0 })

		r.fake.Always(fakepay.None)
		r.CreateRefund("A", harness.Refund{ID: "r2", Amount: 100}).Must(r)
		r.refundsAre("A", "2901 lapse pending", "100 lapse succeeded")
		r.post(r.fake.RefundNotice(reference))
		r.fake.Change(reference, func(t *fakepay.Trade) { t.Refunds[0].State = fakepay.RefundSucceeded })
		r.refundsAre("A", "2901 lapse succeeded", "100 lapse succeeded")
		r.addsUp("A", reference, 3001)

		r.CreateRefund("A", harness.Refund{ID: "rest"}).Must(r)
		r.refundsAre("A", "2901 lapse succeeded", "100 lapse succeeded", fmt.Sprint(price-3001, " lapse succeeded"))
		r.post(r.fake.RefundNotice(reference))
		r.expect("nothing to be left", r.CreateRefund("A", harness.Refund{ID: "more"}).Problem.Code == "refund_too_large")
		r.addsUp("A", reference, price)
		r.storyIs("A", r.paidStory()+" refund.requested refund.requested refund.succeeded refund.succeeded refund.requested refund.succeeded")
	})
}

func (r *rig) paidStory() string {
	if r.fake.Kind == fakepay.PayPal {
		return "trade.processing order.paid"
	}
	return "order.paid"
}

func TestARefundMadeAtTheProviderShowsOnce(t *testing.T) {
	onAllKinds(t, func(r *rig) {
		reference := r.sold("A")
		r.CreateRefund("A", harness.Refund{ID: "ours", Amount: 500}).Must(r)
		r.refundsAre("A", "500 lapse succeeded")
		ours := r.fake.RefundNotice(reference)
		r.fake.RefundByHand(reference, 500)
		theirs := r.fake.RefundNotice(reference)
		for _, notice := range []fakepay.Notice{theirs, ours, theirs} {
			r.post(notice)
		}
		r.refundsAre("A", "500 lapse succeeded", "500 provider succeeded")
		r.expect("it to count", r.CreateRefund("A", harness.Refund{ID: "all", Amount: price - 500}).Problem.Code == "refund_too_large")
		r.addsUp("A", reference, 1000)
		r.expect("an event for each", r.Audit()["A"].Count("refund.succeeded") == 2)
	})
}

func TestARefundThatIsUndoneComesBackInTheLedger(t *testing.T) {
	onAllKinds(t, func(r *rig) {
		if r.fake.Kind == fakepay.Alipay {
			r.Skip("Alipay has no such state: a refund that it has made stays made")
		}
		reference := r.sold("A")
		r.CreateRefund("A", harness.Refund{ID: "r1", Amount: 500}).Must(r)
		r.refundsAre("A", "500 lapse succeeded")
		r.settleRefund(reference, fakepay.RefundFailed)
		r.post(r.fake.RefundNotice(reference))
		r.refundsAre("A", "500 lapse failed")
		r.expect("a repeat to send nothing", r.CreateRefund("A", harness.Refund{ID: "r1"}).Must(r).Status == "failed")
		r.addsUp("A", reference, 0)
		r.expect("three rows", len(r.Movements()) == 3, r.Movements())
	})
}

func TestADisputeShowsAndStopsRefunds(t *testing.T) {
	onAllKinds(t, func(r *rig) {
		if r.fake.Kind == fakepay.WeChat || r.fake.Kind == fakepay.Alipay {
			r.Skip("it has no disputes")
		}
		reference := r.sold("A")
		paymentID := r.fake.Change(reference, func(t *fakepay.Trade) { t.Disputed = true }).PaymentID
		r.post(r.fake.RefundNotice(reference))
		r.awaitPayment(paymentID, "to be disputed", func(p harness.Payment) bool { return p.Disputed })
		r.post(r.fake.RefundNotice(reference))
		r.expect("payment_disputed", r.CreateRefund("A", harness.Refund{ID: "r1"}).Problem.Code == "payment_disputed")
		r.storyIs("A", r.paidStory()+" payment.disputed")
	})
}

func TestPayPalsRefundsShowWhereDisputesCannotBeRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.PayPal, nil, harness.Setting("PUBLIC_URL", publicURL))
	reference := r.sold("A")
	r.fake.Always(fakepay.Refused)
	r.fake.RefundByHand(reference, 500)
	r.post(r.fake.RefundNotice(reference))
	r.refundsAre("A", "500 provider succeeded")
}

func TestRefundsRaceOnTwoInstances(t *testing.T) {
	t.Parallel()
	shared := harness.WithDatabase(testenv.NewDatabase(t, harness.SharedKind()))
	r := newRig(t, fakepay.StripeIntent, nil, shared)
	apis := []*harness.Client{r.Client, harness.Start(t, shared, harness.WithConfig(r.config)).API}
	reference := r.sold("A")
	var clicks sync.WaitGroup
	for click := range 24 {
		clicks.Go(func() { apis[click%2].CreateRefund("A", harness.Refund{ID: fmt.Sprint(click / 4), Amount: 4000}) })
	}
	clicks.Wait()
	r.refundsAre("A", "4000 lapse succeeded", "4000 lapse succeeded", "4000 lapse succeeded")
	r.addsUp("A", reference, 12000)
}

// One refund has been heard of again by the time of its repeat, and the other has not.
func TestARestoredDatabaseSendsNoRefundTwice(t *testing.T) {
	onAllKinds(t, func(r *rig) {
		database := testenv.NewDatabase(r, testenv.SQLite)
		file := database.File()
		r.server.Restart(harness.WithDatabase(database))
		r.Client = r.server.API
		heard, unheard := r.sold("heard"), r.sold("unheard")
		r.server.Stop()
		backup, err := os.ReadFile(file)
		r.server.Start()
		r.Client = r.server.API
		for _, id := range []string{"heard", "unheard"} {
			r.CreateRefund(id, harness.Refund{ID: "r1", Amount: 500}).Must(r)
			r.refundsAre(id, "500 lapse succeeded")
		}
		r.server.Stop()
		if err != nil || os.WriteFile(file, backup, 0o600) != nil {
			r.Fatal("cannot restore the database: ", err)
		}
		r.server.Start()
		r.Client = r.server.API
		r.fake.ForgetIdempotencyKeys()
		r.refundsAre("unheard")

		r.post(r.fake.RefundNotice(heard))
		r.refundsAre("heard", "500 provider succeeded")
		r.expect("the forgotten one", r.CreateRefund("heard", harness.Refund{ID: "r1", Amount: 500}).Must(r).Status == "succeeded")
		r.addsUp("heard", heard, 500)
		r.CreateRefund("unheard", harness.Refund{ID: "r1"}).Must(r)
		r.refundsAre("unheard", "500 lapse succeeded")
		r.addsUp("unheard", unheard, 500)
	})
}

func TestASyncFindsARefundWhoseNoticeWasLost(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeSession, nil)
	reference := r.sold("A")
	r.fake.RefundByHand(reference, 500)
	r.Sync("A").Must(r)
	r.refundsAre("A", "500 provider succeeded")
}

func TestOnlyMoneyThatLapseCanReachIsRefunded(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.WeChat, nil)
	r.Create(harness.NewOrder{ID: "reported", Amount: price, Currency: "CNY"}).Must(r)
	r.PayPart("reported", "cash", price).Must(r)
	first, second := r.fake.Open(29, "CNY"), r.fake.Open(price-29, "CNY")
	r.Create(harness.NewOrder{ID: "parts", Amount: price, Currency: "CNY", PartPayments: true, Trades: []harness.Trade{tradeOf(first), tradeOf(second)}}).Must(r)
	r.payAndNotify(first)
	code := func(id string, refund harness.Refund) string { return r.CreateRefund(id, refund).Problem.Code }
	r.expect("no refund of cash", code("reported", harness.Refund{ID: "r"}) == "not_refundable" && code("reported", harness.Refund{ID: "r", PaymentID: "cash"}) == "not_refundable")
	r.expect("no refund of a part that still counts", code("parts", harness.Refund{ID: "r"}) == "order_pending")
	r.payAndNotify(second)
	r.expect("a choice between two", code("parts", harness.Refund{ID: "r"}) == "invalid_request" && code("parts", harness.Refund{ID: "r", PaymentID: "other"}) == "payment_not_found")
	r.CreateRefund("parts", harness.Refund{ID: "r", PaymentID: r.fake.Trade(first).PaymentID}).Must(r)
	r.refundsAre("parts", "29 lapse succeeded")

	reference, paymentID := r.late("late")
	r.CreateRefund("late", harness.Refund{ID: "most", Amount: price - 100}).Must(r)
	r.awaitRefund(paymentID, "succeeded")
	r.expect("a flagged payment that cannot be accepted", r.Resolve("late", paymentID, "accepted").Problem.Code == "already_refunded")
	r.CreateRefund("late", harness.Refund{ID: "rest"}).Must(r)
	r.awaitPayment(paymentID, "to be resolved", func(p harness.Payment) bool { return p.Resolution == "refunded" })
	r.refundedOnce(reference)
	r.expect("an order that was never paid to show no refund", r.Get("late").Must(r).AmountRefunded == 0)
}
