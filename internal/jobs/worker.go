// Package jobs is what runs when something falls due: closes, payment checks, timers and
// retention. It turns the queue's due entries into commands, and tells the queue what is left to do.
package jobs

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"lapse/internal/delayq"
	"lapse/internal/order"
	"lapse/internal/store"
)

const (
	// CloseBatch is how many orders close in one transaction: enough to spread
	// the fsync, few enough that checkout never waits long for its turn.
	CloseBatch = 750
	timerBatch = 200
	// lease outlasts a transaction's timeout.
	lease = 10 * time.Second
	// lockedBackoff is about as long as another transaction keeps an order locked.
	lockedBackoff = 20 * time.Millisecond
	// failureBackoff is how long an order that cannot be processed is left alone.
	failureBackoff = 5 * time.Second
)

// Config is what a [Worker] works with.
type Config struct {
	Orders *order.Service
	Store  *store.Store
	// Shop is nil unless payment checks are on.
	Shop Shop
	// Checks is how many calls to Shop may be under way at once.
	Checks int
	Log    *slog.Logger
	// Observe, if set, is shown each batch once it is decided. It must be quick, and keep and change nothing.
	Observe func(Batch)
}

// Batch is due entries that were handled together, with the result for each.
type Batch struct {
	Topic   order.Topic
	Source  delayq.Source
	IDs     []string
	Results []order.Result
}

// Worker handles the queue's topics.
type Worker struct {
	Config
	calls  *semaphore.Weighted // bounds the payment checks under way
	buyers singleflight.Group

	failureLog, unclearLog       rate.Sometimes
	closedByQueue, closedBySweep atomic.Int64
}

// NewWorker returns a Worker, which does nothing until its topics are run.
func NewWorker(config Config) *Worker {
	return &Worker{
		Config: config, calls: semaphore.NewWeighted(int64(config.Checks)),
		failureLog: rate.Sometimes{First: 5, Interval: time.Minute}, unclearLog: rate.Sometimes{Interval: time.Minute},
	}
}

// Topics is what the checker should run. The check topic runs even with checks
// off, to clear out entries from a time when they were on.
func (w *Worker) Topics() []delayq.Topic {
	return []delayq.Topic{{
		// Two workers, so that one talks to the queue while the other commits.
		Name: string(order.TopicClose), Batch: CloseBatch, Workers: 2, LeaseLength: lease, Stored: w.stored(order.TopicClose),
		Handle: w.inOneTransaction(order.TopicClose, func(id string) order.Command { return order.Expire{ID: id} }),
	}, {
		Name: string(order.TopicCheck), Batch: 1, Workers: w.Checks, LeaseLength: checkEntryLease, Stored: w.stored(order.TopicCheck),
		Handle: w.checkDue,
	}, {
		Name: string(order.TopicTimer), Batch: timerBatch, Workers: 1, LeaseLength: lease, Stored: w.stored(order.TopicTimer),
		Handle: w.inOneTransaction(order.TopicTimer, func(id string) order.Command { return order.FireTimers{ID: id} }),
	}}
}

// Closed counts this instance's timeouts by what found them.
func (w *Worker) Closed() (byQueue, bySweep int64) {
	return w.closedByQueue.Load(), w.closedBySweep.Load()
}

func (w *Worker) inOneTransaction(
	topic order.Topic, command func(id string) order.Command,
) func(context.Context, delayq.Source, []string) (delayq.Outcome, error) {
	return func(ctx context.Context, source delayq.Source, ids []string) (delayq.Outcome, error) {
		commands := make([]order.Command, len(ids))
		for i, id := range ids {
			commands[i] = command(id)
		}
		return w.outcome(ctx, topic, source, ids, w.Orders.DoLeased(ctx, topic, commands))
	}
}

// outcome reports which ids still have work, given the result for each.
func (w *Worker) outcome(
	ctx context.Context, topic order.Topic, source delayq.Source, ids []string, results []order.Result,
) (outcome delayq.Outcome, err error) {
	if w.Observe != nil {
		w.Observe(Batch{Topic: topic, Source: source, IDs: ids, Results: results})
	}
	for i := range results {
		result := &results[i]
		due := w.Orders.Settings.Due(&result.State, topic)
		switch {
		case errors.Is(result.Err, order.ErrLocked):
			due = w.Store.Now().Add(lockedBackoff)
		case errors.Is(result.Err, order.ErrUnavailable):
			err = result.Err
		case result.Err != nil:
			due = w.backOff(ctx, topic, ids[i], result.Err)
		case result.Refusal != nil && result.Refusal.Code == order.CodePaused:
			err = delayq.ErrNotNow
		case result.Changed():
			outcome.Worked++
			w.count(source, &result.Decision)
		}
		if due != 0 {
			outcome.Again = append(outcome.Again, delayq.Entry{Topic: string(topic), Key: ids[i], Due: int64(due)})
		}
	}
	return outcome, err
}

func (w *Worker) count(source delayq.Source, decision *order.Decision) {
	switch {
	case decision.Events[0].Type != order.OrderClosed:
	case source == delayq.FromSweep:
		w.closedBySweep.Add(1)
	default:
		w.closedByQueue.Add(1)
	}
}

// backOff sets aside an order that failed alone, and returns when to try again.
func (w *Worker) backOff(ctx context.Context, topic order.Topic, id string, cause error) order.Time {
	w.failureLog.Do(func() {
		w.Log.Error("Cannot process an order; it stays due and will be tried again", "order", id, "topic", topic, "error", cause)
	})
	if topic != order.TopicTimer {
		// This may fail as the first attempt did. The sweep then meets the
		// order again, as it does a bad timer, and pages past it.
		w.Orders.DoLeased(ctx, topic, []order.Command{order.Postpone{ID: id, By: failureBackoff}})
	}
	return w.Store.Now().Add(failureBackoff)
}
