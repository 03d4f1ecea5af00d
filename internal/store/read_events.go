package store

import (
	"context"
	"encoding/json"
	"fmt"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// wholeEventRow adds the parts of the order that events do not copy.
type wholeEventRow struct {
	Row        eventRow `gorm:"embedded"`
	Currency   string
	CustomerID nullText
	CreatedAt  int64
	Text       contentText `gorm:"embedded"`
}

func (r *wholeEventRow) event() (order.Event, error) {
	then := orderRow{ID: r.Row.OrderID, Currency: r.Currency, CustomerID: r.CustomerID, CreatedAt: r.CreatedAt, Standing: r.Row.Standing}
	event := order.Event{
		Position: r.Row.Position, Type: order.EventType(r.Row.Type), At: order.Time(r.Row.OccurredAt),
		Actor: order.Actor(r.Row.Actor), Notify: r.Row.Notify, Order: then.order(),
	}
	if r.Row.Detail != "" {
		if err := json.Unmarshal([]byte(r.Row.Detail), &event.Detail); err != nil {
			return event, fmt.Errorf("detail of event %d: %w", event.Position, err)
		}
	}
	return event, r.Text.fill(&event.Order)
}

func findEvents(query *gorm.DB) ([]order.Event, error) {
	var rows []wholeEventRow
	err := query.Table("events").Select("events.*, currency, customer_id, created_at, items, metadata").
		Joins("LEFT JOIN orders ON orders.id = events.order_id").
		Joins("LEFT JOIN contents ON contents.order_id = events.order_id AND contents.revision = events.revision").
		Order("position").Find(&rows).Error
	events := make([]order.Event, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		events[i], err = rows[i].event()
	}
	return events, err
}

// Timeline implements [order.Reader].
func (s *Store) Timeline(ctx context.Context, orderID string, paging order.Paging) (order.Page[order.Event], error) {
	var events []order.Event
	err := s.db.Read(ctx, func(db *gorm.DB) (err error) {
		events, err = findEvents(db.Where("events.order_id = ? AND position > ?", orderID, paging.After.Number).Limit(paging.Limit + 1))
		if err != nil || len(events) > 0 {
			return err
		}
		return requireOrder(db, orderID)
	})
	return order.PageOf(events, paging, func(e *order.Event) order.Cursor { return order.Cursor{Number: e.Position} }), err
}
