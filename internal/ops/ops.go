// Package ops is what the people who run Lapse can ask of it and do to it.
package ops

import (
	"context"
	"time"

	"lapse/internal/delayq"
	"lapse/internal/jobs"
	"lapse/internal/notify/webhook"
	"lapse/internal/ops/report"
	"lapse/internal/order"
	"lapse/internal/store"
)

const (
	// queueTimeout keeps status answering while Redis hangs.
	queueTimeout = 500 * time.Millisecond
	// paceWindow spans a few of the slowest payment checks.
	paceWindow = 3 * order.CheckTimeout
)

// Operations reaches across the parts of one instance.
type Operations struct {
	Store   *store.Store
	Queue   delayq.Queue
	Checker *delayq.Checker
	Worker  *jobs.Worker
	// Webhooks has a dispatcher for each endpoint.
	Webhooks []*webhook.Dispatcher

	reports report.Queue
}

// Ready checks only the database: without Redis, orders still close.
func (o *Operations) Ready(ctx context.Context) error {
	if err := o.Store.Ping(ctx); err != nil {
		return err
	}
	return o.Worker.Orders.CheckWrites(ctx)
}

// SetPaused stops or restarts timeouts on every instance.
func (o *Operations) SetPaused(ctx context.Context, paused bool, by order.ActorName) error {
	err := o.Store.SetPaused(ctx, paused, by)
	if err == nil && !paused {
		o.Checker.Wake()
	}
	return err
}

// Status fails if the database does, rather than report zeros. It then still
// holds the queue's state and this instance's own.
func (o *Operations) Status(ctx context.Context) (Status, error) {
	status := Status{Queue: o.queueStatus(ctx), Providers: o.configuredProviders()}
	checker := o.Checker.Status()
	status.LastCheckerRun, status.LastSweepRun = timeOrNone(checker.LastRun), timeOrNone(checker.LastSweep)
	status.ServerTime = o.Store.Now()
	status.ClosedBy.Queue, status.ClosedBy.Sweep = o.Worker.Closed()
	rules := o.Worker.Orders.Rules()
	status.PaymentCheck, status.Webhooks = rules.PaymentCheck, len(o.Webhooks) > 0

	counts, err := o.Store.Counts(ctx)
	if err != nil {
		return status, err
	}
	status.Pending, status.Confirmed, status.Overdue, status.Held = counts.Pending, counts.Confirmed, counts.Overdue, counts.Held
	status.FlaggedPayments, status.OldestOverdueMS, status.Paused = counts.Flagged, counts.OldestOverdue.Milliseconds(), counts.Paused
	status.HeldProcessing, status.UnmatchedPayments = counts.Processing, counts.Unmatched
	status.CatchingUp, status.CatchUpUntil, status.PauseReason = counts.CatchingUp, counts.CatchUpUntil, counts.PauseReason
	if status.BacklogMS, err = o.estimateBacklog(ctx, &status); err != nil {
		return status, err
	}
	if status.Providers, err = o.withBacklogs(ctx, status.Providers); err != nil {
		return status, err
	}
	if status.Stock, err = o.Store.StockTotals(ctx); err != nil {
		return status, err
	}
	status.Endpoints, err = o.Endpoints(ctx)
	return status, err
}

func (o *Operations) estimateBacklog(ctx context.Context, status *Status) (milliseconds *int64, err error) {
	if status.Overdue == 0 {
		return new(int64), nil
	}
	if status.Paused {
		return nil, nil
	}
	// Closes from before the backlog show how many orders fell due then, not how many Lapse can close.
	since := status.ServerTime - order.Time(min(status.OldestOverdueMS, paceWindow.Milliseconds()))
	perSecond, err := o.Store.ClosingPace(ctx, since)
	if err != nil || perSecond == 0 {
		return nil, err
	}
	return new(int64(1000 * float64(status.Overdue) / perSecond)), nil
}

func (o *Operations) queueStatus(ctx context.Context) QueueStatus {
	ctx, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	status := QueueStatus{Backend: o.Queue.Backend()}
	var topics []string
	for _, topic := range o.Worker.Topics() {
		topics = append(topics, topic.Name)
	}
	if size, err := o.Queue.Size(ctx, topics...); err == nil {
		status.Reachable, status.Size = true, &size
	}
	return status
}

func timeOrNone(t time.Time) order.Time {
	if t.IsZero() {
		return 0
	}
	return order.TimeOf(t)
}
