package jobs

import (
	"context"

	"lapse/internal/delayq"
	"lapse/internal/order"
	"lapse/internal/store"
)

// QueueEntries puts the domain's entries in the queue's terms.
func QueueEntries(entries []order.Entry) []delayq.Entry {
	converted := make([]delayq.Entry, len(entries))
	for i, entry := range entries {
		converted[i] = delayq.Entry{Topic: string(entry.Topic), Key: entry.OrderID, Due: int64(entry.Due)}
	}
	return converted
}

// stored lets the sweep and the refill page through a topic's rows.
func (w *Worker) stored(topic order.Topic) func(context.Context, delayq.Entry, int64, int) ([]delayq.Entry, error) {
	return func(ctx context.Context, after delayq.Entry, dueBy int64, limit int) ([]delayq.Entry, error) {
		entries, err := w.findDue(ctx, topic, store.DueQuery{
			After: order.Entry{OrderID: after.Key, Due: order.Time(after.Due)}, DueBy: order.Time(dueBy), Limit: limit,
		})
		return QueueEntries(entries), err
	}
}

// findDue divides rows among the topics as [order.Policy.Due] does.
func (w *Worker) findDue(ctx context.Context, topic order.Topic, query store.DueQuery) ([]order.Entry, error) {
	switch {
	case topic == order.TopicTimer:
		return w.Store.DueTimers(ctx, query)
	case w.Orders.Policy.PaymentCheck:
		query.PaymentCheck = new(topic == order.TopicCheck)
	case topic == order.TopicCheck:
		return nil, nil
	}
	return w.Store.DueOrders(ctx, query)
}
