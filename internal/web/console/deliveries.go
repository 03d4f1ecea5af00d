package console

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"lapse/internal/notify"
)

type deliveries struct {
	list[notify.Delivery]
	Endpoints []notify.EndpointStatus
	// Endpoint narrows the list; empty is all.
	Endpoint string
	Counts   notify.DeliveryCounts
}

// Webhooks reports whether any endpoint is configured.
func (d deliveries) Webhooks() bool {
	return slices.ContainsFunc(d.Endpoints, func(e notify.EndpointStatus) bool { return e.Configured })
}

// Link leads to the deliveries that have a status, at one endpoint or at all.
func (deliveries) Link(status, endpoint string) string {
	query := url.Values{"status": {status}}
	if endpoint != "" {
		query.Set("endpoint", endpoint)
	}
	return "deliveries?" + query.Encode()
}

// countDeliveries covers one endpoint or, if the name is empty, all.
func countDeliveries(endpoints []notify.EndpointStatus, name string) (counts notify.DeliveryCounts) {
	for _, endpoint := range endpoints {
		if name == "" || name == endpoint.Name {
			counts = counts.Plus(endpoint.DeliveryCounts)
		}
	}
	return counts
}

func mostUrgent(counts notify.DeliveryCounts) notify.DeliveryStatus {
	switch {
	case counts.Failed > 0:
		return notify.DeliveryFailed
	case counts.Backlog > 0:
		return notify.DeliveryPending
	default:
		return notify.DeliveryDelivered
	}
}

// Stuck is for how long an endpoint's oldest webhook has waited, or zero if that is no cause for worry.
func (deliveries) Stuck(endpoint notify.EndpointStatus) time.Duration {
	if waited := time.Duration(endpoint.OldestBacklogMS) * time.Millisecond; waited > slowWebhookAfter {
		return waited
	}
	return 0
}

// Replayable counts the failed deliveries whose endpoints are still configured.
func (d deliveries) Replayable() int64 {
	return countDeliveries(slices.DeleteFunc(slices.Clone(d.Endpoints), func(e notify.EndpointStatus) bool { return !e.Configured }), d.Endpoint).Failed
}

var errNotSent = &failure{http.StatusConflict, "error.not_sent"}

func deliveriesPage(v *visit) error {
	query, err := notify.ReadDeliveryQuery(v.fields("status", "endpoint", "after"))
	if err != nil {
		return err
	}
	body := deliveries{Endpoint: query.Endpoint}
	if body.Endpoints, err = v.Operations.Endpoints(v.ctx); err != nil {
		return err
	}
	body.Counts = countDeliveries(body.Endpoints, query.Endpoint)
	query.Limit = pageSize
	if query.Status == "" {
		return v.redirect(body.Link(string(mostUrgent(body.Counts)), query.Endpoint))
	}
	rows, err := v.Operations.Deliveries(v.ctx, query)
	if err != nil {
		return err
	}
	body.list = listOf(v, rows, string(query.Status))
	return v.render(page{template: "deliveries", Title: v.say("nav.deliveries"), Section: "deliveries", Live: true, Body: body})
}

// replayOne does not ask: a shop has to expect repeats anyway.
func replayOne(v *visit) error {
	if !v.confirmed() {
		return v.redirect("deliveries")
	}
	endpoint := cmp.Or(v.values.Get("endpoint"), notify.DefaultEndpoint)
	if !v.Operations.SendsTo(endpoint) {
		return errNotSent
	}
	delivery, err := v.Operations.ReplayDelivery(v.ctx, v.values.Get("event_id"), endpoint)
	if err != nil {
		return err
	}
	v.audit("A webhook was replayed in the console", "event_id", delivery.EventID, "endpoint", delivery.Endpoint)
	return v.done("done.replay", 1)
}

func replayAll(v *visit) error {
	name := v.values.Get("endpoint")
	endpoints, err := v.Operations.Endpoints(v.ctx)
	switch all := (deliveries{Endpoints: endpoints, Endpoint: name}); {
	case err != nil:
		return err
	case !v.confirmed():
		return v.ask(question{Action: "replay-all", Endpoint: name, Count: all.Replayable()}, nil)
	case !all.Webhooks() || name != "" && !v.Operations.SendsTo(name):
		return errNotSent
	}
	v.liftDeadlines()
	replayed, err := v.Operations.ReplayFailedDeliveries(v.ctx, name)
	if err == nil || replayed > 0 {
		v.audit("Failed webhooks were replayed in the console", "count", replayed, "endpoint", name)
	}
	if err != nil {
		return err
	}
	return v.done("done.replay", replayed)
}

func testEndpoint(v *visit) error {
	if !v.confirmed() {
		return v.redirect("deliveries")
	}
	// The receiver has longer to answer than a query has.
	v.liftDeadlines()
	result, err := v.Operations.TestEndpoint(v.ctx, v.values.Get("endpoint"), v.actor())
	if err != nil {
		return err
	}
	v.audit("A webhook endpoint was tested in the console", "endpoint", result.Endpoint, "delivered", result.Delivered)
	return v.render(page{template: "endpoint-test", Title: v.say("endpoints.test_title", result.Endpoint), Section: "deliveries", Body: result})
}
