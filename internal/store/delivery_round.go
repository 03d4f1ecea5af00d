package store

import (
	"context"
	"database/sql"

	"gorm.io/gorm"

	"lapse/internal/notify"
	"lapse/internal/order"
)

// fanOutStep is how many new events one round takes in.
const fanOutStep = 2000

// DeliveryOutlook tells whether a round would find work, without writing.
func (s *Store) DeliveryOutlook(ctx context.Context) (notify.DeliveryOutlook, error) {
	var newEvent int64
	var fresh, retry sql.NullInt64
	earliest := "(SELECT MIN(due_at) FROM " + s.db.Using("deliveries", "deliveries_due") + " WHERE due_at IS NOT NULL AND tried = "
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Raw("SELECT COALESCE((SELECT MIN(events.position) FROM "+s.newEvents()+"), 0), "+earliest+"FALSE), "+earliest+"TRUE) FROM delivery_cursor WHERE id = 1").
			Row().Scan(&newEvent, &fresh, &retry)
	})
	return notify.DeliveryOutlook{NewEvents: newEvent != 0, Fresh: order.Time(fresh.Int64), Retry: order.Time(retry.Int64)}, err
}

// newEvents is the webhook events that have no delivery yet. It follows FROM, in a subquery on delivery_cursor.
func (s *Store) newEvents() string {
	return s.db.Using("events", "events_owed") + " WHERE notify = TRUE AND events.position > delivery_cursor.position"
}

// DeliveryRound runs one round of a dispatcher and returns its new assignments.
func (s *Store) DeliveryRound(ctx context.Context, round notify.DeliveryRound) ([]notify.Assignment, error) {
	var assignments []notify.Assignment
	err := s.writeDeliveries(ctx, func(tx *gorm.DB, cursor *deliveryCursorRow) error {
		now := s.Now()
		if err := s.recordResults(tx, cursor, round.Results); err != nil {
			return err
		}
		if err := s.bringForward(tx, round.OutageBegan, now); err != nil {
			return err
		}
		if err := s.fanOut(tx, cursor, now); err != nil {
			return err
		}
		rows, err := s.chooseDeliveries(tx, round, now)
		if err != nil || len(rows) == 0 {
			return err
		}
		assignments, err = s.assign(tx, rows, now, round.Lease)
		return err
	})
	if err != nil {
		return nil, err
	}
	return assignments, nil
}

// recordResults drops a result whose delivery has passed to another dispatcher, or that is recorded already.
func (s *Store) recordResults(tx *gorm.DB, cursor *deliveryCursorRow, results []notify.DeliveryResult) error {
	if len(results) == 0 {
		return nil
	}
	type assigned struct{ position, token int64 }
	resultOf := make(map[assigned]*notify.DeliveryResult, len(results))
	positions := make([]int64, len(results))
	for i := range results {
		positions[i] = results[i].Position
		resultOf[assigned{results[i].Position, results[i].Token}] = &results[i]
	}
	var rows []deliveryRow
	if err := tx.Where(atPositions(positions)).Find(&rows).Error; err != nil {
		return err
	}
	held := rows[:0]
	for _, row := range rows {
		if result := resultOf[assigned{row.Position, row.Token}]; result != nil {
			cursor.move(row.Status, result.Status)
			if err := row.apply(result); err != nil {
				return err
			}
			held = append(held, row)
		}
	}
	return upsert(s, tx, held)
}

// bringForward makes due what failed in an outage that has ended, as far as Retry-After allows.
func (s *Store) bringForward(tx *gorm.DB, outageBegan, now order.Time) error {
	if outageBegan == 0 {
		return nil
	}
	return tx.Exec("UPDATE "+s.db.Using("deliveries", "deliveries_due")+
		" SET due_at = CASE WHEN not_before > ? THEN not_before ELSE ? END"+
		" WHERE tried = TRUE AND due_at > ? AND claim = 0 AND tried_at >= ?",
		int64(now), int64(now), int64(now), int64(outageBegan)).Error
}

// fanOut gives the next stretch of new events their deliveries.
func (s *Store) fanOut(tx *gorm.DB, cursor *deliveryCursorRow, now order.Time) error {
	var positions []int64
	err := tx.Table(s.db.Using("events", "events_owed")).Where("notify = TRUE AND position > ?", cursor.Position).
		Order("position").Limit(fanOutStep).Pluck("position", &positions).Error
	if err != nil || len(positions) == 0 {
		return err
	}
	// Positions are given out in commit order, so moving past the last one skips nothing.
	cursor.Position, cursor.Pending = positions[len(positions)-1], cursor.Pending+int64(len(positions))
	return tx.Exec("INSERT INTO deliveries (position, created_at, status, due_at) "+
		"SELECT position, occurred_at, 'pending', ? FROM events WHERE notify = TRUE AND position BETWEEN ? AND ?",
		int64(now), positions[0], cursor.Position).Error
}
