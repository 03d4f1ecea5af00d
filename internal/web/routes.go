package web

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"lapse/internal/config/access"
	"lapse/internal/input"
	"lapse/internal/web/checkout"
)

// getOrHead is how every readable route is registered: probes often send HEAD.
var getOrHead = []string{http.MethodGet, http.MethodHead}

func (a *api) router() *gin.Engine {
	engine := gin.New()
	engine.ForwardedByClientIP = false
	engine.HandleMethodNotAllowed = true
	// A client that built /v1/orders/ from an empty id must not be sent to the list.
	engine.RedirectTrailingSlash = false
	// Ids may hold an encoded slash, or a plus that gin would turn into a space.
	engine.UseRawPath, engine.UnescapePathValues = true, false

	engine.Use(drainUpload, a.wrapRequest, a.cors)
	engine.NoRoute(func(c *gin.Context) { a.fail(c, errNoRoute) })
	engine.NoMethod(func(c *gin.Context) { a.fail(c, errNoMethod) })

	for segment, pages := range a.Pages {
		engine.Any("/"+segment, gin.WrapH(pages))
		engine.Any("/"+segment+"/*path", gin.WrapH(pages))
	}
	engine.Match(getOrHead, "/", a.open(index))
	engine.Match(getOrHead, "/healthz", a.open(health))
	engine.Match(getOrHead, "/readyz", a.open(a.readiness))
	if !a.MetricsElsewhere {
		engine.Match(getOrHead, "/metrics", a.open(a.serveMetrics))
	}
	engine.Match(getOrHead, "/openapi.json", a.open(openAPI))

	if a.Tracer != nil {
		engine.Use(a.trace) // Only the routes below get it, so probes make no spans.
	}
	shop := routes{api: a, group: engine.Group("/v1")}
	shop.write(http.MethodPost, "/orders", access.Sell, a.createOrder)
	shop.read("/orders", access.ReadOrders, bounded(a.listOrders))
	shop.read("/orders/:id", access.ReadOrders, bounded(a.getOrder))
	shop.write(http.MethodPatch, "/orders/:id", access.Sell, changeOrder(a, input.Patch))
	shop.write(http.MethodPost, "/orders/:id/pay", access.Sell, a.payOrder)
	shop.write(http.MethodPost, "/orders/:id/confirm", access.ActOnOrders, changeOrder(a, input.Confirm))
	shop.write(http.MethodPost, "/orders/:id/cancel", access.ActOnOrders, changeOrder(a, input.Cancel))
	shop.write(http.MethodPut, "/orders/:id/deadline", access.ActOnOrders, changeOrder(a, input.MoveDeadline))
	shop.write(http.MethodPost, "/orders/:id/reopen", access.ActOnOrders, changeOrder(a, input.Reopen))
	shop.read("/orders/:id/events", access.ReadOrders, bounded(a.listOrderEvents))
	shop.read("/orders/:id/payments", access.ReadOrders, bounded(a.listOrderPayments))
	shop.write(http.MethodPost, "/orders/:id/payments/:payment_id/resolve", access.ActOnOrders, changePayment(a, http.StatusOK, input.Resolve))
	shop.write(http.MethodPost, "/orders/:id/payments/:payment_id/refund", access.Refund, changePayment(a, http.StatusAccepted, input.RequestRefund))
	shop.write(http.MethodPost, "/orders/:id/refunds", access.Refund, a.createRefund)
	shop.read("/orders/:id/refunds", access.ReadOrders, bounded(a.listRefunds))
	shop.write(http.MethodPost, "/orders/:id/trades", access.Sell, a.addTrade)
	shop.read("/orders/:id/trades", access.ReadOrders, bounded(a.listTrades))
	shop.write(http.MethodPost, "/orders/:id/trades/:trade_id/close", access.ActOnOrders, a.closeTrade)
	shop.write(http.MethodPost, "/orders/:id/sync", access.ActOnOrders, a.syncOrder)
	shop.read("/orders/:id/timers", access.ReadOrders, bounded(a.listTimers))
	shop.write(http.MethodPut, "/orders/:id/timers/:name", access.Sell, a.setTimer)
	shop.write(http.MethodDelete, "/orders/:id/timers/:name", access.Sell, a.deleteTimer)
	shop.read("/payments", access.ReadOrders, bounded(a.listPayments))
	shop.read("/events", access.ReadFeed, a.readFeed)
	shop.read("/stock", access.ReadOrders, bounded(a.listStock))
	shop.write(http.MethodPut, "/stock", access.SetStock, bounded(a.setManyStock))
	shop.read("/stock/:sku", access.ReadOrders, bounded(a.getStock))
	shop.write(http.MethodPut, "/stock/:sku", access.SetStock, bounded(a.setStock))
	shop.write(http.MethodDelete, "/stock/:sku", access.SetStock, bounded(a.deleteStock))

	engine.POST("/v1/providers/:name/notify", a.open(a.takeNotice))
	engine.POST("/v1/providers/:name/notify/", a.open(a.takeNotice)) // A provider follows no redirect.

	for _, name := range []string{"countdown.js", "pay.js", "pay.css"} {
		engine.Match(getOrHead, checkout.Prefix+name, checkoutAsset(name))
	}
	buyer := engine.Group(checkout.Prefix + ":token")
	buyer.Match(getOrHead, "/pay", a.open(a.paymentPage))
	buyer.Match(getOrHead, "/return", a.open(a.returnFromProvider))
	buyer.POST("/trades", a.buyer(a.openForBuyer))
	buyer.Match(getOrHead, "", a.buyer(a.getCheckout))
	buyer.Match(getOrHead, "/stream", a.buyer(a.streamCheckout))
	buyer.POST("/cancel", a.buyer(a.changeCheckout(a.Checkout.Cancel)))
	buyer.POST("/sync", a.buyer(a.changeCheckout(a.Checkout.Sync)))
	for _, path := range []string{"", "/stream", "/cancel", "/sync", "/trades"} {
		buyer.OPTIONS(path, preflight)
	}

	admin := routes{api: a, group: engine.Group("/v1/admin")}
	admin.read("/closures", access.Watch, bounded(a.listClosures))
	admin.read("/status", access.Watch, bounded(a.status))
	admin.write(http.MethodPost, "/checker/pause", access.SteerClosing, bounded(a.setPaused(true)))
	admin.write(http.MethodPost, "/checker/resume", access.SteerClosing, bounded(a.setPaused(false)))
	admin.write(http.MethodPost, "/extend", access.SteerClosing, a.extendOrders)
	admin.write(http.MethodPost, "/erase", access.ManageData, a.erase)
	admin.group.POST("/import", a.guarded(access.ManageData, queryFields, a.importOrders))
	admin.read("/report", access.ReadReports, a.getReport)
	admin.read("/ledger", access.ReadReports, bounded(a.readLedger))
	admin.read("/export", access.Export, a.exportOrders)
	admin.read("/unmatched-payments", access.Watch, bounded(a.listUnmatched))
	admin.write(http.MethodPost, "/unmatched-payments/:provider/:payment_id/dismiss", access.Overrule, bounded(a.dismissUnmatched))
	admin.read("/unknown-trades", access.Watch, bounded(a.listUnknownTrades))
	admin.read("/deliveries", access.Watch, bounded(a.listDeliveries))
	admin.write(http.MethodPost, "/deliveries/replay", access.ManageWebhooks, a.replayFailedDeliveries)
	admin.write(http.MethodPost, "/deliveries/:event_id/replay", access.ManageWebhooks, bounded(a.replayDelivery))
	admin.write(http.MethodPost, "/endpoints/:name/test", access.ManageWebhooks, a.testEndpoint)
	admin.write(http.MethodDelete, "/endpoints/:name", access.ManageWebhooks, a.deleteEndpoint)
	if a.AdvanceClock != nil {
		admin.write(http.MethodPost, "/test/advance", access.SteerClosing, a.advanceClock)
	}
	return engine
}

