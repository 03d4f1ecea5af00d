// Package web is the REST API. Its handlers decode, call and respond: what is
// valid is up to package input, and what is allowed up to the order rules.
package web

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/time/rate"

	"lapse/internal/config/access"
	"lapse/internal/engine"
	"lapse/internal/input"
	"lapse/internal/notify/feed"
	"lapse/internal/ops"
	"lapse/internal/ops/metrics"
	"lapse/internal/ops/report"
	"lapse/internal/order"
	"lapse/internal/payment"
	"lapse/internal/tracing"
	"lapse/internal/web/checkout"
)

const (
	readHeaderTimeout = 10 * time.Second
	readTimeout       = 30 * time.Second
	// writeTimeout starts with the request's headers, so it covers a slow body,
	// the wait for a commit and the reply.
	writeTimeout = 60 * time.Second
	// idleTimeout outlasts the usual proxies' and clients' own, so that they
	// are the ones to hang up. Google's load balancer waits the longest, 600 s.
	idleTimeout    = 620 * time.Second
	maxHeaderBytes = 32 << 10
	maxBodyBytes   = 256 << 10
	// Bodies from largeBodyBytes up are taken in maxLargeBodies at a time, which bounds their memory.
	largeBodyBytes = 16 << 10
	maxLargeBodies = 32

	// queryTimeout bounds a read's wait on a silent database.
	queryTimeout = 10 * time.Second
	// outageLogInterval keeps an outage under load from flooding the log.
	outageLogInterval = 5 * time.Second
)

// Config is what the API works with.
type Config struct {
	Orders     *engine.Engine
	Reader     engine.Reader
	Feed       *feed.Feed
	Operations Operations
	Deliveries Deliveries
	Gateways   payment.Gateways
	Trades     Trades
	Stock      Stock
	Checkout   *checkout.Service
	Keys       *access.Keyring
	Metrics    *metrics.Metrics
	// MetricsElsewhere is true if a server from [NewMetricsServer] has /metrics.
	MetricsElsewhere bool
	Tracer           *tracing.Tracer
	// AdvanceClock is nil outside test mode.
	AdvanceClock func(ctx context.Context, by time.Duration) (now order.Time, err error)
	// Pages serves what is not the API, by the first segment of the path.
	Pages map[string]http.Handler
	Log   *slog.Logger
	// CORSOrigins may call the checkout routes. Each comes from input.ParseOrigin.
	CORSOrigins []string
	// MaxStreams caps the open checkout streams; zero is [DefaultMaxStreams].
	MaxStreams int

	keepAlive time.Duration // shorter in tests
}

// Operations is what the admin's routes and the readiness probe need.
type Operations interface {
	Status(ctx context.Context) (ops.Status, error)
	SetPaused(ctx context.Context, paused bool, by order.ActorName) error
	Report(ctx context.Context, query *input.Fields) (report.Report, error)
	Ready(ctx context.Context) error
}

type api struct {
	Config
	outageLog   rate.Sometimes
	streams     streamSlots
	streamReads chan struct{}
	// Notices need no key, so they get their own slots and cannot use up those of the shop's large bodies.
	largeBodies, largeNotices chan struct{}
}

// gin's mode is global, so it is set once rather than by each server.
func init() { gin.SetMode(gin.ReleaseMode) }

// NewServer returns the API's server, ready to Serve. Start the feed, or streams
// will hear of no change. Close it before shutting the server down: that is
// what ends streams and long polls.
func NewServer(config Config) *http.Server {
	config.keepAlive = cmp.Or(config.keepAlive, keepAliveInterval)
	a := &api{
		Config: config, outageLog: rate.Sometimes{Interval: outageLogInterval},
		streams:     streamSlots{free: cmp.Or(config.MaxStreams, DefaultMaxStreams), byOrder: map[string]int{}},
		streamReads: make(chan struct{}, maxStreamReads), largeBodies: make(chan struct{}, maxLargeBodies), largeNotices: make(chan struct{}, maxLargeBodies),
	}
	return &http.Server{
		Handler:           a.router(),
		ReadHeaderTimeout: readHeaderTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
	}
}

// NewMetricsServer serves /metrics, and nothing else.
func NewMetricsServer(metrics *metrics.Metrics) *http.Server {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", metrics)
	return &http.Server{Handler: routes, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout}
}
