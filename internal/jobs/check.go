package jobs

import (
	"context"
	"fmt"
	"time"

	"lapse/internal/delayq"
	"lapse/internal/order"
)

const (
	// checkEntryLease covers a wait for a free call, the call, and both commits.
	checkEntryLease = 4 * order.CheckTimeout
	// buyerWait is how long a buyer's cancel waits for a free call.
	buyerWait = 3 * time.Second
)

// Shop answers payment checks.
type Shop interface {
	Ask(ctx context.Context, o *order.Order, trigger order.Trigger) order.Answer
}

// checkDue gets one order at a time, so that each call has a worker to itself
// and a slow answer holds up no other.
func (w *Worker) checkDue(ctx context.Context, source delayq.Source, ids []string) (delayq.Outcome, error) {
	if err := w.calls.Acquire(ctx, 1); err != nil {
		return delayq.Outcome{}, fmt.Errorf("every payment check is busy: %w", err)
	}
	defer w.calls.Release(1)
	results := make([]order.Result, len(ids))
	for i, id := range ids {
		decision, err := w.check(ctx, id, order.TriggerTimeout)
		if results[i].Decision = decision; decision.Refusal == nil {
			results[i].Err = err
		}
	}
	return w.outcome(ctx, order.TopicCheck, source, ids, results)
}

// CancelForBuyer cancels an order once the shop has confirmed that it is
// unpaid. Clicks that overlap share one call and its result.
func (w *Worker) CancelForBuyer(ctx context.Context, id string) (order.Order, error) {
	found, err := w.Store.Order(ctx, id)
	if err != nil {
		return order.Order{}, err
	}
	// The buyer may hang up, but a "paid" from the shop must still be stored.
	ctx = context.WithoutCancel(ctx)
	cancelled, err, _ := w.buyers.Do(id, func() (any, error) {
		if found.Status != order.Paid && w.Orders.Settings.NeedsPaymentCheck(&found) {
			waiting, cancel := context.WithTimeout(ctx, buyerWait)
			defer cancel()
			if w.calls.Acquire(waiting, 1) != nil {
				return order.Order{}, order.Unconfirmed()
			}
			defer w.calls.Release(1)
		}
		decision, err := w.check(ctx, id, order.TriggerBuyerCancel)
		return decision.Order, err
	})
	return cancelled.(order.Order), err
}

// check takes the order's check lease, asks the shop outside any transaction, and applies the
// answer. The caller takes one of w.calls first, as the lease would run out while waiting.
func (w *Worker) check(ctx context.Context, id string, trigger order.Trigger) (order.Decision, error) {
	begun, err := w.Orders.Do(ctx, order.BeginCheck{ID: id, Trigger: trigger})
	if err != nil || !begun.Ask {
		return begun, err
	}
	answer := w.Shop.Ask(ctx, &begun.Order, trigger)
	if answer.Verdict == order.VerdictUnclear {
		w.unclearLog.Do(func() {
			w.Log.Warn("The payment check gave no clear answer; such orders stay open", "order", id, "problem", answer.Problem)
		})
	}
	return w.Orders.Do(ctx, order.FinishCheck{Asked: begun.Order, Trigger: trigger, Answer: answer})
}
