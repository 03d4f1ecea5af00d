package web

import (
	"context"
	"net/http"

	"lapse/internal/notify"
	"lapse/internal/notify/webhook"
	"lapse/internal/order"
)

// Deliveries is the record of webhooks, and their endpoints. An empty endpoint stands for all.
type Deliveries interface {
	Deliveries(ctx context.Context, query notify.DeliveryQuery) (order.Page[notify.Delivery], error)
	ReplayDelivery(ctx context.Context, eventID, endpoint string) (notify.Delivery, error)
	ReplayFailedDeliveries(ctx context.Context, endpoint string) (int64, error)
	TestEndpoint(ctx context.Context, name string, by order.Actor) (webhook.TestResult, error)
	DeleteEndpoint(ctx context.Context, name string) error
}

type replayResult struct {
	Replayed int64 `json:"replayed"`
}

func (a *api) listDeliveries(ctx context.Context, r request) error {
	query, err := notify.ReadDeliveryQuery(r.fields)
	if err != nil {
		return err
	}
	page, err := a.Deliveries.Deliveries(ctx, query)
	return replyPage(r, page, err)
}

func (a *api) replayDelivery(ctx context.Context, r request) error {
	endpoint := r.fields.ID("endpoint")
	if err := r.fields.Err(); err != nil {
		return err
	}
	delivery, err := a.Deliveries.ReplayDelivery(ctx, r.pathSegment("event_id"), endpoint)
	if err != nil {
		return err
	}
	a.audit(r, "A webhook was replayed", "event_id", delivery.EventID, "endpoint", endpoint)
	return reply(r, http.StatusOK, delivery)
}

func (a *api) replayFailedDeliveries(ctx context.Context, r request) error {
	endpoint := r.fields.ID("endpoint")
	if err := r.fields.Err(); err != nil {
		return err
	}
	replayed, err := longJob(r, func() (int64, error) { return a.Deliveries.ReplayFailedDeliveries(ctx, endpoint) })
	if err == nil || replayed > 0 {
		a.audit(r, "Failed webhooks were replayed", "count", replayed, "endpoint", endpoint)
	}
	if err != nil {
		return err
	}
	return reply(r, http.StatusOK, replayResult{Replayed: replayed})
}

func (a *api) testEndpoint(ctx context.Context, r request) error {
	if err := r.fields.Err(); err != nil {
		return err
	}
	result, err := a.Deliveries.TestEndpoint(ctx, r.pathSegment("name"), r.actor)
	if err != nil {
		return err
	}
	a.audit(r, "A webhook endpoint was tested", "endpoint", result.Endpoint, "delivered", result.Delivered)
	return reply(r, http.StatusOK, result)
}

func (a *api) deleteEndpoint(ctx context.Context, r request) error {
	if err := r.fields.Err(); err != nil {
		return err
	}
	// What cannot be a name reads as empty, which is then not found.
	name, _ := r.pathID("name")
	_, err := longJob(r, func() (any, error) { return nil, a.Deliveries.DeleteEndpoint(ctx, name) })
	if err != nil {
		return err
	}
	a.audit(r, "A webhook endpoint was deleted, with its deliveries", "endpoint", name)
	r.gin.Status(http.StatusNoContent)
	return nil
}
