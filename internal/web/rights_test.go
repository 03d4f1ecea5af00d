package web_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"lapse/internal/config/access"
	"lapse/internal/web"

	"github.com/gin-gonic/gin"
)

var withKeys = option{config: func(c *web.Config) {
	c.Keys = access.NewKeyring(access.Keys{}.With(access.API, "api").With(access.Admin, "admin").With(access.Support, "support").With(access.Viewer, "viewer"))
}}

// whoMay lists every route under those who may call it. It must not be derived from the table of rights.
var whoMay = map[string][]string{
	"anyone": {
		"GET /", "GET /healthz", "GET /readyz", "GET /openapi.json", "POST /v1/providers/{name}/notify", "POST /v1/providers/{name}/notify/",
		"GET /v1/checkout/countdown.js", "GET /v1/checkout/pay.js", "GET /v1/checkout/pay.css",
		"GET /v1/checkout/{token}", "GET /v1/checkout/{token}/pay", "GET /v1/checkout/{token}/return", "GET /v1/checkout/{token}/stream",
		"POST /v1/checkout/{token}/trades", "POST /v1/checkout/{token}/cancel", "POST /v1/checkout/{token}/sync",
		"OPTIONS /v1/checkout/{token}", "OPTIONS /v1/checkout/{token}/stream",
		"OPTIONS /v1/checkout/{token}/trades", "OPTIONS /v1/checkout/{token}/cancel", "OPTIONS /v1/checkout/{token}/sync",
	},
	"viewer support api admin": {
		"GET /v1/orders", "GET /v1/orders/{id}", "GET /v1/orders/{id}/events", "GET /v1/orders/{id}/payments", "GET /v1/orders/{id}/refunds",
		"GET /v1/orders/{id}/trades", "GET /v1/orders/{id}/timers", "GET /v1/payments", "GET /v1/stock", "GET /v1/stock/{sku}",
	},
	"viewer api admin": {"GET /v1/events"},
	"viewer support admin": {
		"GET /v1/admin/closures", "GET /v1/admin/status", "GET /v1/admin/unmatched-payments", "GET /v1/admin/unknown-trades", "GET /v1/admin/deliveries",
	},
	"viewer admin": {"GET /metrics", "GET /v1/admin/report", "GET /v1/admin/ledger", "GET /v1/admin/export"},
	"support api admin": {
		"POST /v1/orders/{id}/confirm", "POST /v1/orders/{id}/cancel", "PUT /v1/orders/{id}/deadline", "POST /v1/orders/{id}/reopen",
		"POST /v1/orders/{id}/payments/{payment_id}/resolve", "POST /v1/orders/{id}/payments/{payment_id}/refund", "POST /v1/orders/{id}/refunds",
		"POST /v1/orders/{id}/trades/{trade_id}/close", "POST /v1/orders/{id}/sync",
	},
	"api admin": {
		"POST /v1/orders", "PATCH /v1/orders/{id}", "POST /v1/orders/{id}/pay", "POST /v1/orders/{id}/trades",
		"PUT /v1/orders/{id}/timers/{name}", "DELETE /v1/orders/{id}/timers/{name}", "PUT /v1/stock", "PUT /v1/stock/{sku}", "DELETE /v1/stock/{sku}",
	},
	"admin": {
		"POST /v1/admin/checker/pause", "POST /v1/admin/checker/resume", "POST /v1/admin/extend", "POST /v1/admin/test/advance",
		"POST /v1/admin/erase", "POST /v1/admin/import", "POST /v1/admin/unmatched-payments/{provider}/{payment_id}/dismiss",
		"POST /v1/admin/deliveries/replay", "POST /v1/admin/deliveries/{event_id}/replay",
		"POST /v1/admin/endpoints/{name}/test", "DELETE /v1/admin/endpoints/{name}",
	},
}

var ginParameter = regexp.MustCompile(`:(\w+)`)

func callersOf(t *testing.T, call string) []string {
	t.Helper()
	for callers, calls := range whoMay {
		if slices.Contains(calls, call) {
			return strings.Fields(callers)
		}
	}
	t.Fatalf("whoMay does not list the route %s", call)
	return nil
}

func TestEveryRouteWithEveryRole(t *testing.T) {
	l := serve(t, withKeys)
	for _, route := range web.NewServer(l.config).Handler.(*gin.Engine).Routes() {
		path := ginParameter.ReplaceAllString(route.Path, "{$1}")
		callers := callersOf(t, strings.Replace(route.Method+" "+path, "HEAD", "GET", 1))
		for key, denial := range map[string]int{"": 401, "wrong": 401, "viewer": 403, "support": 403, "api": 403, "admin": 403} {
			// The slash that a provider may add is not in the document.
			call := route.Method + " " + strings.Replace(pathParameter.ReplaceAllString(path, "x"), "notify/", "notify", 1)
			got, err := l.send(step{call: call}.with("Authorization", "Bearer "+key), nil)
			allowed, served := callers[0] == "anyone" || slices.Contains(callers, key), slices.Contains([]int{200, 204, 303, 404, 422}, got.status)
			if err != nil || served != allowed || (!served && got.status != denial) {
				t.Errorf("%s %s with the key %q: got %d, %v", route.Method, path, key, got.status, err)
			}
		}
	}
}

func TestSupportGetsNoTokenAndForcesNoTrade(t *testing.T) {
	serve(t, withKeys).run(
		create("A").with("Authorization", "Bearer api"),
		get("/v1/orders/A", shows{"checkout_token": "absent"}).with("Authorization", "Bearer support"),
		refused("POST /v1/orders/A/trades/x/close", `{"force":true}`, 403, "forbidden").with("Authorization", "Bearer support"),
	)
}

func TestKeysDecideTheActor(t *testing.T) {
	l := serve(t, withKeys)
	proxied := create("A")
	proxied.headers = map[string]string{"Authorization": "Bearer api", "Host": "lapse.example", "X-Forwarded-For": "192.0.2.1"}
	l.run(
		refused("POST /v1/orders", `{`, 401, "unauthorized"),
		proxied,
		refused("POST /v1/orders/A/cancel", "", 403, "forbidden").with("Authorization", "Bearer viewer"),
		step{call: "POST /v1/orders/A/confirm", status: 200, events: "order.confirmed/admin"}.with("Authorization", "Bearer support"),
		step{call: "POST /v1/orders/A/cancel", status: 200, events: "order.closed/admin"}.with("Authorization", "Bearer admin"),
	)
}
