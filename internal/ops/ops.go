// Package ops is what the people who run Lapse can ask of it and do to it.
package ops

import (
	"context"
	"time"

	"lapse/internal/delayq"
	"lapse/internal/jobs"
	"lapse/internal/notify/webhook"
	"lapse/internal/order"
	"lapse/internal/store"
)

// queueTimeout keeps status answering while Redis hangs.
const queueTimeout = 500 * time.Millisecond

// Operations reaches across the parts of one instance.
type Operations struct {
	Store   *store.Store
	Queue   delayq.Queue
	Checker *delayq.Checker
	Worker  *jobs.Worker
	// Webhooks is nil if they are off.
	Webhooks *webhook.Dispatcher
}

// Ready checks only the database: without Redis, orders still close.
func (o *Operations) Ready(ctx context.Context) error { return o.Store.Ping(ctx) }

// SetPaused stops or restarts timeouts on every instance.
func (o *Operations) SetPaused(ctx context.Context, paused bool) error {
	err := o.Store.SetPaused(ctx, paused)
	if err == nil && !paused {
		o.Checker.Wake()
	}
	return err
}

// Status fails if the database does, rather than report zeros. It then still
// holds the queue's state and this instance's own.
func (o *Operations) Status(ctx context.Context) (Status, error) {
	status := Status{Queue: o.queueStatus(ctx)}
	checker := o.Checker.Status()
	status.LastCheckerRun, status.LastSweepRun = timeOrNone(checker.LastRun), timeOrNone(checker.LastSweep)
	status.ServerTime = o.Store.Now()
	status.ClosedBy.Queue, status.ClosedBy.Sweep = o.Worker.Closed()

	counts, err := o.Store.Counts(ctx)
	if err != nil {
		return status, err
	}
	status.Pending, status.Overdue, status.Held = counts.Pending, counts.Overdue, counts.Held
	status.FlaggedPayments, status.OldestOverdueMS, status.Paused = counts.Flagged, counts.OldestOverdue.Milliseconds(), counts.Paused
	status.Deliveries, err = o.Store.DeliveryCounts(ctx)
	return status, err
}

func (o *Operations) queueStatus(ctx context.Context) QueueStatus {
	ctx, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	status := QueueStatus{Backend: o.Queue.Backend()}
	var total int64
	for _, topic := range order.Topics {
		size, err := o.Queue.Size(ctx, string(topic))
		if err != nil {
			return status
		}
		total += size
	}
	status.Reachable, status.Size = true, &total
	return status
}

func timeOrNone(t time.Time) order.Time {
	if t.IsZero() {
		return 0
	}
	return order.TimeOf(t)
}
