package store

import (
	"context"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// replayBatch keeps a mass replay's transactions short.
const replayBatch = 500

// freshSchedule is the SET clause of a replay; it takes the time. A replay stays
// "tried", so that a mass of them cannot crowd out new events.
const freshSchedule = "status = 'pending', due_at = ?, tried = TRUE, retries = 0, retry_at = 0, not_before = 0"

// wholeDeliveryRow adds what a delivery does not copy from its event.
type wholeDeliveryRow struct {
	Row     deliveryRow `gorm:"embedded"`
	Type    nullText
	OrderID nullText
}

const wholeDeliveryColumns = "deliveries.*, events.type, events.order_id"

func withEvents(deliveries *gorm.DB) *gorm.DB {
	return deliveries.Select(wholeDeliveryColumns).Joins("LEFT JOIN events ON events.position = deliveries.position")
}

func (r *wholeDeliveryRow) delivery() order.Delivery {
	event := order.Event{Position: r.Row.Position, At: order.Time(r.Row.CreatedAt)}
	return order.Delivery{
		EventID: event.ID(), EventType: order.EventType(r.Type), OrderID: string(r.OrderID),
		Status: order.DeliveryStatus(r.Row.Status), CreatedAt: event.At,
		NextAttemptAt: order.Time(r.Row.DueAt), Attempts: r.Row.attempts(),
	}
}

// Deliveries lists webhooks, newest first.
func (s *Store) Deliveries(ctx context.Context, q order.DeliveryQuery) (order.Page[order.Delivery], error) {
	var rows []wholeDeliveryRow
	err := s.db.Read(ctx, func(db *gorm.DB) error { return s.deliveriesMatching(db, q).Find(&rows).Error })
	deliveries := make([]order.Delivery, len(rows))
	for i := range rows {
		deliveries[i] = rows[i].delivery()
	}
	return order.PageOf(deliveries, q.Paging, func(d *order.Delivery) order.Cursor {
		position, _, _ := order.ParseEventID(d.EventID)
		return order.Cursor{Number: position}
	}), err
}

func (s *Store) deliveriesMatching(db *gorm.DB, q order.DeliveryQuery) *gorm.DB {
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
	return keyset{columns: []string{key}, descending: true}.page(db, q.Paging, q.After.Number)
}

// DeliveryCounts includes the owed events that no dispatcher has seen yet.
func (s *Store) DeliveryCounts(ctx context.Context) (order.DeliveryCounts, error) {
	var counts order.DeliveryCounts
	var oldest nullInt
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Raw("SELECT pending + (SELECT COUNT(*) FROM "+s.owedEvents()+"), failed, COALESCE("+
			"(SELECT created_at FROM "+s.db.Using("deliveries", "deliveries_status")+" WHERE status = 'pending' ORDER BY deliveries.position LIMIT 1), "+
			"(SELECT occurred_at FROM "+s.owedEvents()+" ORDER BY events.position LIMIT 1)"+
			") FROM delivery_cursor WHERE id = 1").Row().Scan(&counts.Backlog, &counts.Failed, &oldest)
	})
	if oldest != 0 {
		counts.OldestBacklogMS = max(0, s.Now().Sub(order.Time(oldest)).Milliseconds())
	}
	return counts, err
}

// ReplayDelivery sends a finished delivery again, on a fresh retry schedule. A
// pending one falls due at once, unless it is being sent.
func (s *Store) ReplayDelivery(ctx context.Context, eventID string) (order.Delivery, error) {
	notFound := &order.Refusal{Code: order.CodeDeliveryNotFound, Message: "There is no webhook delivery for this event id."}
	position, at, ok := order.ParseEventID(eventID)
	if !ok {
		return order.Delivery{}, notFound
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
		row, change := &whole.Row, freshSchedule
		if status := order.DeliveryStatus(row.Status); status != order.DeliveryPending {
			cursor.move(1, status, order.DeliveryPending)
		} else if row.Claim != 0 && order.Time(row.DueAt) > now {
			return nil
		} else {
			change = "due_at = ?, not_before = 0"
		}
		row.Status, row.DueAt = string(order.DeliveryPending), nullInt(now)
		return tx.Exec("UPDATE deliveries SET "+change+" WHERE position = ?", int64(now), position).Error
	})
	if err != nil {
		return order.Delivery{}, err
	}
	return whole.delivery(), nil
}

// ReplayFailedDeliveries replays every failed delivery once, and says how many.
// After an error, that many have been replayed all the same.
func (s *Store) ReplayFailedDeliveries(ctx context.Context) (int64, error) {
	var replayed, after int64
	for {
		var positions []int64
		err := s.writeDeliveries(ctx, func(tx *gorm.DB, cursor *deliveryCursorRow) error {
			err := tx.Table(s.db.Using("deliveries", "deliveries_status")).Where("status = 'failed' AND position > ?", after).
				Order("position").Limit(replayBatch).Pluck("position", &positions).Error
			if err != nil || len(positions) == 0 {
				return err
			}
			cursor.move(int64(len(positions)), order.DeliveryFailed, order.DeliveryPending)
			return tx.Exec("UPDATE deliveries SET "+freshSchedule+" WHERE ?", int64(s.Now()), atPositions(positions)).Error
		})
		if err != nil {
			return replayed, err
		}
		if replayed += int64(len(positions)); len(positions) < replayBatch {
			return replayed, nil
		}
		after = positions[len(positions)-1]
	}
}
