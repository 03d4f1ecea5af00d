package web_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"lapse/internal/order"
)

func TestCreate(t *testing.T) {
	l := serve(t)
	first := create("A", `"expires_at":"2030-01-02T20:00:05.0001+08:00"`, `"grace":"2s"`, `"customer_id":42`, `"payment_check":false`,
		`"items":[{"sku":"tea"}]`, `"metadata":{"n":12345678901234567890.10,"k":1}`)
	first.shows = shows{
		"Location:": "/v1/orders/A", "status": "pending", "customer_id": "42", "version": "1",
		"created_at": "2030-01-02T12:00:00.000Z", "expires_at": "2030-01-02T12:00:05.001Z", "closes_at": "2030-01-02T12:00:07.001Z",
		"items": `[{"sku":"tea","quantity":1}]`, "metadata": `{"n":12345678901234567890.10,"k":1}`,
	}
	created := l.run(first)
	l.run(get("/v1/orders/A", shows{"": created.at("")}), pay("A"))

	l.advance(time.Hour)
	respelt := "\uFEFF" + `{"currency":"usd","amount":"100","id":"A","expires_at":"2030-01-02T12:00:05.001Z","grace":"PT2S","timeout":null,
		"customer_id":"42","payment_check":false,"items":[{"quantity":1,"sku":"tea"}],"metadata":{"k":1,"n":12345678901234567890.10}}`
	l.run(
		step{call: first.call, body: respelt, status: 200, shows: shows{"status": "paid", "Location:": ""}}.with("Content-Type", "text/plain"),
		step{call: first.call, body: create("A").body, status: 409, shows: shows{"code": "order_exists", "order.status": "paid"}},
		invalid(first.call, strings.Replace(first.body, `"A"`, `"B"`, 1), "expires_at"),
		refused("GET /v1/orders/B", "", 404, "order_not_found"),
		create("C", `"metadata":[]`),
		get("/v1/orders/C", shows{"expires_at": "2030-01-02T13:30:00.000Z", "items": "[]", "metadata": "{}", "customer_id": "null"}),
	)
}

func TestAnOrdersReplyHoldsNoMarkup(t *testing.T) {
	got := serve(t).run(create("A", `"items":[{"sku":"</script>"}]`, `"metadata":{"<b>":"&"}`))
	if body := string(got.body); strings.ContainsAny(body, "<>&") || !strings.Contains(body, `"sku":"\u003c/script\u003e"`) {
		t.Error(body)
	}
}

func TestCreateWithoutID(t *testing.T) {
	l := serve(t)
	anonymous := step{call: "POST /v1/orders", body: `{"amount":0,"currency":"USD"}`, status: 201, events: "order.created/api"}
	l.run(anonymous, anonymous)
	id := l.run(anonymous.with("Idempotency-Key", "k1")).at("id")
	l.run(
		step{call: anonymous.call, body: anonymous.body, status: 200, shows: shows{"id": id}}.with("Idempotency-Key", "k1"),
		refused(anonymous.call, `{"amount":1,"currency":"USD"}`, 409, "order_exists").with("Idempotency-Key", "k1"),
		anonymous.with("Idempotency-Key", "k2"),
		create("own").with("Idempotency-Key", "k1"),
	)
}

func TestStateTable(t *testing.T) {
	type result struct{ code, status, events string } // no code means 200
	l := serve(t)
	for n, row := range []struct {
		method, action, body  string
		pending, paid, closed result
	}{
		{"POST", "/pay", `{"payment_id":"new"}`,
			result{"", "paid", "order.paid/api"},
			result{"already_paid", "paid", "payment.flagged/api"}, result{"order_closed", "closed", "payment.flagged/api"}},
		{"POST", "/pay", `{"payment_id":"new","amount":99}`,
			result{"amount_mismatch", "pending", "payment.flagged/api"},
			result{"already_paid", "paid", "payment.flagged/api"}, result{"order_closed", "closed", "payment.flagged/api"}},
		{"POST", "/cancel", ``,
			result{"", "closed", "order.closed/api"}, result{"already_paid", "paid", ""}, result{"", "closed", ""}},
		{"PUT", "/deadline", `{"timeout":"1m"}`,
			result{"", "pending", "order.deadline_changed/api"}, result{"already_paid", "paid", ""}, result{"order_closed", "closed", ""}},
		{"POST", "/reopen", `{"timeout":"1m"}`,
			result{"order_pending", "pending", ""}, result{"already_paid", "paid", ""}, result{"", "pending", "order.reopened/api"}},
		{"PATCH", "", `{"amount":5}`,
			result{"", "pending", "order.updated/api"}, result{"already_paid", "paid", ""}, result{"order_closed", "closed", ""}},
		{"PATCH", "", `{"metadata":{"a":1}}`,
			result{"", "pending", "order.updated/api"}, result{"", "paid", "order.updated/api"}, result{"", "closed", "order.updated/api"}},
	} {
		l.run(refused(row.method+" /v1/orders/unknown"+row.action, row.body, 404, "order_not_found"))
		for from, want := range map[order.Status]result{order.Pending: row.pending, order.Paid: row.paid, order.Closed: row.closed} {
			id := fmt.Sprint(from, n)
			l.run(create(id))
			switch from {
			case order.Paid:
				l.run(pay(id))
			case order.Closed:
				l.run(cancel(id))
			}
			s := step{call: row.method + " /v1/orders/" + id + row.action, body: row.body, events: want.events}
			s.status, s.shows = 200, shows{"status": want.status}
			if want.code != "" {
				s.status, s.shows = 409, shows{"code": want.code, "order.status": want.status}
			}
			l.run(s, get("/v1/orders/"+id, shows{"status": want.status}))
		}
	}
}