// handler either replies or returns the error to reply with.
type handler func(ctx context.Context, r request) error

// routes registers handlers that need a key.
type routes struct {
	api   *api
	group *gin.RouterGroup
}

// read registers a handler whose fields are the URL's query.
func (rs routes) read(path string, right access.Right, handle handler) {
	rs.group.Match(getOrHead, path, rs.api.guarded(right, queryFields, handle))
}

// write registers a handler whose fields are the JSON body.
func (rs routes) write(method, path string, right access.Right, handle handler) {
	rs.group.Handle(method, path, rs.api.guarded(right, rs.api.bodyFields, handle))
}

// guarded checks the key before it reads anything else of the request.
func (a *api) guarded(right access.Right, read func(*http.Request) (*input.Fields, error), handle handler) gin.HandlerFunc {
	return a.open(func(ctx context.Context, r request) (err error) {
		if r.role, r.actor, err = a.authorize(r.gin, right); err != nil {
			return err
		}
		if r.fields, err = read(r.gin.Request); err != nil {
			return err
		}
		return handle(ctx, r)
	})
}

// open serves a handler to anyone.
func (a *api) open(handle handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		if err := handle(c.Request.Context(), request{gin: c}); err != nil {
			a.fail(c, err)
		}
	}
}

// bounded is for handlers that wait on the database themselves. Commands have
// the service's own deadline.
func bounded(handle handler) handler {
	return func(ctx context.Context, r request) error {
		ctx, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		return handle(ctx, r)
	}
}
