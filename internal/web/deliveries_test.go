package web_test

import (
	"context"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lapse/internal/notify"
	"lapse/internal/notify/webhook"
	"lapse/internal/order"
	"lapse/internal/web"
)

var failedDelivery = notify.Delivery{
	EventID: "evt_7_1", Endpoint: "default", EventType: order.OrderClosed, OrderID: "A", Status: notify.DeliveryFailed, CreatedAt: order.TimeOf(start),
	Attempts: []notify.Attempt{
		{At: order.TimeOf(start), Error: "connection refused"},
		{At: order.TimeOf(start), Status: new(500), Error: "oops", DurationMS: 3},
	},
}

// deliveries holds failedDelivery, and notes what it is asked.
type deliveries struct {
	mu      sync.Mutex
	queries []notify.DeliveryQuery
}

func (d *deliveries) Deliveries(_ context.Context, query notify.DeliveryQuery) (page order.Page[notify.Delivery], err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.queries = append(d.queries, query); query.Status == failedDelivery.Status {
		page.Data = append(page.Data, failedDelivery)
	}
	return page, nil
}

func (*deliveries) ReplayDelivery(_ context.Context, eventID, _ string) (notify.Delivery, error) {
	if eventID != failedDelivery.EventID {
		return notify.Delivery{}, &order.Refusal{Code: order.CodeDeliveryNotFound, Message: "No such delivery."}
	}
	replayed := failedDelivery
	replayed.Status, replayed.NextAttemptAt = notify.DeliveryPending, order.TimeOf(start)
	return replayed, nil
}

func (*deliveries) ReplayFailedDeliveries(context.Context, string) (int64, error) { return 1, nil }

// The end-to-end tests cover endpoints that exist.
func (*deliveries) TestEndpoint(context.Context, string, order.Actor) (webhook.TestResult, error) {
	return webhook.TestResult{}, notify.EndpointNotFound()
}

func (*deliveries) DeleteEndpoint(context.Context, string) error { return notify.EndpointNotFound() }

func TestDeliveries(t *testing.T) {
	record := &deliveries{}
	l := serve(t, option{config: func(c *web.Config) { c.Deliveries = record }})
	const list = "/v1/admin/deliveries"
	cursor := order.Cursor{Number: 9}
	l.run(
		get(list+"?status=failed", shows{"data.0.attempts.*.status": "null 500", "data.0.next_attempt_at": "null", "next": "null"}),
		get(list+"?order_id=INV%2F7&limit=2&after="+cursor.String(), shows{"data": "[]"}),
		invalid("GET "+list+"?status=lost&order=A", "", "status order"),
		step{call: "POST " + list + "/evt_7_1/replay", status: 200, shows: shows{"status": "pending"}},
		refused("POST "+list+"/evt_8_1/replay", "", 404, "delivery_not_found"),
		step{call: "POST " + list + "/replay", status: 200, shows: shows{"replayed": "1"}},
		invalid("POST "+list+"/replay", `{"order_id":"A"}`, "order_id"),
		invalid("POST "+list+"/replay?order_id=A", "", "order_id"),
	)
	record.mu.Lock()
	defer record.mu.Unlock()
	if diff := cmp.Diff([]notify.DeliveryQuery{
		{Status: notify.DeliveryFailed, Paging: order.Paging{Limit: 100}},
		{OrderID: "INV/7", Paging: order.Paging{After: cursor, Limit: 2}},
	}, record.queries); diff != "" {
		t.Error(diff)
	}
}
