package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"

	"lapse/internal/app/testclock"
	"lapse/internal/config"
	"lapse/internal/config/access"
	"lapse/internal/delayq"
	"lapse/internal/delayq/redisq"
	"lapse/internal/engine"
	"lapse/internal/jobs"
	"lapse/internal/notify/feed"
	"lapse/internal/notify/webhook"
	"lapse/internal/ops"
	"lapse/internal/ops/metrics"
	"lapse/internal/order"
	"lapse/internal/payment"
	"lapse/internal/payment/cashier"
	"lapse/internal/payment/shop"
	"lapse/internal/store"
	"lapse/internal/tracing"
	"lapse/internal/web"
	"lapse/internal/web/checkout"
	"lapse/internal/web/console"
)

// instance is the parts of one running Lapse.
type instance struct {
	settings  config.Settings
	version   string
	log       *slog.Logger
	store     *store.Store
	queue     delayq.Queue
	queueName string
	feed      *feed.Feed
	orders    *engine.Engine
	cashier   *cashier.Cashier
	worker    *jobs.Worker
	checker   *delayq.Checker
	webhooks  []*webhook.Dispatcher
	// endpoints and check are kept for a reload. check is nil if the payment check is off.
	endpoints  map[string]*webhook.Endpoint
	check      *webhook.Endpoint
	gateways   payment.Gateways
	operations *ops.Operations
	metrics    *metrics.Metrics
	tracer     *tracing.Tracer  // nil if tracing is off
	clock      *testclock.Clock // nil outside test mode
	stopChores func()
	api        web.Config
	sso        atomic.Pointer[access.SSO]
	// metricsListener is nil if metrics are served with the API.
	metricsListener net.Listener
}

// assemble opens the database and wires the parts together.
func assemble(ctx context.Context, settings config.Settings, version string, log *slog.Logger) (*instance, error) {
	in := &instance{settings: settings, version: version, log: log, metrics: metrics.New()}
	options := store.Options{URL: settings.DatabaseURL, Log: log}
	if settings.TestMode {
		in.clock = &testclock.Clock{Wake: in.wake, AfterAdvance: in.runChores}
		options.Clock = in.clock.Now
	}
	db, err := store.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	in.store, in.feed, in.tracer = db, feed.New(db), tracing.Start(ctx, version, log)
	in.feed.Log = log
	if err = errors.Join(in.openEndpoints(ctx), in.openGateways()); err == nil {
		err = in.openQueue(ctx, settings.Redis)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}

	in.orders = engine.New(engine.Config{
		Store: db, Settings: settings.Rules, Committed: in.committed, Log: log,
		AskProviders: func(ctx context.Context, trades []order.Trade) error { return in.cashier.AskProviders(ctx, trades) },
	})
	in.cashier = cashier.New(cashier.Config{
		Orders: in.orders, Store: db, Gateways: in.gateways, Log: log, Tracer: in.tracer,
		Shop: in.paymentCheck(settings.PaymentCheck), Checks: settings.PaymentCheck.Concurrency,
	})
	in.worker = jobs.NewWorker(jobs.Config{Orders: in.orders, Store: db, Cashier: in.cashier, CheckBatch: settings.PaymentCheck.Batch, Log: log})
	topics := in.worker.Topics()
	if in.clock != nil {
		topics = in.clock.WatchTopics(topics)
	}
	in.checker = delayq.NewChecker(delayq.Config{
		Queue: in.queue, Topics: topics, Check: settings.Check, Sweep: settings.Sweep, Now: db.Clock, Log: log,
	})
	keys := access.NewKeyring(settings.Keys)
	if len(settings.Keys) == 0 && (settings.Demo || settings.TestMode) {
		keys = access.AdmittingGuests()
	}
	in.operations = &ops.Operations{Store: db, Queue: in.queue, Checker: in.checker, Worker: in.worker, Webhooks: in.webhooks}
	in.metrics.Watch(in.operations, version)
	in.sso.Store(settings.SSO)
	admin := console.New(console.Config{
		Orders: in.orders, Reader: db, Stock: db, Operations: in.operations, Keys: keys, Secret: db.Secret("console"), Demo: settings.Demo, Log: log,
		SSO: in.sso.Load, Label: settings.Label, LookForRefunds: in.cashier.LookForRefunds,
	})
	in.api = web.Config{
		Orders: in.orders, Reader: db, Stock: db, Feed: in.feed, Operations: in.operations, Deliveries: in.operations, Keys: keys, Log: log,
		Checkout: checkout.New(checkout.Config{
			Secret: db.Secret("checkout"), Reader: db, Now: db.Now, Cancel: in.cashier.CancelForBuyer, Sync: in.cashier.SyncForBuyer,
			PublicURL: settings.PublicURL, Gateways: in.gateways, Open: in.cashier.Open,
		}),
		Gateways: in.gateways, Trades: in.cashier, Tracer: in.tracer, MetricsElsewhere: settings.MetricsListen != "",
		CORSOrigins: settings.CORSOrigins, MaxStreams: settings.MaxStreams, Pages: map[string]http.Handler{"admin": admin}, Metrics: in.metrics,
	}
	if in.clock != nil {
		in.api.AdvanceClock = in.clock.Advance
	}
	return in, nil
}

