package order

import (
	"cmp"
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

// Call is the work that a lease on a trade was taken for. A trade that is [TradeOpening] is opened again, to learn its reference.
type Call struct {
	Trade Trade
	// At is when the lease began.
	At Time
	// The provider is to be asked about the trade, and then perhaps to close it. With Capture, it is to capture instead.
	Capture bool
	// Refund is set if the call is only to make that refund, or to look for it. Charged is then the amount of its payment.
	Refund  *Refund
	Charged int64
	// ForBuyerCancel is [ReportTrade.ForBuyerCancel].
	ForBuyerCancel bool

	order Order
	// closes is false if the trade is to stay payable. Only if releases is true too does that go for an authorisation or a transfer.
	closes, releases bool
	// reported is the ids of the shop's payments that count towards the order.
	reported IDSet
}

// ExpectsToClose reports whether the trade is to be closed, and nothing hints at a payment. Asking first would then mostly be wasted.
func (c *Call) ExpectsToClose() bool {
	return c.closes && c.Trade.Status == TradeOpen && c.Trade.AskAt == 0 && c.Trade.Tries <= 1 && c.reported == ""
}

// ShouldClose reports whether a trade that stands like this is to be closed.
func (c *Call) ShouldClose(report TradeReport) bool {
	switch charge := report.Charge; report.State {
	case StatePayable, StateVoucher:
		return c.closes || c.Trade.Closing == ClosingRepriced && !c.order.wouldTake(charge)
	case StateTransfer:
		return c.releases
	case StateAuthorised:
		// A shop may report the authorisation as the payment, and capture it when it ships.
		return c.releases && !slices.ContainsFunc([]string{c.Trade.Reference, charge.PaymentID, string(charge.Alias)}, c.reported.has)
	}
	return false
}

// BeginCall takes the lease on one trade that needs a call, and sets [Decision.Call].
type BeginCall struct {
	ID string
	// Topic asks for a trade that is due in it. Without one, the call is for the buyer's cancel, and is about Trade.
	Topic Topic
	Trade TradeKey
}

func (c BeginCall) orderID() string { return c.ID }

func (c BeginCall) apply(d *Decision) *Refusal {
	o, now, byBuyer := &d.Order, d.env.Now, c.Topic == ""
	t := d.firstTrade(func(t Trade) bool {
		if byBuyer {
			return t.TradeKey == c.Trade && t.Live() && !t.Captures && t.LeaseUntil <= now && o.Status == Pending && d.refuseBuyerCancel() == nil
		}
		return t.Topic() == c.Topic && t.DueAt != 0 && t.DueAt <= now
	})
	switch {
	case t == nil:
		return nil
	case byBuyer:
	case d.env.Paused && t.Lane == LaneDue:
		return paused()
	case t.Lane == LaneRefund:
		d.Call = d.leaseRefund(t)
		return nil
	case t.Status == TradeOpening && (t.Opening == Opening{} || now.Sub(t.CreatedAt) > maxAttemptAge): // A repeat would open another.
		t.dropAttempt()
		return nil
	default:
		t.Tries, t.RetryAt = t.Tries+1, 0
	}
	d.Call = d.lease(t, byBuyer)
	return nil
}

// lease starts a call about a trade, and works out what that is to do.
func (d *Decision) lease(t *Trade, forBuyerCancel bool) *Call {
	o, now := &d.Order, d.env.Now
	captures := t.Capturing && d.mayCapture(t)
	if t.extendLease(now); t.Capturing && !captures {
		t.Closing = cmp.Or(t.Closing, ClosingAbandoned)
	}
	// A pause keeps trades payable. Those in the other lanes are still asked about.
	timeIsUp := o.CountsDown() && o.ClosesAt <= now && !d.env.Paused && !t.Captures
	sparesPayment := !t.Captures && (t.Closing == ClosingRepriced || t.Closing == ClosingReplaced)
	isUnwanted := o.Status != Pending || t.Closing != "" && !sparesPayment
	mayBeSpared := t.Closing == ClosingRepriced && t.Method == "" // Only its provider knows what it asks for.
	call := &Call{
		Trade: *t, At: now, Capture: captures, ForBuyerCancel: forBuyerCancel, order: *o,
		closes:   isUnwanted || timeIsUp || forBuyerCancel || t.Closing != "" && !mayBeSpared,
		releases: isUnwanted || timeIsUp && d.maxHoldEnd(t) <= now,
	}
	for _, p := range d.Payments {
		if p.Trade == "" && p.Counts() {
			call.reported = call.reported.with(p.PaymentID)
		}
	}
	return call
}

// extendLease never gives the same end twice, as a lease is known by its end.
func (t *Trade) extendLease(now Time) { t.LeaseUntil = max(now.Add(tradeLeaseLength), t.LeaseUntil+1) }

// BeginSync refuses a buyer who asks too often. The shop's own sync needs no such step.
type BeginSync struct{ ID string }

func (c BeginSync) orderID() string { return c.ID }

func (c BeginSync) apply(d *Decision) *Refusal {
	if slices.ContainsFunc(d.Trades, func(t Trade) bool { return t.Live() && d.env.Now < t.SyncedAt.Add(BuyerSyncGap) }) {
		return SyncedJustNow()
	}
	for i := range d.Trades {
		if t := &d.Trades[i]; t.Live() {
			t.SyncedAt = d.env.Now
		}
	}
	return nil
}

// SyncedJustNow refuses a buyer's sync for now.
func SyncedJustNow() *Refusal {
	return &Refusal{Code: CodeTooManyRequests, Message: "The payment was looked up a moment ago. Try again shortly."}
}

// askingCommand makes money count that came some time ago, and may have been returned since with no notice.
// It first sets [Decision.AskFirst], and goes ahead only when it comes again as afterAsking made it.
type askingCommand interface{ afterAsking() Command }

// AfterAsking is the command to run once the providers in its [Decision.AskFirst] have answered.
func AfterAsking(command Command) Command { return command.(askingCommand).afterAsking() }

// askFirst refuses until the providers of these payments have been asked. It is nil if they came through no trade.
func (d *Decision) askFirst(payments ...Payment) *Refusal {
	for _, t := range d.Trades {
		if t.Status != TradeClosed && slices.ContainsFunc(payments, func(p Payment) bool { return p.isOf(&t) }) {
			d.AskFirst = append(d.AskFirst, t)
		}
	}
	if len(d.AskFirst) == 0 {
		return nil
	}
	return ProviderUnsure("it was not asked")
}

// ProviderUnsure refuses for now to count money that its provider has not vouched for.
func ProviderUnsure(cause string) *Refusal {
	return &Refusal{Code: CodeMayBePaid, Message: "The payment's provider has not confirmed that the money is still there: " + cause + ". Nothing was changed."}
}
