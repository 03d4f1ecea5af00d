// Package fakepay is stateful stand-ins for Stripe, PayPal, WeChat Pay and Alipay, on loopback. They are written with the
// standard library alone, so that they share no signing code and no models with the SDKs under test.
//
// Unlike the real providers, they do not cap refunds at what was paid. A second refund thus shows.
package fakepay

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// Kind is a provider, and for Stripe the object that a trade is.
type Kind string

const (
	StripeSession Kind = "stripe-session"
	StripeIntent  Kind = "stripe-intent"
	WeChat        Kind = "wechat"
	Alipay        Kind = "alipay"
	PayPal        Kind = "paypal"
)

// Kinds lists those whose trades a shop can open and register.
var Kinds = []Kind{StripeSession, StripeIntent, WeChat, Alipay}

// IsStripe is true for both of its kinds.
func (k Kind) IsStripe() bool { return strings.HasPrefix(string(k), "stripe") }

// State is how a trade stands.
type State string

const (
	Open State = "open"
	// Paying is a delayed payment that is under way, and Failed one that did not arrive.
	Paying State = "paying"
	Failed State = "failed"
	// Voucher is Stripe's alone: the buyer has a voucher that nobody can cancel.
	Voucher State = "voucher"
	// Transfer is Stripe's too: the buyer has the details for a bank transfer. Only an intent that the shop has made can be cancelled then.
	Transfer State = "transfer"
	// Authorised is funds that Stripe blocks until they are captured, or an order that PayPal's buyer has approved.
	Authorised State = "authorised"
	Paid       State = "paid"
	Closed     State = "closed"
)

// RefundState is how a refund stands.
type RefundState string

const (
	RefundPending   RefundState = "pending"
	RefundSucceeded RefundState = "succeeded"
	RefundFailed    RefundState = "failed"
	// RefundAbnormal is WeChat Pay's alone: the money has left the merchant, and has not reached the buyer.
	RefundAbnormal RefundState = "abnormal"
)

// Trade is the provider's own record. Its amounts are in the provider's units.
type Trade struct {
	Reference, PaymentID string
	State                State
	Amount               int64
	Currency             string
	PaidAt, ClosedAt     time.Time
	Refunds              []Refund

	// These are from the merchant's call that opened it, if there was one.
	Method, Description, ReturnURL, NotifyURL string
	Deadline                                  time.Time
	// Manual is true if the buyer only approves, and the merchant has to capture.
	Manual bool
	// request is that call's body.
	request string

	// Disputed is Stripe's and PayPal's.
	Disputed bool

	// The rest is Stripe's alone.

	// Adjustment is the part of a session's Amount that is discounts, tax and shipping.
	Adjustment int64
	// Uncaptured is the part of Amount that a capture has left out.
	Uncaptured int64
	// Basil is true if it was captured under the API version 2025-03-31 or later, which its events then have.
	Basil bool
	// Released is true of a closed trade that was authorised.
	Released bool
	// ClientReference is a session's, and OrderID is in the metadata of the session and the intent.
	ClientReference, OrderID string
	// RecoveredFrom is the expired session that this one is a copy of.
	RecoveredFrom string
	// Setup is true of a session that only saves a card.
	Setup bool
}

// ChargeID is Stripe's third id for a payment.
func (t Trade) ChargeID() string { return "ch" + strings.TrimPrefix(t.PaymentID, "pi") }

// Refund is one that the provider has taken on.
type Refund struct {
	Key    string // the merchant's id for it
	Amount int64
	State  RefundState
}

// Refunded is the money that has left, or is leaving.
func (t Trade) Refunded() (sum int64) {
	for _, refund := range t.Refunds {
		if refund.State != RefundFailed {
			sum += refund.Amount
		}
	}
	return sum
}

// Op is a kind of call.
type Op string

const (
	OpenTrade Op = "open"
	Capture   Op = "capture"
	// Visit is the buyer's browser, and Authenticate is PayPal's call for a token.
	Visit        Op = "visit"
	Authenticate Op = "authenticate"
	Query        Op = "query"
	Close        Op = "close"
	MakeRefund   Op = "refund"
	FindRefund   Op = "find refund"
	FindDispute  Op = "find dispute"
)

// Call is one authentic request. Trade is its trade's reference, if the provider knows that.
type Call struct {
	Op    Op
	Trade string
	At    time.Time
	// Request and Body are as they came.
	Request *http.Request
	Body    []byte
}

// Fault is what goes wrong with a call.
type Fault string

