// Package providers holds the real binary to one suite on every payment provider's adapter, against the fakes.
package providers

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
	"lapse/internal/testenv/fakepay"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// price has fen that a float would lose.
const price = 12929

// rig is a server with one provider, named "pay".
type rig struct {
	*testing.T
	*harness.Client
	server *harness.Server
	fake   *fakepay.Fake
	config harness.File
}

// conform runs a test on every adapter. The settings are added to the provider's own.
func conform(t *testing.T, test func(r *rig), settings ...string) {
	conformOn(t, fakepay.Kinds, test, settings...)
}

func conformOn(t *testing.T, kinds []fakepay.Kind, test func(r *rig), settings ...string) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(newRig(t, kind, settings))
		})
	}
}

func startFake(t *testing.T, kind fakepay.Kind) *fakepay.Fake {
	fake := fakepay.Start(kind)
	t.Cleanup(fake.Stop)
	return fake
}

func newRig(t *testing.T, kind fakepay.Kind, settings []string, options ...harness.Option) *rig {
	r := &rig{T: t, fake: startFake(t, kind)}
	r.config = harness.NewFile(t, "lapse.yaml", "providers:\n  pay: "+r.fake.Config(settings...))
	r.server = harness.Start(t, append(options, harness.WithConfig(r.config))...)
	r.Client = r.server.API
	return r
}

func (r *rig) crash() {
	r.server.Kill()
	r.server.Start()
	r.Client = r.server.API
}

func tradeOf(reference string) harness.Trade {
	return harness.Trade{Provider: "pay", Reference: reference, ExpiresAt: time.Now().Add(time.Hour)}
}

// order creates one with an open trade and an hour to pay, and returns the trade's reference.
func (r *rig) order(id string) string {
	r.Helper()
	reference := r.fake.Open(price, "CNY")
	r.Create(harness.NewOrder{ID: id, Amount: price, Currency: "CNY", Timeout: "1h", Trades: []harness.Trade{tradeOf(reference)}}).Must(r)
	return reference
}

func (r *rig) timeUp(id string) {
	r.Helper()
	r.MoveDeadline(id, time.Millisecond).Must(r)
}

func (r *rig) set(reference string, state fakepay.State) {
	r.fake.Change(reference, func(t *fakepay.Trade) { t.State = state })
}

// post sends a notice that must be taken, in the form that its provider expects.
func (r *rig) post(notice fakepay.Notice) {
	r.Helper()
	status, answer := r.Notify("pay", notice)
	if status != http.StatusOK || r.fake.Kind == fakepay.Alipay && answer != "success" {
		r.Fatalf("the notice got %d %s", status, answer)
	}
}

func (r *rig) payAndNotify(reference string) {
	r.Helper()
	if !r.fake.Pay(reference) {
		r.Fatalf("the trade is %s", r.fake.Trade(reference).State)
	}
	r.post(r.fake.Notice(reference, fakepay.Genuine))
}

// duplicate makes an order that two trades have paid. It returns the second trade's reference and payment.
func (r *rig) duplicate(id string) (reference, paymentID string) {
	r.Helper()
	first, second := r.order(id), r.fake.Open(price, "CNY")
	r.AddTrade(id, tradeOf(second)).Must(r)
	r.fake.Pay(second)
	r.payAndNotify(first)
	paymentID = r.fake.Trade(second).PaymentID
	r.awaitPayment(paymentID, "to be found", func(harness.Payment) bool { return true })
	return second, paymentID
}

func (r *rig) awaitPayment(id, what string, cond func(harness.Payment) bool) (payment harness.Payment) {
	r.Helper()
	testenv.Eventually(r, "payment "+id+" "+what, func() bool {
		for _, payment = range r.Payments() {
			if payment.PaymentID == id {
				return cond(payment)
			}
		}
		return false
	})
	return payment
}

func (r *rig) awaitRefund(paymentID, status string) harness.Payment {
	r.Helper()
	return r.awaitPayment(paymentID, "to have a refund that is "+status, func(p harness.Payment) bool { return p.Refund.Status == status })
}

func (r *rig) awaitTrade(id string, index int, status string) {
	r.Helper()
	testenv.Eventually(r, "the trade of "+id+" to be "+status, func() bool { return r.Trades(id)[index].Status == status })
}

func (r *rig) refundByHand(reference string) {
	r.fake.RefundByHand(reference, r.fake.Trade(reference).Amount)
}

// fields is the body of a call that the harness has no method for.
type fields map[string]any

func (r *rig) send(method, path string, body fields) harness.Reply[struct{}] {
	return harness.Call[struct{}](r.Context(), r.Client, method, "/v1/orders/"+path, body)
}

// view is what the order's buyer sees.
func (r *rig) view(id string) harness.Countdown {
	r.Helper()
	return r.Countdown(r.Get(id).Must(r).CheckoutToken).Must(r)
}

func (r *rig) awaitHold(id, reason string) {
	r.Helper()
	r.AwaitOrder(id, "held with "+reason, func(o harness.Order) bool { return o.Held.Reason == reason })
}

// staysOpen lets an order's time run out, and fails unless it is then still held for this reason.
func (r *rig) staysOpen(id, reason string) {
	r.Helper()
	r.timeUp(id)
	r.AwaitSweepPast(r.Get(id).Must(r).ClosesAt)
	r.awaitHold(id, reason)
}

// late makes a cancelled order whose trade was paid.
func (r *rig) late(id string) (reference, paymentID string) {
	r.Helper()
	reference = r.order(id)
	r.fake.Pay(reference)
	r.Cancel(id).Must(r)
	return reference, r.awaitPayment(r.fake.Trade(reference).PaymentID, "to be found", func(harness.Payment) bool { return true }).PaymentID
}

// refundedOnce is judged from the provider's side.
func (r *rig) refundedOnce(reference string) {
	r.Helper()
	if t := r.fake.Trade(reference); t.Refunded() != t.Amount {
		r.Errorf("of %d paid, the provider has refunded %+v", t.Amount, t.Refunds)
	}
}

// storyIs compares the types of an order's events, other than its creation and its deadlines. It also leaves out the
// refunds that Lapse did not make, as some providers name those only on a second look.
func (r *rig) storyIs(id, want string) {
	r.Helper()
	var types []string
	for _, event := range r.Audit()[id].Events[1:] {
		if isHeardOf := event.Type == "refund.succeeded" && event.Data.Refund.Source != "lapse"; event.Type != "order.deadline_changed" && !isHeardOf {
			types = append(types, event.Type)
		}
	}
	if got := strings.Join(types, " "); got != want {
		r.Errorf("%s has the events %q, want %q", id, got, want)
	}
}

func (r *rig) expect(what string, holds bool, got ...any) {
	r.Helper()
	if !holds {
		r.Errorf("want %s; got %+v", what, got)
	}
}
