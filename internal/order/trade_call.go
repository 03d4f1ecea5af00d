package order

import (
	"slices"
	"time"
)

const (
	// ProviderTimeout is how long all the calls about one trade may take together.
	ProviderTimeout = 12 * time.Second
	// tradeLeaseLength outlasts those calls and the commit of their answer.
	tradeLeaseLength = ProviderTimeout + 3*time.Second
	// BuyerSyncGap is the least time between two syncs by one order's buyer.
	BuyerSyncGap = 3 * time.Second
)

// TradeState is how a trade stands at its provider.
type TradeState string

const (
	StatePayable TradeState = "payable"
	// StateWaiting is a payment under way, whose outcome is not yet known.
	StateWaiting TradeState = "waiting"
	StatePaid    TradeState = "paid"
	// StateRefunded is paid, and then refunded in whole or in part.
	StateRefunded TradeState = "refunded"
	StateClosed   TradeState = "closed"
	// StateMissing is a trade that the provider does not know yet, but that the buyer may still start.
	StateMissing TradeState = "missing"
	// StateUnclear stands for any other answer, and for none.
	StateUnclear TradeState = "unclear"
)

// TradeReport is what a provider says of a trade.
type TradeReport struct {
	State TradeState
	// Payment goes with StatePaid and StateRefunded.
	Payment Pay
	// Said is the provider's own word for the state, or what went wrong.
	Said string
}

// BeginCall takes the lease on one trade that needs a call, and sets [Decision.Ask] and [Decision.Trade].
// If the call is about a refund, it sets [Decision.Payment] too.
type BeginCall struct {
	ID string
	// Topic asks for a trade that is due in it. Without one, the call is for the buyer's cancel, and is about Trade.
	Topic Topic
	Trade TradeKey
}

func (c BeginCall) orderID() string { return c.ID }

func (c BeginCall) apply(d *Decision) *Refusal {
	i := slices.IndexFunc(d.Trades, func(t Trade) bool {
		if c.Topic == "" {
			return t.TradeKey == c.Trade && t.Status == TradeOpen && t.LeaseUntil <= d.env.Now && d.Order.CountsDown()
		}
		return t.Topic() == c.Topic && t.DueAt != 0 && t.DueAt <= d.env.Now
	})
	if i < 0 {
		return nil
	}
	t := &d.Trades[i]
	if c.Topic != "" {
		// A pause keeps trades payable. Those that are being retried are still looked at, as they share a lane with other work.
		if d.MayNotClose = d.env.Paused && d.Order.CountsDown(); d.MayNotClose && t.Lane == LaneDue {
			return paused()
		}
		t.Tries, t.RetryAt = t.Tries+1, 0
	}
	d.Ask, d.Trade, t.LeaseUntil = true, t, d.env.Now.Add(tradeLeaseLength)
	if t.Refunding {
		d.Payment = &d.Payments[d.findPayment(string(t.PaymentID))]
	}
	return nil
}

// ReportSource is how Lapse came to hear from a provider.
type ReportSource uint8

const (
	FromNotice ReportSource = iota
	FromSync
	FromBuyerCancel
	FromDueCall
)

// ReportTrade acts on what a provider says. Paid and closed are final there, so they count whenever they
// arrive, and paid outranks closed. Any other answer only moves the next call.
type ReportTrade struct {
	ID     string
	Trade  TradeKey
	Report TradeReport
	Source ReportSource
	// Lease is the end of the one that [BeginCall] gave, if any.
	Lease Time
}

func (c ReportTrade) orderID() string { return c.ID }

func (c ReportTrade) paymentID() string { return c.Report.Payment.PaymentID }