func TestChangesAndTheirTimeline(t *testing.T) {
	l := serve(t)
	l.run(create("A", `"grace":"1s"`, `"items":[{"sku":"tea"}]`))
	l.advance(time.Minute)
	l.run(
		step{call: "PATCH /v1/orders/A", body: `{"amount":7,"items":[],"if_version":1}`, status: 200, events: "order.updated/api",
			shows: shows{"amount": "7", "items": "[]", "expires_at": "2030-01-02T12:30:00.000Z"}},
		refused("PATCH /v1/orders/A", `{"amount":8,"if_version":1}`, 409, "version_conflict"),
		refused("POST /v1/orders/A/cancel", `{"if_version":1}`, 409, "version_conflict"),
		refused("PUT /v1/orders/A/deadline", `{"timeout":"5s","if_version":1}`, 409, "version_conflict"),
		refused("POST /v1/orders/A/reopen", `{"timeout":"5s","if_version":1}`, 409, "version_conflict"),
		step{call: "PUT /v1/orders/A/deadline", body: `{"timeout":"5s","note":"hurry","if_version":2}`, status: 200,
			events: "order.deadline_changed/api", shows: shows{"closes_at": "2030-01-02T12:01:06.000Z"}},
	)
	l.advance(6 * time.Second)
	if _, err := l.config.Orders.Do(t.Context(), order.Expire{ID: "A"}); err != nil {
		t.Fatal(err)
	}
	l.advance(time.Second)
	l.run(
		step{call: "POST /v1/orders/A/cancel", status: 200, shows: shows{"close_reason": "timeout", "closed_at": "2030-01-02T12:01:06.000Z"}},
		step{call: "POST /v1/orders/A/reopen", body: `{"expires_at":"2030-01-03T00:00:00Z","note":"<b>\u0000'"}`, status: 200,
			events: "order.reopened/api", shows: shows{"expires_at": "2030-01-03T00:00:00.000Z", "close_reason": "null"}},
		get("/v1/orders/A/events", shows{
			"data.*.type":              "order.created order.updated order.deadline_changed order.closed order.reopened",
			"data.*.data.note":         "absent absent hurry absent <b>\x00'",
			"data.*.data.order.amount": "100 7 7 7 7",
		}),
		refused("GET /v1/orders/B/events", "", 404, "order_not_found"),
	)
}

func TestFlaggedPayments(t *testing.T) {
	l := serve(t)
	const payA, refund, accept = "POST /v1/orders/A/pay", `{"resolution":"refunded"}`, `{"resolution":"accepted"}`
	resolve := func(payment string) string { return "POST /v1/orders/A/payments/" + payment + "/resolve" }
	flagged := func(body, outcome string) step {
		return step{call: payA, body: body, status: 409, events: "payment.flagged/api", shows: shows{"payment.outcome": outcome}}
	}
	l.run(
		create("A"),
		flagged(`{"payment_id":"eur/1","currency":"eur"}`, "mismatch"),
		cancel("A"),
		flagged(`{"payment_id":2,"paid_at":"2030-01-02T11:00:00.0009Z"}`, "late"),
		refused(payA, `{"payment_id":"2"}`, 409, "order_closed"),
		get("/v1/payments?flagged=true", shows{"data.*.payment_id": "2 eur/1"}),

		step{call: resolve("2"), body: accept, status: 200, events: "order.paid/api payment.resolved/api", shows: shows{"resolution": "accepted"}},
		step{call: payA, body: `{"payment_id":2}`, status: 200, shows: shows{"status": "paid", "paid_at": "2030-01-02T11:00:00.000Z"}},
		refused(resolve("eur%2F1"), accept, 409, "already_paid"),
		step{call: resolve("eur%2F1"), body: refund, status: 200, events: "payment.resolved/api"},
		step{call: resolve("eur%2F1"), body: refund, status: 200, shows: shows{"payment_id": "eur/1"}},
		refused(resolve("eur%2F1"), `{"resolution":"dismissed"}`, 409, "already_resolved"),
		refused(resolve("3"), refund, 404, "payment_not_found"),
		refused(resolve("%00"), refund, 404, "payment_not_found"),

		create("B"), pay("B"),
		refused("POST /v1/orders/B/payments/first/resolve", refund, 409, "payment_not_flagged"),
		get("/v1/payments?flagged=true", shows{"data": "[]"}),
		get("/v1/payments?payment_id=first", shows{"data.*.order_id": "B"}),
		get("/v1/orders/A/payments", shows{"data.*.resolution": "refunded accepted"}),
		refused("GET /v1/orders/C/payments", "", 404, "order_not_found"),
	)
}

