package delayq

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/robfig/cron/v3"
)

// Source says how a handler's keys were found.
type Source string

// The sources of work. Work that comes from the sweep is work that the queue missed.
const (
	FromQueue Source = "queue"
	FromSweep Source = "sweep"
)

// ErrNotNow is a handler's way to decline work. As after any error, the entries go back at their due times
// and the topic rests until the next cron tick or Wake; but it is not logged as a failure.
var ErrNotNow = errors.New("not now")

// Outcome is what a handler made of its keys.
type Outcome struct {
	Again  []Entry // keys that still have work, with their next due time; every other key is finished
	Worked int     // how many keys really had due work
}

// Topic is one kind of delayed work, with workers of its own.
type Topic struct {
	Name           string
	Batch, Workers int           // keys per call of Handle, and calls at once; 0 means 1
	LeaseLength    time.Duration // the handler's context ends with the lease; 0 means 30 s

	// Handle does the work. It may get keys that are unknown, finished or not due yet, so it must check.
	Handle func(ctx context.Context, source Source, keys []string) (Outcome, error)
	// Spared, if set, says that the entries due by the time through are to wait until the time until.
	// Neither the queue nor the sweep looks at them meanwhile, so any number of them cost nothing.
	Spared func() (through, until int64)
	// Stored pages through the truth in (Due, Key) order, strictly after `after` (the zero Entry is the start),
	// with Due <= dueBy. A short page is the last. A key may appear more than once; the earliest counts.
	Stored func(ctx context.Context, after Entry, dueBy int64, limit int) ([]Entry, error)
}

// Config is what a Checker needs.
type Config struct {
	Queue        Queue
	Topics       []Topic
	Check, Sweep cron.Schedule    // each second and each 2 s if nil
	Now          func() time.Time // the clock that due times are in; the local one if nil
	Log          *slog.Logger
}

// Status is a checker's health. Its times are by Config.Now, and zero until the first time.
type Status struct {
	LastRun   time.Time // a heartbeat, which also advances during a long drain
	LastSweep time.Time
	QueueErr  error // of the latest queue call; nil if it worked
}

// Checker hands each topic's keys to its handler when they fall due.
type Checker struct {
	queue  Queue
	now    func() time.Time
	topics []*runner
	cron   *cron.Cron
	log    *slog.Logger

	buffer       *scheduleBuffer
	missed       *scheduleBuffer // entries whose write failed
	refillWanted signal

	queueAlarm, storedAlarm *alarm

	// running ends with StopHandling. Handlers and the queue calls around them do not use it, so that they finish.
	running    context.Context
	stop       context.CancelFunc
	goroutines sync.WaitGroup
	stopWriter chan struct{}
	writer     sync.WaitGroup
	started    sync.Once
	stopped    sync.Once

	mu     sync.Mutex
	status Status
}

// NewChecker returns a checker that does nothing but buffer schedules until Start.
func NewChecker(config Config) *Checker {
	log := cmp.Or(config.Log, slog.Default())
	c := &Checker{
		queue:        config.Queue,
		now:          config.Now,
		cron:         cron.New(cron.WithLocation(time.UTC), cron.WithLogger(cron.DiscardLogger)),
		log:          log,
		buffer:       newScheduleBuffer(),
		missed:       newScheduleBuffer(),
		refillWanted: newSignal(),
		stopWriter:   make(chan struct{}),
		queueAlarm:   newAlarm(log, "the queue is failing; the sweep covers for it", "the queue works again"),
		storedAlarm:  newAlarm(log, "cannot read delayed work from the database", "delayed work can be read again"),
	}
	c.running, c.stop = context.WithCancel(context.Background())
	if c.now == nil {
		c.now = time.Now
	}
	if config.Check == nil {
		config.Check = cron.Every(time.Second)
	}
	if config.Sweep == nil {
		config.Sweep = cron.Every(2 * time.Second)
	}
	for _, topic := range config.Topics {
		r := newRunner(c, topic, log.With("topic", topic.Name))
		c.topics = append(c.topics, r)
		c.cron.Schedule(config.Check, cron.FuncJob(r.tick))
		c.cron.Schedule(config.Sweep, cron.FuncJob(r.sweepWanted.raise))
	}
	return c
}

// Start begins the cron jobs, with a first run, sweep and refill at once. It does not wait for any of them.
func (c *Checker) Start() {
	c.started.Do(func() {
		var names []string
		for _, r := range c.topics {
			names = append(names, r.Name)
			r.tick()
			r.sweepWanted.raise()
			c.goroutines.Go(func() { c.serve(r.runWanted, r.run) })
			c.goroutines.Go(func() { c.serve(r.sweepWanted, r.sweep) })
		}
		c.requestRefill(c.topics...)
		c.goroutines.Go(c.refillLoop)
		c.writer.Go(c.writeLoop)
		if queue, ok := c.queue.(Upkeeper); ok {
			c.goroutines.Go(func() { queue.KeepUp(c.running, names, c.log) })
		}
		c.cron.Start()
	})
}

// StopHandling leases no more, and waits for the handlers in hand to finish and settle.
// Schedules still reach the queue, where another instance may be waiting for them.
func (c *Checker) StopHandling() {
	c.started.Do(func() {})
	c.stop()
	<-c.cron.Stop().Done()
	c.goroutines.Wait()
}

// Stop is [Checker.StopHandling], and then briefly tries to write the buffered schedules.
// It leaves the queue open. A checker cannot be started again.
func (c *Checker) Stop() {
	c.stopped.Do(func() {
		// The writer is told first, so that it starts no further call to a hung queue while the handlers finish.
		close(c.stopWriter)
		c.StopHandling()
		c.writer.Wait()
		c.flush()
		for _, r := range c.topics {
			r.wakeUp.cancel()
		}
	})
}

// Wake runs all topics now, resting ones included. They set their wake-ups anew, as the clock may have jumped.
func (c *Checker) Wake() {
	for _, r := range c.topics {
		r.wakeUp.fire()
		r.tick()
	}
}

// Draining reports whether the queue is handing a backlog of this topic to its workers.
func (c *Checker) Draining(topic string) bool {
	return slices.ContainsFunc(c.topics, func(r *runner) bool { return r.Name == topic && r.draining() })
}

// Status returns the checker's health without asking the queue.
func (c *Checker) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.status
}

func (c *Checker) stamp(field *time.Time) {
	now := c.now()
	c.mu.Lock()
	defer c.mu.Unlock()
	*field = now
}

// callQueue makes a queue call on behalf of user, and keeps track of the queue's health.
func (c *Checker) callQueue(user string, call func() error) error {
	err := catchPanic(call)
	c.mu.Lock()
	c.status.QueueErr = err
	c.mu.Unlock()
	// A queue that was away may have come back empty. The refill itself is retried anyway.
	if c.queueAlarm.report(user, err) && user != refillUser {
		c.requestRefill(c.topics...)
	}
	return err
}

// serve calls job once for any number of requests made since it last began, until Stop.
func (c *Checker) serve(wanted signal, job func()) {
	for c.await(wanted) {
		job()
	}
}

// await waits for a signal, and returns false on Stop.
func (c *Checker) await(wanted signal) bool {
	select {
	case <-wanted:
	case <-c.running.Done():
	}
	return c.running.Err() == nil
}

// sleep waits, and returns false on Stop.
func (c *Checker) sleep(duration time.Duration) bool {
	select {
	case <-time.After(duration):
	case <-c.running.Done():
	}
	return c.running.Err() == nil
}

// signal is a request that never blocks, is never lost, and merges with one still waiting.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