func (in *instance) paymentCheck(settings config.PaymentCheck) cashier.Shop {
	if settings.URL == "" {
		return nil
	}
	in.check = webhook.NewEndpoint(settings.Target, settings.Concurrency)
	return shop.Check{Endpoint: in.check, Batched: settings.Batch > 1, Now: in.store.Now, Answered: in.metrics.ObserveCheck}
}

func (in *instance) openEndpoints(ctx context.Context) error {
	in.endpoints = map[string]*webhook.Endpoint{}
	for _, settings := range in.settings.Endpoints {
		var outbox webhook.Outbox
		outbox, err := in.store.Outbox.Open(ctx, settings.Name)
		if err != nil {
			return fmt.Errorf("cannot store the endpoint %s: %w", settings.Name, err)
		}
		if in.clock != nil {
			outbox = in.clock.WatchOutbox(outbox)
		}
		in.endpoints[settings.Name] = webhook.NewEndpoint(settings.Target, settings.Concurrency)
		in.webhooks = append(in.webhooks, webhook.NewDispatcher(webhook.DispatcherConfig{
			Name: settings.Name, Outbox: outbox, Endpoint: in.endpoints[settings.Name],
			Feed: in.feed, Retries: settings.Retries, Concurrency: settings.Concurrency, Log: in.log, Tracer: in.tracer,
			// A mass close is over in seconds, and its webhooks take about as long in all if they wait for that.
			GiveWay: func() bool { return in.checker.Draining(string(order.TopicClose)) },
		}))
	}
	return nil
}

func (in *instance) openGateways() (err error) {
	in.gateways = payment.Gateways{}
	for _, provider := range in.settings.Providers {
		if in.gateways[provider.Name], err = payment.NewGateway(provider, in.log); err != nil {
			return err
		}
	}
	return nil
}

func (in *instance) openQueue(ctx context.Context, redis redisq.Config) error {
	if redis.URL == "" {
		in.queue, in.queueName = delayq.NewEmbedded(), "embedded"
		return nil
	}
	redis.Deployment = in.store.Deployment()
	queue, err := redisq.New(redis)
	if err != nil {
		return err
	}
	// A Redis that is down only makes closes late, so only a fault that will not pass stops the start.
	if _, err := queue.Size(ctx, string(order.TopicClose), string(order.TopicCheck), string(order.TopicRecheck), string(order.TopicTimer)); errors.Is(err, redisq.ErrSetUp) {
		return errors.Join(fmt.Errorf("LAPSE_REDIS_URL: %w", err), queue.Close())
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
		in.tracer.RecordEvents(events)
	}
}
