package jobs

import (
	"context"
	"errors"
	"time"

	"lapse/internal/input"
	"lapse/internal/order"
	"lapse/internal/payment"
)

const (
	// staleNotice is the age from which a payment may well have been refunded before its notice got through.
	staleNotice = 2 * time.Minute
	// noticeQueryTimeout keeps the answer within the 5 s that WeChat Pay waits.
	noticeQueryTimeout = 2 * time.Second
)

// ApplyNotice acts on a notice that has been verified. It returns once that is durable.
func (w *Worker) ApplyNotice(ctx context.Context, g *payment.Gateway, notice payment.Notice) error {
	result, err := w.applyNotice(ctx, g, notice)
	if refusal, ok := errors.AsType[*order.Refusal](err); ok && refusal.Code == order.CodeOrderNotFound { // Retention has just deleted it.
		result, err = payment.NoticeUnknownTrade, nil
	}
	if err == nil {
		g.CountNotice(result)
	}
	return err
}

func (w *Worker) applyNotice(ctx context.Context, g *payment.Gateway, notice payment.Notice) (payment.NoticeResult, error) {
	if notice.Reference == "" {
		return payment.NoticeIgnored, nil
	}
	asking, cancel := context.WithTimeout(ctx, noticeQueryTimeout)
	defer cancel()
	trade, err := w.findTrade(ctx, g, notice.Reference, notice.PaymentID)
	if trade == nil && err == nil && notice.AboutRefund {
		// It may have overtaken the notice of its payment, or the shop may have reported that under the trade's reference.
		var reference string
		if reference, err = g.FindTrade(asking, notice.PaymentID); err == nil {
			trade, err = w.findTrade(ctx, g, reference, "")
		}
	}
	if trade == nil {
		return payment.NoticeUnknownTrade, err
	}
	if report := notice.Report; report.State != "" {
		isStale := report.Payment.PaidAt != 0 && w.Store.Now().Sub(report.Payment.PaidAt) > staleNotice
		if trade.Status != order.TradePaid && report.State == order.StatePaid && isStale {
			// If the provider does not answer, the notice stands.
			if current := g.Query(asking, trade.Reference); current.State == order.StateRefunded {
				report = current
			}
		}
		_, err = w.Orders.Do(ctx, order.ReportTrade{ID: trade.OrderID, Trade: trade.TradeKey, Report: report})
	}
	if notice.AboutRefund && err == nil {
		_, err = w.Orders.Do(ctx, order.RecheckRefund{ID: trade.OrderID, Trade: trade.TradeKey})
	}
	return payment.NoticeApplied, err
}

func (w *Worker) findTrade(ctx context.Context, g *payment.Gateway, reference, paymentID string) (*order.Trade, error) {
	if _, notAnID := input.ParseID(reference); notAnID != nil {
		return nil, nil //nolint:nilerr // No such trade can have been registered.
	}
	return w.Store.FindTrade(ctx, order.TradeKey{Provider: g.Name, Reference: reference}, paymentID)
}
