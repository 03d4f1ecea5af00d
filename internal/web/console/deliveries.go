package console

import (
	"cmp"
	"net/url"
	"slices"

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
	query.Limit, query.Status = pageSize, cmp.Or(query.Status, notify.DeliveryFailed)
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
	delivery, err := v.Operations.ReplayDelivery(v.ctx, v.values.Get("event_id"), v.values.Get("endpoint"))
	if err != nil {
		return err
	}
	v.audit("A webhook was replayed in the console", "event_id", delivery.EventID, "endpoint", delivery.Endpoint)
	return v.done("done.replay", 1)
}

func replayAll(v *visit) error {
	name := v.values.Get("endpoint")
	if !v.confirmed() {
		endpoints, err := v.Operations.Endpoints(v.ctx)
		if err != nil {
			return err
		}
		return v.ask(question{Action: "replay-all", Endpoint: name, Count: countDeliveries(endpoints, name).Failed}, nil)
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
