package store

import (
	"context"
	"database/sql"

	"gorm.io/gorm"

	"lapse/internal/notify"
	"lapse/internal/order"
)

// replayBatch keeps a mass replay's transactions short.
const replayBatch = 500

// wholeDeliveryRow adds what a delivery does not copy from its event.
type wholeDeliveryRow struct {
	Row     deliveryRow `gorm:"embedded"`
	Type    order.EventType
	OrderID string
}

func (r wholeDeliveryRow) bytes() int { return len(r.Row.Attempts) }

const wholeDeliveryColumns = "deliveries.*, events.type, events.order_id"

func withEvents(deliveries *gorm.DB) *gorm.DB {
	return deliveries.Select(wholeDeliveryColumns).Joins("LEFT JOIN events ON events.position = deliveries.position")
}

func (r *wholeDeliveryRow) delivery() notify.Delivery {
	event := order.Event{Position: r.Row.Position, At: r.Row.CreatedAt}
	return notify.Delivery{
		EventID: event.ID(), EventType: r.Type, OrderID: r.OrderID, Status: r.Row.Status,
		CreatedAt: event.At, NextAttemptAt: r.Row.DueAt, Attempts: r.Row.attempts(),
	}
}

// Deliveries lists webhooks, newest first.
func (s *Store) Deliveries(ctx context.Context, q notify.DeliveryQuery) (order.Page[notify.Delivery], error) {
	var rows []wholeDeliveryRow
	err := s.db.Read(ctx, func(db *gorm.DB) error { return s.deliveriesMatching(db, q).Find(&rows).Error })
	deliveries := make([]notify.Delivery, len(within(rows, pageBytes)))
	for i := range deliveries {
		deliveries[i] = rows[i].delivery()
	}
	return pageOf(deliveries, len(deliveries) < len(rows), q.Paging, func(d *notify.Delivery) order.Cursor {
		position, _, _ := order.ParseEventID(d.EventID)
		return order.Cursor{Number: position}
	}), err
}

func (s *Store) deliveriesMatching(db *gorm.DB, q notify.DeliveryQuery) *gorm.DB {
	key := "deliveries.position"
	switch {
	case q.OrderID != "":
		key = "events.position"
		db = db.Table(s.db.Using("events", "events_order")).Select(wholeDeliveryColumns).Joins("CROSS JOIN deliveries").
			Where("events.order_id = ? AND deliveries.position = events.position", q.OrderID)
	case q.Status != "":
		db = withEvents(db.Table(s.db.Using("deliveries", "deliveries_status")))
	default:
		db = withEvents(db.Table("deliveries"))
	}
	if q.Status != "" {
		db = db.Where("deliveries.status = ?", string(q.Status))
	}
	return s.page(db, keyset{columns: []string{key}, descending: true}, q.Paging, q.After.Number)
}

// DeliveryCounts includes the new events that no dispatcher has seen yet.
func (s *Store) DeliveryCounts(ctx context.Context) (notify.DeliveryCounts, error) {
	var counts notify.DeliveryCounts
	var oldest sql.NullInt64
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Raw("SELECT pending + (SELECT COUNT(*) FROM "+s.newEvents()+"), failed, COALESCE("+
			"(SELECT created_at FROM "+s.db.Using("deliveries", "deliveries_status")+" WHERE status = 'pending' ORDER BY deliveries.position LIMIT 1), "+
			"(SELECT occurred_at FROM "+s.newEvents()+" ORDER BY events.position LIMIT 1)"+
			") FROM delivery_cursor WHERE id = 1").Row().Scan(&counts.Backlog, &counts.Failed, &oldest)
	})
	if oldest.Valid {
		counts.OldestBacklogMS = max(0, s.Now().Sub(order.Time(oldest.Int64)).Milliseconds())
	}
	return counts, err
}

// ReplayDelivery sends one delivery again.
func (s *Store) ReplayDelivery(ctx context.Context, eventID string) (notify.Delivery, error) {
	notFound := &order.Refusal{Code: order.CodeDeliveryNotFound, Message: "There is no webhook delivery for this event id."}
	position, at, ok := order.ParseEventID(eventID)
	if !ok {
		return notify.Delivery{}, notFound
	}
	var whole wholeDeliveryRow
	err := s.writeDeliveries(ctx, func(tx *gorm.DB, cursor *deliveryCursorRow) error {
		now := s.Now()
		// The event may be so new that no round has seen it.
		if err := s.fanOut(tx, cursor, now); err != nil {
			return err
		}
		found := withEvents(tx.Table("deliveries")).
			Where("deliveries.position = ? AND deliveries.created_at = ?", position, int64(at)).Find(&whole)
		if found.Error != nil {
			return found.Error
		}
		if found.RowsAffected == 0 {
			return notFound
		}
		whole.Row.replay(cursor, now)
		return upsert(s, tx, []deliveryRow{whole.Row})
	})
	if err != nil {
		return notify.Delivery{}, err
	}
	return whole.delivery(), nil
}

// ReplayFailedDeliveries replays every failed delivery once, and says how many.
// After an error, that many have been replayed all the same.
func (s *Store) ReplayFailedDeliveries(ctx context.Context) (int64, error) {
	var replayed, after int64
	for {
		var rows []deliveryRow
		err := s.writeDeliveries(ctx, func(tx *gorm.DB, cursor *deliveryCursorRow) error {
			err := tx.Table(s.db.Using("deliveries", "deliveries_status")).Select("*").Where("status = 'failed' AND position > ?", after).
				Order("position").Limit(replayBatch).Find(&rows).Error
			if err != nil {
				return err
			}
			now := s.Now()
			for i := range rows {
				rows[i].replay(cursor, now)
			}
			return upsert(s, tx, rows)
		})
		if err != nil {
			return replayed, err
		}
		if replayed += int64(len(rows)); len(rows) < replayBatch {
			return replayed, nil
		}
		after = rows[len(rows)-1].Position
	}
}
