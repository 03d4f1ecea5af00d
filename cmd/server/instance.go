package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"lapse/internal/config"
	"lapse/internal/delayq"
	"lapse/internal/jobs"
	"lapse/internal/notify/feed"
	"lapse/internal/notify/webhook"
	"lapse/internal/ops"
	"lapse/internal/ops/metrics"
	"lapse/internal/order"
	"lapse/internal/retention"
	"lapse/internal/store"
	"lapse/internal/web"
	"lapse/internal/web/checkout"
	"lapse/internal/web/console"
)

const (
	// feedPoll is how soon streams and long polls hear of another instance's change.
	feedPoll = 100 * time.Millisecond
	// shutdownTimeout is how long requests in hand get to finish. The longest is a
	// buyer's cancel, which waits for the payment check.
	shutdownTimeout = 20 * time.Second
)

// instance is the parts of one running Lapse.
type instance struct {
	settings  config.Settings
	log       *slog.Logger
	store     *store.Store
	queue     delayq.Queue
	queueName string
	feed      *feed.Feed
	orders    *order.Service
	worker    *jobs.Worker
	checker   *delayq.Checker
	webhooks  *webhook.Dispatcher // nil if they are off
	metrics   *metrics.Metrics
	retention *retention.Job // nil if orders are kept for ever
	api       web.Config
}

// assemble opens the database and wires the parts together.
func assemble(ctx context.Context, settings config.Settings, log *slog.Logger) (*instance, error) {
	db, err := store.Open(ctx, store.Options{URL: settings.DatabaseURL})
	if err != nil {
		return nil, err
	}
	in := &instance{settings: settings, log: log, store: db, feed: feed.New(db), metrics: metrics.New()}
	in.feed.Log = log
	if err := in.openQueue(settings.Redis); err != nil {
		return nil, errors.Join(err, db.Close())
	}

	if now := db.Now(); settings.CatchupDelay > 0 {
		settings.Policy.CatchUp = order.CatchUp{StartedAt: now, Until: now.Add(settings.CatchupDelay)}
	}
	in.orders = order.NewService(order.Config{Store: db, Policy: settings.Policy, Committed: in.committed})
	in.worker = jobs.NewWorker(jobs.Config{
		Orders: in.orders, Store: db, Shop: in.paymentCheck(settings.Shop), Checks: settings.Shop.CheckConcurrency, Log: log,
	})
	in.checker = delayq.NewChecker(delayq.Config{
		Queue: in.queue, Topics: in.worker.Topics(), Check: settings.Check, Sweep: settings.Sweep, Now: db.Clock, Log: log,
	})
	if shop := settings.Shop; shop.WebhookURL != "" {
		in.webhooks = webhook.NewDispatcher(webhook.DispatcherConfig{
			Outbox: db, Endpoint: webhook.NewEndpoint(shop.WebhookURL, shop.Secrets, shop.WebhookConcurrency),
			Feed: in.feed, Retries: shop.Retries, Concurrency: shop.WebhookConcurrency, Log: log,
		})
	}
	operations := &ops.Operations{Store: db, Queue: in.queue, Checker: in.checker, Worker: in.worker, Webhooks: in.webhooks}
	in.metrics.Watch(operations, version())
	admin := console.New(console.Config{
		Orders: in.orders, Reader: db, Operations: operations, Keys: settings.Keys, Secret: db.Secret("console"),
		Webhooks: settings.Shop.WebhookURL != "", PaymentCheck: settings.Shop.CheckURL != "", Log: log,
	})
	in.api = web.Config{
		Orders: in.orders, Reader: db, Feed: in.feed, Operations: operations, Deliveries: operations, Keys: settings.Keys, Log: log,
		Checkout:    checkout.New(checkout.Config{Secret: db.Secret("checkout"), Reader: db, Now: db.Now, Cancel: in.worker.CancelForBuyer}),
		CORSOrigins: settings.CORSOrigins, MaxStreams: settings.MaxStreams, Pages: map[string]http.Handler{"admin": admin}, Metrics: in.metrics,
	}
	return in, nil
}

func (in *instance) paymentCheck(shop config.Shop) jobs.Shop {
	if shop.CheckURL == "" {
		return nil
	}
	return webhook.PaymentCheck{
		Endpoint: webhook.NewEndpoint(shop.CheckURL, shop.Secrets, shop.CheckConcurrency), Now: in.store.Now, Answered: in.metrics.ObserveCheck,
	}
}

func (in *instance) openQueue(redis delayq.RedisConfig) error {
	if redis.URL == "" {
		in.queue, in.queueName = delayq.NewEmbedded(), "embedded"
		return nil
	}
	redis.Deployment = in.store.Deployment()
	queue, err := delayq.NewRedis(redis)
	if err != nil {
		return err
	}
	in.queue, in.queueName = queue, queue.String()
	return nil
}

// committed is all that follows a commit. None of it is needed for safety: the
// sweep and the stored feed make up for a crash at this point.
func (in *instance) committed(entries []order.Entry, events []*order.Event) {
	if len(entries) > 0 {
		in.checker.Schedule(jobs.QueueEntries(entries))
	}
	if len(events) > 0 {
		in.feed.Advance(events[len(events)-1].Position)
		in.metrics.ObserveEvents(events)
	}
}

// serve runs every part until ctx ends or the server fails.
func (in *instance) serve(ctx context.Context, server *http.Server, listener net.Listener) error {
	in.log.Info("Lapse is listening", "url", "http://"+listener.Addr().String(), "database", in.store.String(), "queue", in.queueName,
		"version", version())
	if in.settings.Keys.Empty() {
		in.log.Info("No keys are set, so only callers on this machine are served")
	}
	if in.settings.Keys.Guessable() {
		in.log.Warn("A key has under 16 characters, and could be guessed; make one with lapse keygen")
	}
	in.start()
	defer in.stop(server)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		in.log.Info("Stopping; finishing the work in hand")
		return nil
	}
}

func (in *instance) start() {
	if in.store.Shared() {
		in.feed.Start(feedPoll)
	} else {
		in.feed.Start(0)
	}
	in.checker.Start()
	if in.webhooks != nil {
		in.webhooks.Start()
	}
	if in.settings.Retention > 0 {
		in.retention = retention.Start(in.store, in.settings.Retention, in.log)
	}
}

// stop ends each part before the ones that it calls.
func (in *instance) stop(server *http.Server) {
	in.feed.Close()
	var callers sync.WaitGroup
	// Once checkout is refused, a payment can no longer win, so closing stops too.
	callers.Go(in.checker.Stop)
	if in.webhooks != nil {
		callers.Go(in.webhooks.Stop)
	}
	if in.retention != nil {
		callers.Go(in.retention.Stop)
	}
	callers.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
	})
	callers.Wait()
	in.orders.Stop()
}

func (in *instance) close() error {
	in.orders.Stop() // It runs from assembly on, even if nothing was served.
	return errors.Join(in.queue.Close(), in.store.Close())
}
