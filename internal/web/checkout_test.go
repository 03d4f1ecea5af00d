package web_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"lapse/internal/order"
	"lapse/internal/web"
)

// checkoutOf creates an order and returns its checkout's path.
func (l *lapse) checkoutOf(id string, fields ...string) string {
	l.t.Helper()
	return "/v1/checkout/" + l.run(create(id, fields...)).at("checkout_token")
}

func TestWhereTheTokenShows(t *testing.T) {
	l := serve(t, withKeys, option{parts: func(l *lapse) {
		l.config.Log = slog.New(slog.NewTextHandler(&l.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	}})
	as := func(key string, s step) step { return s.with("Authorization", "Bearer "+key) }
	token := l.run(as("api", create("A"))).at("checkout_token")
	has := shows{"checkout_token": token}
	l.run(
		as("api", step{call: "POST /v1/orders", body: create("A").body, status: 200, shows: has}),
		as("api", get("/v1/orders/A", has)),
		as("admin", get("/v1/orders/A", has)),
	)
	for _, s := range []step{
		as("viewer", get("/v1/orders/A", nil)), as("api", get("/v1/orders", nil)), as("api", get("/v1/events", nil)),
		as("admin", get("/v1/admin/closures", nil)), as("api", pay("A")),
		as("api", refused("POST /v1/orders", create("A", `"grace":"1s"`).body, 409, "order_exists")),
		get("/v1/checkout/"+token, nil), refused("GET /v1/checkout/"+token+"/other", "", 404, "route_not_found"),
	} {
		if got := l.run(s); strings.Contains(got.at(""), token) || strings.Contains(got.at(""), "checkout_token") {
			t.Errorf("%s shows the token: %s", s.call, got.body)
		}
	}
	if log := l.log.String(); strings.Contains(log, token) || !strings.Contains(log, "/v1/checkout/:token") {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestCountdownAndCancel(t *testing.T) {
	l := serve(t)
	a, b := l.checkoutOf("订单/1", `"timeout":"1m"`, `"grace":"1m"`), l.checkoutOf("B")
	l.advance(time.Minute - time.Millisecond)
	l.run(get(a+"?_=1", shows{"id": "订单/1", "payable": "true", "remaining_ms": "1", "server_time": "2030-01-02T12:00:59.999Z"}))
	l.advance(time.Millisecond)
	l.run(get(a, shows{"status": "pending", "payable": "false", "remaining_ms": "0"}))
	l.advance(time.Second)
	closed := shows{"status": "closed", "close_reason": "cancelled", "remaining_ms": "0"}
	l.run(
		invalid("POST "+a+"/cancel", `{"note":"x"}`, "note"),
		step{call: "POST " + a + "/cancel", status: 200, shows: closed, events: "order.closed/buyer"},
		step{call: "POST " + a + "/cancel", status: 200, shows: closed},
		pay("B"),
		step{call: "POST " + b + "/cancel", status: 409, shows: shows{"code": "already_paid", "order.status": "paid", "order.remaining_ms": "0"}},
	)
}

func TestCancelErrorsShowOnlyTheView(t *testing.T) {
	l := serve(t, option{parts: func(l *lapse) {
		l.config.Checkout = l.checkout(l.store, func(ctx context.Context, id string) (order.Order, error) {
			found, err := l.store.Order(ctx, id)
			if err != nil || id == "unavailable" {
				return order.Order{}, order.ErrUnavailable
			}
			return order.Order{}, &order.Refusal{Code: order.Code(id), Message: "secret", Order: &found, Payment: &order.Payment{PaymentID: "secret"}}
		})
	}})
	for code, status := range map[string]int{"already_paid": 409, "amount_mismatch": 409, "payment_unconfirmed": 503, "unavailable": 503} {
		path := l.checkoutOf(code, `"customer_id":"secret"`, `"metadata":{"k":"secret"}`)
		if got := l.run(refused("POST "+path+"/cancel", "", status, code)); strings.Contains(got.at(""), "secret") {
			t.Errorf("%s: the reply is %s", code, got.body)
		}
	}
}

func TestWrongTokensLearnNothing(t *testing.T) {
	l := serve(t)
	good := strings.TrimPrefix(l.checkoutOf("A"), "/v1/checkout/")
	want := l.run(refused("GET /v1/checkout/A", "", 404, "checkout_not_found")).at("")
	for _, token := range []string{
		good + "A", good + "=", good + "%0A", good[1:], "%00", strings.Repeat("A", 5000),
		l.config.Checkout.Token(&order.Order{ID: "gone", CreatedAt: order.TimeOf(start)}),
		l.config.Checkout.Token(&order.Order{ID: "A", CreatedAt: order.TimeOf(start) - 1}),
	} {
		for _, call := range []string{"GET /v1/checkout/T", "GET /v1/checkout/T/stream", "POST /v1/checkout/T/cancel"} {
			l.run(step{call: strings.Replace(call, "/T", "/"+token, 1), status: 404, shows: shows{"": want}})
		}
	}
}

func allowing(origins ...string) option {
	return option{config: func(c *web.Config) { c.CORSOrigins = origins }}
}

func TestCORS(t *testing.T) {
	const shop, grant = "https://shop.example", "Access-Control-Allow-Origin:"
	for setting, l := range map[string]*lapse{shop: serve(t, allowing("https://m.example", shop)), "*": serve(t, allowing("*"))} {
		path := l.checkoutOf("A")
		for call, status := range map[string]int{
			"GET " + path: 200, "HEAD " + path + "/stream": 200, "GET /v1/checkout/bad": 404, "GET " + path + "/other": 404,
			"PUT " + path: 405, "OPTIONS " + path + "/cancel": 204, "OPTIONS /v1/checkout/bad": 204,
		} {
			want := shows{grant: setting, "Vary:": "Origin", "Access-Control-Expose-Headers:": "Retry-After, X-Request-Id"}
			if status == 204 {
				want["Access-Control-Allow-Methods:"] = "GET, HEAD, POST"
			}
			l.run(step{call: call, status: status, shows: want}.with("Origin", shop))
		}
	}
	serve(t, withKeys, allowing(shop)).run(
		step{call: "OPTIONS /v1/checkout/bad", status: 204, shows: shows{grant: "", "Vary:": "Origin"}}.with("Origin", "http://shop.example"),
		step{call: "GET /v1/orders", status: 401, shows: shows{grant: "", "Vary:": ""}}.with("Origin", shop),
	)
}
