package ops

import (
	"context"

	"lapse/internal/notify"
	"lapse/internal/order"
)

// Deliveries lists webhooks, newest first.
func (o *Operations) Deliveries(ctx context.Context, query notify.DeliveryQuery) (order.Page[notify.Delivery], error) {
	return o.Store.Deliveries(ctx, query)
}

// ReplayDelivery sends one webhook again.
func (o *Operations) ReplayDelivery(ctx context.Context, eventID string) (notify.Delivery, error) {
	defer o.wakeWebhooks()
	return o.Store.ReplayDelivery(ctx, eventID)
}

// ReplayFailedDeliveries sends every failed webhook again, and says how many.
func (o *Operations) ReplayFailedDeliveries(ctx context.Context) (int64, error) {
	defer o.wakeWebhooks()
	return o.Store.ReplayFailedDeliveries(ctx)
}

func (o *Operations) wakeWebhooks() {
	if o.Webhooks != nil {
		o.Webhooks.Wake()
	}
}

// WebhookAttempts counts this instance's calls since it started.
func (o *Operations) WebhookAttempts() (succeeded, failed int64) {
	if o.Webhooks == nil {
		return 0, 0
	}
	return o.Webhooks.Attempts()
}
