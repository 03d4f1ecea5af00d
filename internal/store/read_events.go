package store

import (
	"context"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// wholeEventRow adds the content, which events only point at.
type wholeEventRow struct {
	Row  eventRow    `gorm:"embedded"`
	Text contentText `gorm:"embedded"`
}

func findEvents(query *gorm.DB) ([]order.Event, error) {
	var rows []wholeEventRow
	err := query.Table("events").Select("events.*, currency, customer_id, created_at, items, metadata").
		Joins("LEFT JOIN orders ON orders.id = events.order_id").
		Joins("LEFT JOIN contents ON contents.order_id = events.order_id AND contents.revision = events.revision").
		Order("position").Find(&rows).Error
	events := make([]order.Event, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		if events[i], err = rows[i].Row.event(); err == nil {
			err = rows[i].Text.fill(&events[i].Order)
		}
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
