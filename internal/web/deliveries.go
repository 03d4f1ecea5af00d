package web

import (
	"context"
	"net/http"
	"time"

	"lapse/internal/notify"
	"lapse/internal/order"
)

// Deliveries is the record of webhooks.
type Deliveries interface {
	Deliveries(ctx context.Context, query notify.DeliveryQuery) (order.Page[notify.Delivery], error)
	ReplayDelivery(ctx context.Context, eventID string) (notify.Delivery, error)
	ReplayFailedDeliveries(ctx context.Context) (int64, error)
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
	if err := r.fields.Err(); err != nil {
		return err
	}
	delivery, err := a.Deliveries.ReplayDelivery(ctx, r.pathSegment("event_id"))
	if err != nil {
		return err
	}
	return reply(r, http.StatusOK, delivery)
}

func (a *api) replayFailedDeliveries(ctx context.Context, r request) error {
	if err := r.fields.Err(); err != nil {
		return err
	}
	// The job's length follows the number of failures, so only the reply gets a deadline.
	r.allowUntil(time.Time{})
	replayed, err := a.Deliveries.ReplayFailedDeliveries(ctx)
	r.allowUntil(time.Now().Add(writeTimeout))
	if err != nil {
		return err
	}
	return reply(r, http.StatusOK, replayResult{Replayed: replayed})
}
