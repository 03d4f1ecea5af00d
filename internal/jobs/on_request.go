package jobs

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"lapse/internal/order"
)

// callerWait is how long a buyer's cancel or a sync waits for a free call.
const callerWait = 3 * time.Second

// CancelForBuyer cancels an order once its trades are closed, and the shop has confirmed that it is
// unpaid. Clicks that overlap share one call and its result.
func (w *Worker) CancelForBuyer(ctx context.Context, id string) (order.Order, error) {
	found, err := w.Store.Order(ctx, id)
	if err != nil {
		return order.Order{}, err
	}
	cancelled, err, _ := w.buyers.Do(id, func() (any, error) {
		// The buyer may hang up, but a "paid" from the shop must still be stored.
		decision, err := w.cancel(context.WithoutCancel(ctx), &found)
		return decision.Order, err
	})
	return cancelled.(order.Order), err
}

func (w *Worker) cancel(ctx context.Context, o *order.Order) (order.Decision, error) {
	if o.CountsDown() {
		// The error is not needed: the rules refuse the cancel if any trade is still open.
		_ = w.forEachOpenTrade(ctx, o.ID, func(trade order.Trade) error {
			return w.callProvider(ctx, order.BeginCall{ID: o.ID, Trade: trade.TradeKey}, order.FromBuyerCancel).Err
		})
	}
	if o.Status != order.Paid && w.Orders.Settings.NeedsPaymentCheck(o) {
		waiting, cancel := context.WithTimeout(ctx, callerWait)
		defer cancel()
		if w.calls.Acquire(waiting, 1) != nil {
			return order.Decision{}, order.MayBePaid()
		}
		defer w.calls.Release(1)
	}
	begun, err := w.Orders.Do(ctx, order.BeginCheck{ID: o.ID, Trigger: order.TriggerBuyerCancel})
	if err != nil || !begun.Ask {
		return begun, err
	}
	answer := w.ask(ctx, []*order.Order{&begun.Order}, order.TriggerBuyerCancel)[0]
	return w.Orders.Do(ctx, order.FinishCheck{Asked: begun.Order, Trigger: order.TriggerBuyerCancel, Answer: answer})
}

// Sync asks the providers about an order's open trades now, and closes none.
func (w *Worker) Sync(ctx context.Context, id string) (order.Order, error) {
	// The caller may hang up, but a payment that is found must still be stored.
	ctx = context.WithoutCancel(ctx)
	unsure := w.forEachOpenTrade(ctx, id, func(trade order.Trade) error {
		calls, cancel := context.WithTimeout(ctx, order.ProviderTimeout)
		defer cancel()
		report := w.Gateways[trade.Provider].Query(calls, trade.Reference)
		_, err := w.Orders.Do(ctx, order.ReportTrade{ID: id, Trade: trade.TradeKey, Report: report, Source: order.FromSync})
		if err == nil && report.State == order.StateUnclear {
			return order.MayBePaid()
		}
		return err
	})
	found, err := w.Store.Order(ctx, id)
	if err == nil && found.Status != order.Paid {
		err = unsure
	}
	return found, err
}

// SyncForBuyer is [Worker.Sync], at most once in [order.BuyerSyncGap] for an order.
func (w *Worker) SyncForBuyer(ctx context.Context, id string) (order.Order, error) {
	if begun, err := w.Orders.Do(ctx, order.BeginSync{ID: id}); err != nil || !begun.HasOpenTrades() {
		return begun.Order, err
	}
	return w.Sync(ctx, id)
}

// forEachOpenTrade runs call on an order's open trades at once. Callers who wait for an answer share half
// of a provider's rate limit. Beyond that they are refused, so that they cannot starve the due calls.
func (w *Worker) forEachOpenTrade(ctx context.Context, id string, call func(order.Trade) error) error {
	trades, err := w.Store.Trades(ctx, id)
	if err != nil {
		return err
	}
	var calls errgroup.Group
	for _, trade := range trades {
		if trade.Status != order.TradeOpen {
			continue
		}
		calls.Go(func() error {
			waiting, cancel := context.WithTimeout(ctx, callerWait)
			defer cancel()
			callers := w.waitingCallers[trade.Provider]
			if callers == nil || callers.Acquire(waiting, 1) != nil {
				return order.MayBePaid()
			}
			defer callers.Release(1)
			return call(trade)
		})
	}
	return calls.Wait()
}