const (
	None Fault = ""
	// Down and Limited are the provider's own errors, and change nothing.
	Down    Fault = "down"
	Limited Fault = "limited"
	// Refused turns down a new trade, a capture, a refund or a close.
	Refused Fault = "refused"
	// RefusedForGood turns down a capture at PayPal for a reason that no other funding can mend.
	RefusedForGood Fault = "refused for good"
	// LostReply does the work, and then hangs up.
	LostReply Fault = "lost reply"
	// Slow leaves a new refund, or a capture at PayPal, pending.
	Slow Fault = "slow"
	// Denied rejects the credentials.
	Denied Fault = "denied"
	// ErrorPage and EmptyObject are a proxy's answers, with the status 503.
	ErrorPage   Fault = "error page"
	EmptyObject Fault = "empty object"
	// SignatureProbe is WeChat Pay's: a true answer, with a signature that is wrong on purpose.
	SignatureProbe Fault = "signature probe"
)

// Notice is a webhook, ready to post.
type Notice struct {
	Header http.Header
	Body   []byte
}

// Flaw is what is wrong with a notice.
type Flaw int

const (
	Genuine Flaw = iota
	// Forged is signed with a stranger's key.
	Forged
	// Foreign is signed by the provider, for another merchant.
	Foreign
	// Probe is [SignatureProbe] in a notice.
	Probe
)

// protocol is all that differs between the providers.
type protocol interface {
	// read checks a request's credentials, and says what it asks for.
	read(r *http.Request, body []byte) (call Call, authentic bool)
	// answer does the work. The trade is nil if there is none. For a call that opens one, it has only its ids, and exists once it has a state.
	answer(w http.ResponseWriter, call Call, t *Trade, fault Fault)
	notice(t Trade, aboutRefund bool, flaw Flaw) Notice
	// settings is the provider's own fields in Lapse's configuration file.
	settings() string
}

// Fake is one merchant's account. It is safe for concurrent use.
type Fake struct {
	Kind Kind
	URL  string

	protocol protocol
	server   *httptest.Server
	mu       sync.Mutex
	trades   map[string]*Trade // by reference, payment id and refund key
	calls    []Call
	running  map[string]bool // the idempotency keys of the calls under way
	script   func(Call) Fault
}

// Start serves until [Fake.Stop].
func Start(kind Kind) *Fake {
	f := &Fake{Kind: kind, trades: map[string]*Trade{}, running: map[string]bool{}}
	switch kind {
	case WeChat:
		f.protocol = wechat{WeChatPublicKeyID}
	case Alipay:
		f.protocol = alipay{}
	case PayPal:
		f.protocol = &paypal{token: rand.Text(), replies: map[string]*httptest.ResponseRecorder{}}
	default:
		f.protocol = &stripe{replies: map[string]*httptest.ResponseRecorder{}}
	}
	f.Always(None)
	f.server = httptest.NewServer(http.HandlerFunc(f.serve))
	f.URL = f.server.URL
	return f
}

// UseCertificates moves WeChat Pay to its platform certificates, and Alipay to its certificate mode. No call may be under way.
func (f *Fake) UseCertificates() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.protocol = map[Kind]protocol{WeChat: wechat{fmt.Sprintf("%X", PlatformSerial)}, Alipay: alipay{certified: true}}[f.Kind]
}

// Stop waits for the calls under way.
func (f *Fake) Stop() { f.server.Close() }

// Config is this provider's entry in Lapse's configuration file, with any more fields.
func (f *Fake) Config(more ...string) string {
	return "{" + strings.Join(append(more, fmt.Sprintf("base_url: %q", f.URL), f.protocol.settings()), ", ") + "}"
}

// Script runs before each call is dealt with. It may wait, and may change trades.
func (f *Fake) Script(script func(Call) Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.script = script
}

// Always gives every call the same fault.
func (f *Fake) Always(fault Fault) { f.Script(func(Call) Fault { return fault }) }

// NewReference is one that the provider would take, and does not know.
func (f *Fake) NewReference() string {
	return map[Kind]string{StripeSession: "cs_test_", StripeIntent: "pi_"}[f.Kind] + rand.Text()[:20]
}

// Open starts a trade, and returns its reference.
func (f *Fake) Open(amount int64, currency string) string {
	return f.OpenAs(f.NewReference(), amount, currency)
}

// OpenAs is [Fake.Open] under a reference that was handed out earlier.
func (f *Fake) OpenAs(reference string, amount int64, currency string) string {
	t := f.newTrade(reference)
	t.State, t.Amount, t.Currency = Open, amount, currency
	f.mu.Lock()
	defer f.mu.Unlock()
	f.trades[t.Reference], f.trades[t.PaymentID] = t, t
	return t.Reference
}

