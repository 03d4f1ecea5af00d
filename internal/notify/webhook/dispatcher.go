package webhook

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"lapse/internal/notify"
	"lapse/internal/notify/feed"
	"lapse/internal/order"
	"lapse/internal/tracing"
)

// Outbox is an endpoint's stored backlog, which all instances share.
type Outbox interface {
	Now() order.Time
	DeliveryOutlook(ctx context.Context) (notify.DeliveryOutlook, error)
	DeliveryRound(ctx context.Context, round notify.DeliveryRound) ([]notify.Assignment, error)
}

// DispatcherConfig is what a [Dispatcher] works with.
type DispatcherConfig struct {
	Name     string
	Outbox   Outbox
	Endpoint *Endpoint
	// Feed wakes the dispatcher when there are new events.
	Feed *feed.Feed
	// Retries is the gaps between a delivery's attempts.
	Retries []time.Duration
	// Concurrency is how many calls this instance makes at once.
	Concurrency int
	// GiveWay, if set, is true while more urgent work needs the machine. Rounds are then few.
	GiveWay func() bool
	Log     *slog.Logger
	Tracer  *tracing.Tracer
}

// Dispatcher sends the outbox's events to one endpoint, at least once each.
type Dispatcher struct {
	config DispatcherConfig

	wake    chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup

	succeeded, failed atomic.Int64
}

// NewDispatcher returns a dispatcher that is not yet started.
func NewDispatcher(config DispatcherConfig) *Dispatcher {
	config.Concurrency = max(1, config.Concurrency)
	config.Log = cmp.Or(config.Log, slog.Default()).With("endpoint", config.Name)
	return &Dispatcher{config: config, wake: make(chan struct{}, 1), stop: func() {}}
}

// Name is its endpoint's.
func (d *Dispatcher) Name() string { return d.config.Name }

// Start begins sending, in the background.
func (d *Dispatcher) Start() {
	var ctx context.Context
	ctx, d.stop = context.WithCancel(context.Background())
	d.running.Go(func() { newDispatchLoop(d).run(ctx) })
}

// Stop gives the calls under way a moment to finish. The rest are cancelled and
// handed back, at no cost to their retries.
func (d *Dispatcher) Stop() {
	d.stop()
	d.running.Wait()
}

// Wake looks for due deliveries at once, as after a replay. A failing endpoint
// gets its next probe early.
func (d *Dispatcher) Wake() {
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

// Attempts counts this instance's attempts since it started.
func (d *Dispatcher) Attempts() (succeeded, failed int64) {
	return d.succeeded.Load(), d.failed.Load()
}
