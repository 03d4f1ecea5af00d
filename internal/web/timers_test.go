package web_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"lapse/internal/order"
)

func setTimer(name, body string, want shows) step {
	return step{call: "PUT /v1/orders/A/timers/" + name, body: body, status: 200, shows: want}
}

func (l *lapse) do(command order.Command) order.Decision {
	l.t.Helper()
	decision, err := l.config.Orders.Do(l.t.Context(), command)
	if err != nil {
		l.t.Fatal(err)
	}
	return decision
}

func TestTimers(t *testing.T) {
	l := serve(t)
	const payload = `[12345678901234567890.10,"x"]`
	receipt := setTimer("receipt%2F1", `{"after":"7d","payload":[ 12345678901234567890.10, "x" ]}`,
		shows{"name": "receipt/1", "at": "2030-01-09T12:00:00.000Z", "payload": payload, "only_if": "null"})
	now := setTimer("now", `{"after":"0s"}`, shows{"status": "fired", "payload": "null"})
	now.events = "order.timer/checker"
	gone := step{call: "DELETE /v1/orders/A/timers/now", status: 204}
	l.run(
		create("A", `"remind_before":["5m"]`),
		get("/v1/orders/A/timers", shows{"data": "[]", "next": "null"}),
		receipt, now,
		setTimer("now", now.body, now.shows),
		setTimer("past", `{"at":"2029-01-01T00:00:00Z","only_if":"paid"}`, shows{"status": "skipped"}),
		get("/v1/orders/A/timers", shows{"data.*.name": "past now receipt/1"}),
		get("/v1/orders/A/timers?limit=2", shows{"data.*.name": "past now"}),
		gone, gone,
		setTimer("past", `{"after":"8d","payload":false}`, shows{"status": "scheduled", "payload": "false"}),
		get("/v1/orders/A/timers", shows{"data.*.name": "receipt/1 past"}),
	)
	l.advance(7 * 24 * time.Hour)
	l.do(order.FireTimers{ID: "A"})
	l.run(receipt, get("/v1/events?type=order.timer", shows{"data.*.data.timer.name": "now receipt/1", "data.1.data.timer.payload": payload}))
}

func TestBadTimers(t *testing.T) {
	l := serve(t)
	const put = "PUT /v1/orders/A/timers/t"
	sized := func(bytes int) string { return `{"after":"1m","payload":"` + strings.Repeat("x", bytes-2) + `"}` }
	l.run(
		refused(put, `{"after":"1m"}`, 404, "order_not_found"),
		refused("DELETE /v1/orders/A/timers/t", "", 404, "order_not_found"),
		refused("GET /v1/orders/A/timers", "", 404, "order_not_found"),
		create("A"),
		invalid(put, `{}`, "after"),
		invalid(put, `{"after":"1m","at":"2031-01-01T00:00:00Z"}`, "at"),
		invalid(put, `{"after":60,"only_if":"shipped","when":1}`, "after only_if when"),
		invalid(put, sized(8<<10+1), "payload"),
		invalid(put+"%00", `{"after":"1m"}`, "name"),
		invalid("DELETE /v1/orders/A/timers/"+strings.Repeat("n", 129), "", "name"),
		get("/v1/orders/A/timers", shows{"data": "[]"}),
	)
	for n := range order.MaxTimers {
		l.call(setTimer(fmt.Sprint(n), `{"after":"1m"}`, nil))
	}
	l.do(order.Patch{ID: "A", Items: &order.Items{{SKU: "tea", Quantity: 1}}, Metadata: new(order.Object(`{"a":1}`)), Actor: order.ByAPI})
	oneTooMany := step{call: put, body: `{"after":"1m"}`, status: 409, shows: shows{"code": "too_many_timers", "order.items.0.sku": "tea", "order.metadata.a": "1"}}
	l.run(oneTooMany, setTimer("0", sized(8<<10), nil))
}

func TestReminders(t *testing.T) {
	l := serve(t)
	bad := func(list, fields string) step {
		return invalid("POST /v1/orders", create("A", `"remind_before":`+list).body, fields)
	}
	l.run(
		bad(`"5m"`, "remind_before"),
		bad(`["5m","0s",300,null,["1m"]]`, "remind_before[1] remind_before[2] remind_before[3] remind_before[4]"),
		bad(`[`+strings.Repeat(`"1m",`, 10)+`"1m"]`, "remind_before"),
		create("A", `"remind_before":["PT5M","300s","10m","1h"]`),
		step{call: "POST /v1/orders", body: create("A", `"remind_before":["60m","5m","10m"]`).body, status: 200},
		refused("POST /v1/orders", create("A").body, 409, "order_exists"),
	)
	for _, wait := range []time.Duration{21 * time.Minute, 5 * time.Minute} {
		l.advance(wait)
		l.do(order.FireTimers{ID: "A"})
	}
	l.run(get("/v1/events?type=order.reminder", shows{"data.*.data.reminder.before": "10m PT5M"}))
}
