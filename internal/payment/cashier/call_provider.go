package cashier

import (
	"context"
	"time"

	"lapse/internal/order"
	"lapse/internal/payment"
)

// Run runs a command. If that has taken the lease on a trade, it makes the calls outside any transaction, and has the rules act on the answers.
func (c *Cashier) Run(ctx context.Context, command order.Command) order.Result {
	// The time starts before the lease does, so no call is made after the lease has ended.
	deadline := time.Now().Add(order.ProviderTimeout)
	result := c.Orders.DoForResult(ctx, command)
	if result.Call == nil {
		return result
	}
	return c.call(ctx, deadline, &result.Order, result.Call)
}

func (c *Cashier) call(ctx context.Context, deadline time.Time, o *order.Order, call *order.Call) order.Result {
	calls, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	trade, g := call.Trade, c.Gateways[call.Trade.Provider]
	switch {
	case trade.Status == order.TradeOpening:
		return c.Run(ctx, order.FinishOpen{ID: o.ID, TradeID: trade.ID, Report: c.openAt(calls, g, o, trade), Lease: trade.LeaseUntil})
	case call.Refund != nil:
		return c.Run(ctx, order.ReportRefund{Call: call, Report: c.refund(calls, g, o, call)})
	}
	return c.Run(ctx, order.ReportTrade{
		ID: o.ID, Trade: trade.TradeKey, Report: c.settle(calls, g, o, call),
		AskedAt: call.At, Lease: trade.LeaseUntil, ForBuyerCancel: call.ForBuyerCancel, OfCapture: call.Capture,
	})
}

func (c *Cashier) refund(ctx context.Context, g *payment.Gateway, o *order.Order, call *order.Call) order.RefundReport {
	ctx, endSpan := c.Tracer.Call(ctx, "refund at "+string(g.Name), o)
	r := call.Refund
	report := g.Refund(ctx, payment.Refund{
		ID: string(r.Reference), Reference: call.Trade.Reference, PaymentID: r.PaymentID, Amount: r.Amount, Charged: call.Charged, Currency: r.Currency, Tries: r.Tries,
	}, r.Status != order.RefundPending)
	endSpan(report.State == order.RefundUnclear)
	return report
}

func (c *Cashier) settle(ctx context.Context, g *payment.Gateway, o *order.Order, call *order.Call) order.TradeReport {
	name, settle := "trade check", g.Settle
	if call.Capture {
		name, settle = "capture", g.Capture
	}
	ctx, endSpan := c.Tracer.Call(ctx, name+" at "+string(g.Name), o)
	report := settle(ctx, call)
	endSpan(report.State == order.StateUnclear)
	return report
}
