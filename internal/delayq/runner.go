package delayq

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	settleUser         = "(settle)"
	defaultLeaseLength = 30 * time.Second
	// slowLease is how long a call of Queue.Lease may keep a worker idle before the sweep can have it.
	slowLease = 100 * time.Millisecond
	// idleRetryMillis spaces out entries that look due here but not to the handler, whose clock may lag.
	idleRetryMillis = 5
	// sharedLease is how many entries one lease may take for several workers. With a lease
	// for each small batch, the round trip to the queue would set the pace.
	sharedLease = 64
)

// runner drains one topic.
type runner struct {
	Topic
	checker *Checker

	slots                  chan struct{} // one element per busy worker
	runWanted, sweepWanted signal
	wakeUp                 *wakeUp
	refillRequested        atomic.Bool
	asideSince             time.Time // since when the sweep has waited for a drain; only the sweep uses it

	handlerAlarm, runAlarm *alarm

	mu      sync.Mutex
	ticks   uint64
	resting bool           // until the next tick
	backlog bool           // the last lease left due entries behind
	failed  bool           // the last batch from the queue failed
	inHand  map[string]int // keys that handlers are working on
}

func newRunner(checker *Checker, topic Topic, log *slog.Logger) *runner {
	topic.Batch, topic.Workers = max(topic.Batch, 1), max(topic.Workers, 1)
	if topic.LeaseLength <= 0 {
		topic.LeaseLength = defaultLeaseLength
	}
	runWanted := newSignal()
	return &runner{
		Topic:        topic,
		checker:      checker,
		slots:        make(chan struct{}, topic.Workers),
		runWanted:    runWanted,
		sweepWanted:  newSignal(),
		wakeUp:       &wakeUp{now: checker.now, ring: runWanted},
		handlerAlarm: newAlarm(log, "due work is failing and will be retried", "due work succeeds again"),
		runAlarm:     newAlarm(log, "a checker run failed", "checker runs work again"),
		inHand:       map[string]int{},
	}
}

// tick ends a rest and asks for a run.
func (r *runner) tick() {
	r.mu.Lock()
	r.ticks++
	r.resting = false
	r.mu.Unlock()
	r.runWanted.raise()
}

// takeSlot waits for a free worker, and returns false on Stop.
func (r *runner) takeSlot() bool {
	select {
	case r.slots <- struct{}{}:
		if r.checker.running.Err() == nil {
			return true
		}
		r.freeSlot()
	case <-r.checker.running.Done():
	}
	return false
}

func (r *runner) freeSlot() { <-r.slots }

// run leases batches for free workers until nothing is due, and leaves the wake-up armed.
func (r *runner) run() {
	r.runAlarm.report("run", catchPanic(func() error {
		for more := true; more; {
			r.checker.stamp(&r.checker.status.LastRun)
			more = r.dispatch()
		}
		return nil
	}))
	r.setBacklog(false)
}

func (r *runner) setBacklog(backlog bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.backlog = backlog
}

// batch is a lease on its way through a handler.
type batch struct {
	Lease
	leasedAt int64     // by the checker's clock
	deadline time.Time // the lease's end by the local clock
	ticks    uint64    // the runner's count before the lease
}