func (f *Fake) newTrade(reference string) *Trade {
	prefix := map[Kind]string{WeChat: "4200", Alipay: "2026", PayPal: "CAP"}[f.Kind]
	return &Trade{Reference: reference, PaymentID: prefix + strings.Replace(reference, "cs_test_", "pi_", 1)}
}

// Trades returns a copy of each, in no order.
func (f *Fake) Trades() (trades []Trade) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for key, t := range f.trades {
		if key == t.Reference {
			trades = append(trades, *t)
		}
	}
	return trades
}

// Change edits a trade, and returns a copy.
func (f *Fake) Change(reference string, change func(*Trade)) Trade {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := f.trades[reference]
	change(t)
	copied := *t
	copied.Refunds = slices.Clone(t.Refunds)
	return copied
}

// Trade returns a copy.
func (f *Fake) Trade(reference string) Trade { return f.Change(reference, func(*Trade) {}) }

// Pay is the buyer paying, or the shop capturing. It reports whether the trade took the money.
func (f *Fake) Pay(reference string) (taken bool) {
	f.Change(reference, func(t *Trade) {
		if taken = slices.Contains([]State{Open, Paying, Voucher, Transfer, Authorised}, t.State); taken {
			t.State, t.PaidAt = Paid, time.Now()
		}
	})
	return taken
}

// Notice tells of a trade as it now stands.
func (f *Fake) Notice(reference string, flaw Flaw) Notice {
	return f.protocol.notice(f.Trade(reference), false, flaw)
}

// IntentNotice is the event that Stripe sends about a session's PaymentIntent, beside any about the session.
func (f *Fake) IntentNotice(reference string) Notice {
	t := f.Trade(reference)
	t.Reference = t.PaymentID
	return f.protocol.notice(t, false, Genuine)
}

const byHand = "by_hand_"

// RefundByHand is somebody's refund in the provider's dashboard. It sends no notice by itself.
func (f *Fake) RefundByHand(reference string, amount int64) {
	f.Change(reference, func(t *Trade) { t.addRefund(fmt.Sprint(byHand, len(t.Refunds)), amount, None) })
}

// RefundNotice tells of a trade's dispute if it has one, and else of its latest refund.
func (f *Fake) RefundNotice(reference string) Notice {
	return f.protocol.notice(f.Trade(reference), true, Genuine)
}

// ForgetIdempotencyKeys is what a day does at Stripe. The others keep their refund numbers for good.
func (f *Fake) ForgetIdempotencyKeys() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if s, ok := f.protocol.(*stripe); ok {
		clear(s.replies)
	}
}

// RevokeToken ends PayPal's access token before its time.
func (f *Fake) RevokeToken() {
	p := f.protocol.(*paypal)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.token = rand.Text()
}

// Forget drops a trade, as PayPal does with an order that nobody has captured for some hours.
func (f *Fake) Forget(reference string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.trades, reference)
}

// Calls returns those of these kinds so far, or all, in the order in which they arrived.
func (f *Fake) Calls(ops ...Op) []Call {
	f.mu.Lock()
	defer f.mu.Unlock()
	calls := slices.DeleteFunc(slices.Clone(f.calls), func(c Call) bool { return len(ops) > 0 && !slices.Contains(ops, c.Op) })
	// A call is recorded after its signature is checked, so a later one can overtake it.
	slices.SortStableFunc(calls, func(a, b Call) int { return a.At.Compare(b.At) })
	return calls
}

// HangUp closes every client's connection. A call that follows at once may fail.
func (f *Fake) HangUp() { f.server.CloseClientConnections() }

// Reset drops the record of the calls so far. The trades stay.
func (f *Fake) Reset() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls = nil
}

// takeRefund is idempotent by key, and returns the refund.
func (t *Trade) takeRefund(key string, amount int64, fault Fault) (refund Refund, isNew bool) {
	if known, found := t.refund(key); found {
		return known, false
	}
	return t.addRefund(key, amount, fault), true
}

func (t *Trade) addRefund(key string, amount int64, fault Fault) Refund {
	refund := Refund{key, amount, RefundSucceeded}
	if fault == Slow {
		refund.State = RefundPending
	}
	t.Refunds = append(t.Refunds, refund)
	return refund
}

func (t *Trade) refund(key string) (Refund, bool) {
	if i := slices.IndexFunc(t.Refunds, func(r Refund) bool { return r.Key == key }); i >= 0 {
		return t.Refunds[i], true
	}
	return Refund{}, false
}
