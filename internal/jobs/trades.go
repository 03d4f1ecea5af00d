package jobs

import (
	"context"

	"lapse/internal/delayq"
	"lapse/internal/order"
	"lapse/internal/payment"
	"lapse/internal/store"
)

// tradeEntryLease covers the calls about a trade, and the commits around them.
const tradeEntryLease = 3 * order.ProviderTimeout

// tradeTopics gives a provider workers in proportion to its rate limit. A limit of n calls a second gets n workers,
// which is enough while a call takes up to a second.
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