// dispatch takes one lease for the free workers, and returns whether more is due.
func (r *runner) dispatch() (more bool) {
	if !r.takeSlot() {
		return false
	}
	r.mu.Lock()
	b, resting := batch{ticks: r.ticks, deadline: time.Now().Add(r.LeaseLength)}, r.resting
	r.mu.Unlock()
	if resting {
		r.freeSlot()
		return false
	}

	batches := min(1+cap(r.slots)-len(r.slots), max(1, sharedLease/r.Batch))

	// A queue that hangs must not keep the worker from the sweep, which is all that works then.
	giveUpSlot := time.AfterFunc(slowLease, r.freeSlot)
	// A failure is logged by callQueue, and whatever healthy shards gave is still handled.
	err := r.checker.callQueue(r.Name, func() (err error) {
		b.leasedAt = r.checker.now().UnixMilli()
		b.Lease, err = r.checker.queue.Lease(context.Background(), LeaseRequest{
			Topic: r.Name, Now: b.leasedAt, Until: b.leasedAt + r.LeaseLength.Milliseconds(), Limit: batches * r.Batch, After: r.sparedThrough(b.leasedAt),
		})
		return err
	})
	hasSlot := giveUpSlot.Stop()
	if err == nil {
		// A failed settle is not retried, so nothing else might ever declare it over.
		r.checker.queueAlarm.report(settleUser, nil)
	}

	more = len(b.Entries) > 0 && b.Next != 0 && b.Next <= b.leasedAt
	r.setBacklog(more)
	if len(b.Entries) == 0 && hasSlot {
		r.freeSlot()
	}
	for _, b.Lease = range b.split(r.Batch) {
		if hasSlot || r.takeSlot() {
			r.start(b)
		} else { // stopping
			r.settle(b.Lease, b.Entries)
			more = false
		}
		hasSlot = false
	}
	if !more {
		r.wakeUp.arm(b.Next)
	}
	return more
}

func (r *runner) start(b batch) {
	keys := make([]string, len(b.Entries))
	for i, entry := range b.Entries {
		keys[i] = entry.Key
	}
	r.markInHand(keys, 1)
	r.checker.goroutines.Go(func() { r.work(b, keys) })
}

// sparedThrough is the latest due time that has to wait, or 0. It arms the wake-up for the end of the wait.
func (r *runner) sparedThrough(now int64) int64 {
	if r.Spared == nil {
		return 0
	}
	through, until := r.Spared()
	if until <= now {
		return 0
	}
	r.wakeUp.arm(until)
	return through
}

// work handles a batch in the worker slot taken for it, and settles it outside.
func (r *runner) work(b batch, keys []string) {
	outcome, err := r.handle(b.deadline, FromQueue, keys)

	r.mu.Lock()
	r.failed = err != nil && !errors.Is(err, ErrNotNow)
	// A tick or Wake since the lease may mean that the cause is gone, so the topic must not rest then.
	if err != nil && r.ticks == b.ticks {
		r.resting = true
	}
	r.mu.Unlock()
	r.freeSlot()

	if err != nil {
		r.settle(b.Lease, b.Entries)
		return
	}
	for i, entry := range outcome.Again {
		if outcome.Worked == 0 && entry.Due != 0 && entry.Due <= b.leasedAt {
			outcome.Again[i].Due = b.leasedAt + idleRetryMillis
		}
	}
	r.settle(b.Lease, outcome.Again)
}

// settle needs no retry: if it fails, the entries come back when the lease ends.
func (r *runner) settle(lease Lease, again []Entry) {
	_ = r.checker.callQueue(settleUser, func() error {
		err := r.checker.queue.Settle(context.Background(), lease, again)
		r.wakeUp.arm(soonest(again))
		return err
	})
}

// handle calls the handler for keys that were marked as in hand, and unmarks them.
func (r *runner) handle(deadline time.Time, source Source, keys []string) (Outcome, error) {
	defer r.markInHand(keys, -1)
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	var outcome Outcome
	err := catchPanic(func() (err error) {
		// The handler gets a copy, as it may well sort or filter in place.
		outcome, err = r.Handle(ctx, source, slices.Clone(keys))
		return err
	})
	if !errors.Is(err, ErrNotNow) {
		r.handlerAlarm.report("handler", err)
	}
	outcome.Again = r.ownEntries(outcome.Again)
	return outcome, err
}

// ownEntries copies entries from the topic's callbacks, which need not name the topic.
func (r *runner) ownEntries(entries []Entry) []Entry {
	entries = slices.Clone(entries)
	for i := range entries {
		entries[i].Topic = r.Name
	}
	return entries
}

func (r *runner) markInHand(keys []string, change int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range keys {
		if r.inHand[key] += change; r.inHand[key] == 0 {
			delete(r.inHand, key)
		}
	}
}
