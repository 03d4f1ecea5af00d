package store

import (
	"context"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"lapse/internal/order"
)

// pruneBatch keeps each transaction too short to delay a close noticeably.
const pruneBatch = 100

// Prune deletes the finished orders that last changed before a time, with all
// that belongs to them, and returns how many. It spares an order while it has a
// scheduled follow-up, an unresolved payment or an undelivered event.
func (s *Store) Prune(ctx context.Context, before order.Time) (pruned int64, err error) {
	for _, status := range []order.Status{order.Paid, order.Closed} {
		var last orderRow
		for {
			var rows []orderRow
			err := s.db.Read(ctx, func(db *gorm.DB) error {
				// An order changes no earlier than it is created, so this index serves.
				db = db.Table(s.db.Using("orders", "orders_status")).Select("id", "created_at", "updated_at").
					Where("status = ? AND created_at < ?", string(status), int64(before))
				return keyset{columns: []string{"created_at", "id"}}.from(db, last.ID != "", last.CreatedAt, last.ID).
					Limit(pruneBatch).Find(&rows).Error
			})
			if err != nil {
				return pruned, err
			}
			if len(rows) == 0 {
				break
			}
			last = rows[len(rows)-1]
			var ids []string
			for _, row := range rows {
				if order.Time(row.UpdatedAt) < before {
					ids = append(ids, row.ID)
				}
			}
			deleted, err := s.pruneOrders(ctx, ids, before)
			if pruned += deleted; err != nil {
				return pruned, err
			}
		}
	}
	return pruned, nil
}

func (s *Store) pruneOrders(ctx context.Context, candidates []string, before order.Time) (int64, error) {
	if len(candidates) == 0 {
		return 0, nil
	}
	var ids []string
	err := s.db.WriteInBackground(ctx, func(tx *gorm.DB) (err error) {
		if ids, err = s.lockPrunable(tx, candidates, before); err != nil || len(ids) == 0 {
			return err
		}
		var positions []int64
		if err := s.positionsOf(tx, ids).Pluck("events.position", &positions).Error; err != nil {
			return err
		}
		for some := range slices.Chunk(positions, 512) {
			if err := tx.Exec("DELETE FROM deliveries WHERE ?", atPositions(some)).Error; err != nil {
				return err
			}
		}
		for _, table := range []string{"events", "timers", "payments", "contents"} {
			if err := tx.Exec("DELETE FROM "+table+" WHERE ?", s.db.OneOf("order_id", ids)).Error; err != nil {
				return err
			}
		}
		if err := tx.Exec("DELETE FROM orders WHERE ?", s.db.OneOf("id", ids)).Error; err != nil {
			return err
		}
		newest := slices.Max(append(positions, 0))
		return tx.Exec("UPDATE control SET pruned_through = ? WHERE id = 1 AND pruned_through < ?", newest, newest).Error
	})
	if err != nil {
		return 0, err
	}
	return int64(len(ids)), nil
}

// lockPrunable looks again under the locks, since any order may have come back to life.
func (s *Store) lockPrunable(tx *gorm.DB, candidates []string, before order.Time) ([]string, error) {
	var rows []orderRow
	err := tx.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).Select("id", "status", "updated_at").
		Where(s.db.OneOf("id", candidates)).Order("id").Find(&rows).Error
	if err != nil {
		return nil, err
	}
	cursor, err := lockDeliveries(tx)
	if err != nil {
		return nil, err
	}
	var spared []string
	among := s.db.OneOf("order_id", candidates)
	err = tx.Raw("SELECT order_id FROM timers WHERE ? AND kind = ? AND status = ? "+
		"UNION SELECT order_id FROM payments WHERE ? AND resolution IS NULL AND outcome <> ? "+
		"UNION SELECT order_id FROM "+s.db.Using("events", "events_order")+" LEFT JOIN deliveries ON deliveries.position = events.position "+
		"WHERE ? AND notify = TRUE AND (events.position > ? OR deliveries.status IN ('pending', 'failed'))",
		among, string(order.KindFollowUp), string(order.TimerScheduled), among, string(order.OutcomeAccepted), among, cursor.Position,
	).Scan(&spared).Error

	var ids []string
	for _, row := range rows {
		if order.Status(row.Standing.Status) != order.Pending && order.Time(row.UpdatedAt) < before && !slices.Contains(spared, row.ID) {
			ids = append(ids, row.ID)
		}
	}
	return ids, err
}
