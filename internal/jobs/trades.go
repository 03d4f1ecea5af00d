package jobs

import (
	"context"

	"golang.org/x/sync/errgroup"

	"lapse/internal/delayq"
	"lapse/internal/order"
	"lapse/internal/payment"
	"lapse/internal/store"
)

// tradeEntryLease covers the calls about a trade, and the commits around them.
const tradeEntryLease = 3 * order.ProviderTimeout

// tradeTopics gives a provider workers in proportion to its rate limit. With one for each call a second, they keep up that
// rate while a call takes up to a second, and none waits long for its turn.
func (w *Worker) tradeTopics(g *payment.Gateway) (topics []delayq.Topic) {
	for _, lane := range []struct {
		order.Lane
		workers int
	}{{order.LaneDue, g.RateLimit}, {order.LaneEnded, g.RateLimit / 2}, {order.LaneRetry, g.RateLimit / 2}} {
		topic := lane.Topic(g.Name)
		topics = append(topics, delayq.Topic{
			Name: string(topic), Workers: lane.workers, LeaseLength: tradeEntryLease,
			Handle: func(ctx context.Context, source delayq.Source, ids []string) (outcome delayq.Outcome, err error) {
				result := w.callProvider(ctx, order.BeginCall{ID: ids[0], Topic: topic}, order.FromDueCall)
				err = w.report(ctx, Batch{topic, source, ids, []order.Result{result}}, &outcome)
				return outcome, err
			},
			Stored: storedBy(func(ctx context.Context, query store.DueQuery) ([]order.Entry, error) {
				return w.Store.DueTrades(ctx, query, g.Name, lane.Lane)
			}),
		})
	}
	return topics
}

// callProvider takes the lease on a trade, closes or refunds it outside any transaction, and has the rules act on the answer.
func (w *Worker) callProvider(ctx context.Context, begin order.BeginCall, source order.ReportSource) order.Result {
	// The time starts before the lease does, so no call is made after the lease has ended.
	calls, cancel := context.WithTimeout(ctx, order.ProviderTimeout)
	defer cancel()
	begun := w.doGrouped(ctx, begin)
	if !begun.Ask {
		return begun
	}
	trade, g := *begun.Trade, w.Gateways[begun.Trade.Provider]
	if p := begun.Payment; p != nil {
		calls, endSpan := w.Tracer.Call(calls, "refund at "+string(g.Name), &begun.Order)
		report := g.Refund(calls, payment.Refund{
			ID: string(p.Refund.ID), Reference: trade.Reference, PaymentID: p.PaymentID, Amount: p.Amount, Currency: p.Currency, Tries: trade.Tries,
		}, p.Refund.Status != order.RefundPending)
		endSpan(report.State == order.RefundUnclear)
		return w.doGrouped(ctx, order.ReportRefund{Asked: trade, RefundID: p.Refund.ID, Report: report})
	}
	call := g.Close
	if begun.MayNotClose {
		call = g.Query
	}
	calls, endSpan := w.Tracer.Call(calls, "trade check at "+string(g.Name), &begun.Order)
	report := call(calls, trade.Reference)
	endSpan(report.State == order.StateUnclear)
	return w.doGrouped(ctx, order.ReportTrade{ID: begin.ID, Trade: trade.TradeKey, Report: report, Source: source, Lease: trade.LeaseUntil})
}

// forEachOpenTrade runs call on an order's open trades at once. It is for a caller who waits, and so
// is turned away rather than let such callers take over a provider's whole rate.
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
			waiting, cancel := context.WithTimeout(ctx, buyerWait)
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