func (c ReportTrade) apply(d *Decision) *Refusal {
	t, state := d.findTrade(c.Trade), c.Report.State
	if t == nil {
		return NotFound()
	}
	switch isMoney := state == StatePaid || state == StateRefunded; {
	case t.Status == TradePaid && state == StateRefunded:
		d.refundedElsewhere(d.Payments[d.findPayment(string(t.PaymentID))])
	case t.Status == TradePaid, t.Status == TradeClosed && !isMoney:
		return nil
	case isMoney:
		d.tradePaid(t, c)
	case state == StateClosed, state == StateMissing && d.goneAt(t) <= d.env.Now:
		t.Status, t.Unseen, t.LeaseUntil, t.Tries = TradeClosed, state == StateMissing, 0, 0
		d.emit(TradeWasClosed, ByProvider(t.Provider), Detail{Trade: &t.TradeKey})
	case c.Lease == 0 || c.Lease != t.LeaseUntil:
	case c.Source == FromBuyerCancel:
		t.LeaseUntil = d.env.Now.Add(firstBackoff) // so that a buyer cannot flood the provider
	default:
		d.retryTrade(t, c.Report)
	}
	t.LastAnswer, t.LastAnswerAt = Text(c.Report.Said), d.env.Now

	// The order closes at once if this was all that it waited for. A buyer's cancel has its own last step.
	if d.followTrades(); c.Source != FromBuyerCancel && !d.env.Paused {
		return Expire{}.apply(d)
	}
	return nil
}

func (d *Decision) tradePaid(t *Trade, c ReportTrade) {
	pay, detail := c.Report.Payment, Detail{Trade: &t.TradeKey}
	pay.Provider, pay.Actor, pay.PaidAt = t.Provider, ByProvider(t.Provider), min(pay.PaidAt, d.env.Now)
	pay.trade, pay.refunded = t.Reference, c.Report.State == StateRefunded
	if c.Source != FromNotice {
		detail.Check = VerdictPaid
	}
	// If the shop has reported this money under the trade's reference, it is not a second payment.
	underReference := d.findPayment(t.Reference)
	if underReference >= 0 && t.mayBeAt(d.Payments[underReference].Provider) && d.findPayment(pay.PaymentID) < 0 {
		pay.PaymentID = t.Reference
	}
	t.Status, t.Unseen, t.PaymentID, t.LeaseUntil, t.Tries = TradePaid, false, Text(pay.PaymentID), 0, 0
	_ = d.pay(pay, detail) // One that does not count is flagged.

	payment := *d.Payment
	if payment.Trade == "" {
		payment.Provider, payment.Trade = t.Provider, Text(t.Reference)
		d.putPayment(payment)
	}
	// A payment under the trade's reference that names another provider may still be this money,
	// if the shop calls the provider something else. A person must then decide on the refund.
	if underReference < 0 || pay.PaymentID == t.Reference {
		d.refundIfAutomatic(payment)
	}
}

// mayBeAt reports whether a payment that names this provider, or none, may have come through the trade.
func (t *Trade) mayBeAt(provider Provider) bool { return provider == "" || provider == t.Provider }

// retryTrade backs off, and holds an order whose time is up.
func (d *Decision) retryTrade(t *Trade, report TradeReport) {
	o, limit := &d.Order, maxBackgroundBackoff
	if o.CountsDown() {
		limit = maxBackoff
	}
	t.LeaseUntil, t.RetryAt = 0, d.env.Now.Add(backoff(t.Tries-1, limit))
	if report.State == StateMissing { // Asking sooner would change nothing, as a payment sends its own notice.
		t.RetryAt = min(d.goneAt(t), d.env.Now.Add(maxBackoff))
	}
	if !o.Overdue(d.env.Now) && !o.Held.Active() {
		return
	}
	reason := HeldOnTrade
	if report.State == StateUnclear {
		reason = HeldOnProvider
	}
	d.holdUntil(t.RetryAt, reason, Detail{Trade: &t.TradeKey, Note: report.Said})
}

// BeginSync refuses a buyer who asks too often. The shop's own sync needs no such step.
type BeginSync struct{ ID string }

func (c BeginSync) orderID() string { return c.ID }

func (c BeginSync) apply(d *Decision) *Refusal {
	if slices.ContainsFunc(d.Trades, func(t Trade) bool { return t.Status == TradeOpen && d.env.Now < t.SyncedAt.Add(BuyerSyncGap) }) {
		return SyncedJustNow()
	}
	for i := range d.Trades {
		if t := &d.Trades[i]; t.Status == TradeOpen {
			t.SyncedAt = d.env.Now
		}
	}
	return nil
}

// SyncedJustNow refuses a buyer's sync for now.
func SyncedJustNow() *Refusal {
	return &Refusal{Code: CodeTooManyRequests, Message: "The payment was looked up a moment ago. Try again shortly."}
}
