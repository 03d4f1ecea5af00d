// Package console is the admin console: server-rendered pages under /admin/.
//
// Every page sits directly in that one directory and every URL is relative, so
// a proxy can mount the console under any prefix without telling it.
package console

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/time/rate"

	"lapse/internal/config/access"
	"lapse/internal/engine"
	"lapse/internal/input"
	"lapse/internal/notify"
	"lapse/internal/notify/webhook"
	"lapse/internal/ops"
	"lapse/internal/ops/report"
	"lapse/internal/order"
	"lapse/internal/store"
)

const (
	directory = "/admin/"
	// pageSize is the rows in a list, and so the most orders in one bulk action.
	pageSize     = 50
	maxFormBytes = 64 << 10
	// maxAddress leaves a link that holds another within what proxies accept.
	maxAddress   = 4000
	queryTimeout = 10 * time.Second

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Config is what the console works with.
type Config struct {
	Orders     Orders
	Reader     Reader
	Stock      Stock
	Operations Operations
	// LookForRefunds has the providers say what has gone back of an order's payments.
	LookForRefunds func(ctx context.Context, orderID string)
	// Keys may be keyless: the caller has then checked that the request is local.
	Keys *access.Keyring
	// SSO gives the present settings, or nil if only keys sign in.
	SSO func() *access.SSO
	// Label tells this deployment from others, on every page.
	Label string
	// Secret signs cookies and forms. All instances must share it.
	Secret []byte
	// Demo adds a link to the demo shop.
	Demo bool
	Log  *slog.Logger
}

// Orders changes orders by the same rules as the API.
type Orders interface {
	Do(ctx context.Context, command order.Command) (order.Decision, error)
	ExtendAll(ctx context.Context, extend order.Extend) (int64, error)
}

// Reader answers from indexes and running totals.
type Reader interface {
	engine.Reader
	Overview(ctx context.Context) (store.Overview, error)
	Totals(ctx context.Context) (store.Totals, error)
	LatestEvent(ctx context.Context, orderID string, kind order.EventType) (order.Event, error)
	CountExpiring(ctx context.Context, before order.Time) (int64, error)
	TradesByReference(ctx context.Context, reference string) ([]order.Trade, error)
	UnmatchedByReference(ctx context.Context, reference string, limit int) ([]order.Charge, error)
	ProvidersInPlay(ctx context.Context, orderIDs []string) (map[string][]order.Provider, error)
	Now() order.Time
}

// Operations watches and steers closing and webhooks.
type Operations interface {
	Status(ctx context.Context) (ops.Status, error)
	SetPaused(ctx context.Context, paused bool, by order.ActorName) error
	Deliveries(ctx context.Context, query notify.DeliveryQuery) (order.Page[notify.Delivery], error)
	ReplayDelivery(ctx context.Context, eventID, endpoint string) (notify.Delivery, error)
	ReplayFailedDeliveries(ctx context.Context, endpoint string) (int64, error)
	Endpoints(ctx context.Context) ([]notify.EndpointStatus, error)
	SendsTo(endpoint string) bool
	Report(ctx context.Context, query *input.Fields) (report.Report, error)
	TestEndpoint(ctx context.Context, name string, by order.Actor) (webhook.TestResult, error)
}

type console struct {
	Config
	throttle  *throttle
	outageLog rate.Sometimes
	// cookieSuffix keeps apart deployments on one host, as cookies ignore ports.
	cookieSuffix string
	// rights is what each page or action needs, by its name.
	rights map[string]access.Right
}

func init() { gin.SetMode(gin.ReleaseMode) }

// New returns the handler for /admin and all below it.
func New(config Config) http.Handler {
	c := &console{
		Config: config, throttle: newThrottle(), rights: map[string]access.Right{},
		outageLog: rate.Sometimes{Interval: 5 * time.Second},
	}
	c.cookieSuffix = "_" + c.sign("cookie name")[:6]
	return c.router()
}

func secureHeaders(g *gin.Context) {
	g.Header("Content-Security-Policy", contentPolicy)
	g.Header("X-Content-Type-Options", "nosniff")
	g.Header("X-Frame-Options", "DENY")
	g.Header("Referrer-Policy", "same-origin")
	g.Header("Cache-Control", "no-store")
}

// notFound first leaves any deeper directory, where relative links would break.
func notFound(v *visit) error {
	if depth := strings.Count(strings.TrimPrefix(v.request.URL.EscapedPath(), directory), "/"); depth > 0 {
		return v.redirect(strings.Repeat("../", depth) + "not-found")
	}
	return signedIn(func(*visit) error { return &failure{http.StatusNotFound, "error.no_page"} })(v)
}