func TestAwkwardIDs(t *testing.T) {
	l := serve(t)
	for _, id := range []string{
		"007", "7", "Ab1", "ab1", "#1001", "INV/2026/7", "订单-1", "订单/2", "a+b", "a b", "a+b/c", "100%", "%2F", "%41", "A",
		"a?b=c", "/", "../x", "a/pay", "pay", ":id", "*", "a;b,c", `"';--`, strings.Repeat("x", 128),
	} {
		path := l.run(create(id)).at("Location:")
		l.run(get(path, shows{"id": id}), pay(url.PathEscape(id)), get(path+"/payments", shows{"data.*.order_id": id}))
	}
	l.run(get("/v1/orders/a%2bb%2fc", shows{"id": "a+b/c"}), get("/v1/orders/%41", shows{"id": "A"}))
	for _, impossible := range []string{"%00", "%FF", "%20A", "%2E%2E", strings.Repeat("x", 129)} {
		l.run(
			refused("GET /v1/orders/"+impossible, "", 404, "order_not_found"),
			refused("POST /v1/orders/"+impossible+"/cancel", "", 404, "order_not_found"),
		)
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	l := serve(t)
	before := l.run(create("A"), get("/v1/orders", nil)).at("data.0")
	l.run(
		refused("POST /v1/orders", `{"amount":1,"currency":"USD"`, 400, "malformed_json"),
		refused("POST /v1/orders", `{"amount":1,"amount":2,"currency":"USD"}`, 400, "malformed_json"),
		refused("POST /v1/orders/A/cancel", `{} x`, 400, "malformed_json"),
		refused("POST /v1/orders", strings.Repeat("[", 100_000), 400, "malformed_json"),
		invalid("POST /v1/orders", ``, "amount currency"),
		invalid("POST /v1/orders", `{"amount":1.5,"currency":"$","timeuot":"5s","items":[{}]}`, "amount currency items[0].sku timeuot"),
		invalid("PATCH /v1/orders/A", `{"timeout":"1s"}`, "timeout"),
		invalid("POST /v1/orders/A/pay", `{"amount":-1}`, "payment_id amount"),
		invalid("POST /v1/orders/A/cancel", `{"note":"`+strings.Repeat("x", 1001)+`"}`, "note"),
		invalid("POST /v1/orders/A/cancel", `{"if_version":0}`, "if_version"),
		invalid("POST /v1/orders/A/cancel?if_version=9", ``, "if_version"),
		invalid("PUT /v1/orders/A/deadline", `{}`, "timeout"),
		invalid("PUT /v1/orders/A/deadline", `{"timeout":"0s"}`, "timeout"),
		invalid("PUT /v1/orders/A/deadline", `{"expires_at":"2030-01-02T11:00:00Z"}`, "expires_at"),
		invalid("POST /v1/orders/A/reopen", `{"expires_at":"2031-01-02T11:00:00"}`, "expires_at"),
		invalid("POST /v1/orders/A/payments/p/resolve", `{"resolution":"ignored"}`, "resolution"),
		invalid("POST /v1/admin/extend", `{}`, "expiring_before expires_at"),
		invalid("POST /v1/admin/checker/pause", `{"for":"5m"}`, "for"),
		invalid("GET /v1/orders/A?expand=1", "", "expand"),
		invalid("GET /v1/orders?status=open&customer_id=&limit=1001&offset=5", "", "status customer_id limit offset"),
		invalid("GET /v1/orders?status=paid&status=closed&after=nonsense&limit=0", "", "status after limit"),
		invalid("GET /v1/orders?created_from=2030-01-02T20:00:00+08:00", "", "created_from"),
		invalid("GET /v1/orders?customer_id=100%", "", "query"),
		invalid("GET /v1/payments?flagged=yes", "", "flagged"),
		invalid("GET /v1/events?after=-1&type=order.lost&wait=31s", "", "after type wait"),
		invalid("GET /v1/events?after=9223372036854775807", "", "after"),
		invalid("GET /v1/admin/closures?state=late", "", "state"),
		invalid("GET /v1/admin/status?full", "", "full"),
		get("/v1/orders", shows{"data.*": before}),
		get("/v1/admin/status", shows{"paused": "false"}),
	)
}
