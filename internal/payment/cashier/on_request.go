package cashier

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"lapse/internal/order"
	"lapse/internal/payment"
)

// callerWait is how long a buyer's cancel or a sync waits for a free call.
const callerWait = 3 * time.Second

// CancelForBuyer cancels an order once its trades are closed, and the shop has confirmed that it is
// unpaid. Clicks that overlap share one call and its result.
func (c *Cashier) CancelForBuyer(ctx context.Context, id string) (order.Order, error) {
	found, err := c.Store.Order(ctx, id)
	if err != nil {
		return order.Order{}, err
	}
	cancelled, err, _ := c.buyers.Do(id, func() (any, error) {
		// The buyer may hang up, but a "paid" from the shop must still be stored.
		decision, err := c.cancel(context.WithoutCancel(ctx), &found)
		return decision.Order, err
	})
	return cancelled.(order.Order), err
}

func (c *Cashier) cancel(ctx context.Context, o *order.Order) (order.Decision, error) {
	if o.CountsDown() {
		// The error is not needed: the rules refuse the cancel if any trade may still bring money.
		_ = c.forTradesOf(ctx, o.ID, order.Trade.MayBringMoney, payment.ForCancel, func(ctx context.Context, trade order.Trade) error {
			return c.Run(ctx, order.BeginCall{ID: o.ID, Trade: trade.TradeKey}).Err
		})
	}
	if o.Status != order.Paid && c.Orders.Settings.NeedsPaymentCheck(o) {
		waiting, cancel := context.WithTimeout(ctx, callerWait)
		defer cancel()
		done, busy := c.AwaitCheck(waiting)
		if busy != nil {
			return order.Decision{}, order.MayBePaid()
		}
		defer done()
	}
	begun, err := c.Orders.Do(ctx, order.BeginCheck{ID: o.ID, Trigger: order.TriggerBuyerCancel})
	if err != nil || !begun.Ask {
		return begun, err
	}
	answer := c.AskShop(ctx, []*order.Order{&begun.Order}, order.TriggerBuyerCancel)[0]
	return c.Orders.Do(ctx, order.FinishCheck{Asked: begun.Order, Trigger: order.TriggerBuyerCancel, Answer: answer})
}

// Sync asks the providers about an order's trades now, and closes none.
func (c *Cashier) Sync(ctx context.Context, id string) (order.Order, error) {
	c.LookForRefunds(ctx, id)
	return c.lookForPayments(ctx, id)
}

// LookForRefunds finds those whose notice was lost, or that a restored database has forgotten.
// A provider that is down or slow must not stop the caller, so this reports no error.
func (c *Cashier) LookForRefunds(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(ctx, callerWait)
	defer cancel()
	isPaid := func(t order.Trade) bool { return t.Status == order.TradePaid }
	_ = c.forTradesOf(ctx, id, isPaid, payment.ForSync, func(ctx context.Context, trade order.Trade) error {
		_, err := c.query(ctx, trade)
		return err
	})
}

func (c *Cashier) lookForPayments(ctx context.Context, id string) (order.Order, error) {
	// The caller may hang up, but a payment that is found must still be stored.
	ctx = context.WithoutCancel(ctx)
	unsure := c.forTradesOf(ctx, id, order.Trade.Live, payment.ForSync, func(ctx context.Context, trade order.Trade) error {
		report, err := c.query(ctx, trade)
		if err == nil && report.State.SaysNothing() {
			return order.MayBePaid()
		}
		return err
	})
	found, err := c.Store.Order(ctx, id)
	if err == nil && found.Status != order.Paid {
		err = unsure
	}
	return found, err
}

// SyncForBuyer asks about the live trades, at most once in [order.BuyerSyncGap] for an order.
func (c *Cashier) SyncForBuyer(ctx context.Context, id string) (order.Order, error) {
	if begun, err := c.Orders.Do(ctx, order.BeginSync{ID: id}); err != nil || !begun.HasLiveTrades() {
		return begun.Order, err
	}
	return c.lookForPayments(ctx, id)
}

// AskProviders is [engine.Config.AskProviders].
func (c *Cashier) AskProviders(ctx context.Context, trades []order.Trade) error {
	err := c.forEachTrade(context.WithoutCancel(ctx), trades, payment.ForAccept, func(ctx context.Context, trade order.Trade) error {
		report, err := c.query(ctx, trade)
		if isClear := report.State == order.StatePaid || report.State == order.StateClosed; err == nil && !isClear {
			return order.ProviderUnsure(report.Said)
		}
		return err
	})
	if errors.Is(err, errNoPlace) {
		return order.ProviderUnsure("it is busy, or is no longer configured")
	}
	return err
}

// query asks about a trade, stores the answer, and captures an approval.
func (c *Cashier) query(ctx context.Context, trade order.Trade) (order.TradeReport, error) {
	calls, cancel := context.WithTimeout(ctx, order.ProviderTimeout)
	defer cancel()
	answer := order.ReportTrade{ID: trade.OrderID, Trade: trade.TradeKey, AskedAt: max(c.Store.Now(), trade.LastAnswerAt)}
	answer.Report = c.Gateways[trade.Provider].Query(calls, trade)
	result := c.Run(ctx, answer)
	if result.Refusal != nil {
		return answer.Report, result.Refusal
	}
	return answer.Report, result.Err
}

// errNoPlace turns away a caller whose provider cannot be called soon.
var errNoPlace = order.MayBePaid()

func (c *Cashier) forTradesOf(ctx context.Context, id string, which func(order.Trade) bool, share payment.Share, call func(context.Context, order.Trade) error) error {
	trades, err := c.Store.Trades(ctx, id)
	if err != nil {
		return err
	}
	return c.forEachTrade(ctx, slices.DeleteFunc(trades, func(t order.Trade) bool { return !which(t) }), share, call)
}

// forEachTrade runs call on all the trades at once, each within a share of its provider's rate limit.
func (c *Cashier) forEachTrade(ctx context.Context, trades []order.Trade, share payment.Share, call func(context.Context, order.Trade) error) error {
	var calls errgroup.Group
	for _, trade := range trades {
		calls.Go(func() error {
			g := c.Gateways[trade.Provider]
			if g == nil {
				return errNoPlace
			}
			waiting, cancel := context.WithTimeout(ctx, callerWait)
			defer cancel()
			place, err := g.AwaitPlace(waiting, share)
			if err != nil {
				return errNoPlace
			}
			defer place.Leave()
			return call(place.In(ctx), trade)
		})
	}
	return calls.Wait()
}
