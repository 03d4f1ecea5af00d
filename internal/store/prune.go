package store

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"lapse/internal/order"
	"lapse/internal/store/database"
	"lapse/internal/store/outbox"
)

const (
	// pruneBatch keeps each transaction too short to delay a close noticeably.
	pruneBatch = 100
	// maxKept is how many orders one run may look at in vain, so that its work follows what can be deleted.
	maxKept = 2000
)

// pruneWalk is how far retention has got in its round through the orders of one status.
type pruneWalk struct {
	createdAt order.Time
	id        string
}

// Prune deletes orders that [order.State.Retained] does not spare, with all that belongs to them, and
// returns how many. If it meets many that must stay, it stops, and the next call goes on from there.
func (s *Store) Prune(ctx context.Context, cutoff order.Time) (pruned int64, err error) {
	s.pruning.Lock()
	defer s.pruning.Unlock()
	for i, status := range []order.Status{order.Paid, order.Closed} {
		for walk, kept := &s.pruning.walks[i], 0; kept < maxKept; {
			var page []order.Order
			err := s.db.Read(ctx, func(db *gorm.DB) error {
				// An order changes no earlier than it is created, so this index serves.
				db = db.Table(s.db.Using("orders", "orders_status")).Select("*").Where("status = ? AND created_at < ?", string(status), int64(cutoff))
				return s.db.Sorted(db, database.Keyset{Columns: []string{"created_at", "id"}}, walk.id != "", int64(walk.createdAt), walk.id).
					Limit(pruneBatch).Find(&page).Error
			})
			if err != nil {
				return pruned, err
			}
			kept += len(page)
			for candidates := pruneCandidates(page, cutoff); len(candidates) > 0; {
				var deleted int
				if deleted, candidates, err = s.pruneAmong(ctx, candidates, cutoff); err != nil {
					return pruned, err
				}
				pruned, kept = pruned+int64(deleted), max(0, kept-2*deleted)
			}
			if len(page) < pruneBatch {
				*walk = pruneWalk{}
				break
			}
			*walk = pruneWalk{page[len(page)-1].CreatedAt, page[len(page)-1].ID}
		}
	}
	return pruned, nil
}

// pruneCandidates leaves out the orders that their rows alone show to be retained.
func pruneCandidates(page []order.Order, cutoff order.Time) (candidates []order.Wanted) {
	for _, o := range page {
		if row := (order.State{Order: o}); !row.Retained(cutoff, false) {
			candidates = append(candidates, order.Wanted{ID: o.ID, Parts: order.WithPayments | order.WithTimers | order.WithTrades})
		}
	}
	return candidates
}

// pruneAmong is one transaction. It returns the candidates that did not fit into it.
func (s *Store) pruneAmong(ctx context.Context, candidates []order.Wanted, cutoff order.Time) (deleted int, left []order.Wanted, err error) {
	err = s.db.WriteInBackground(ctx, func(tx *gorm.DB) error {
		// The rule is asked again under the locks, as any order may have changed meanwhile.
		snapshot, err := s.load(tx, candidates, database.LockFor(false))
		if err != nil {
			return err
		}
		ids := make([]string, len(candidates)-snapshot.LeftOut)
		for i := range ids {
			ids[i] = candidates[i].ID
		}
		left = candidates[len(ids):]
		endpoints, err := s.Outbox.Lock(tx)
		if err != nil {
			return err
		}
		undelivered, err := endpoints.WithUndelivered(ids)
		if err != nil {
			return err
		}
		ids = slices.DeleteFunc(ids, func(id string) bool {
			isAwaited := slices.Contains(undelivered, id) || len(snapshot.Charges.Unmatched(id)) > 0
			return snapshot.States[id] == nil || snapshot.States[id].Retained(cutoff, isAwaited)
		})
		if deleted = len(ids); deleted == 0 {
			return nil
		}
		createdAt := make([]order.Time, len(ids))
		for i, id := range ids {
			createdAt[i] = snapshot.States[id].Order.CreatedAt
		}
		if err := s.deleteOrders(tx, ids, endpoints); err != nil {
			return err
		}
		return s.Reports.MarkPruned(tx, createdAt)
	})
	return deleted, left, err
}

func (s *Store) deleteOrders(tx *gorm.DB, ids []string, endpoints outbox.Locked) error {
	var positions []int64
	if err := s.positionsOf(tx, ids).Pluck("events.position", &positions).Error; err != nil {
		return err
	}
	if err := endpoints.DeleteDeliveries(positions); err != nil {
		return err
	}
	for _, table := range []string{"events", "timers", "trades", "charges", "payments", "refunds", "contents", "order_stock"} {
		if err := tx.Exec("DELETE FROM "+table+" WHERE ?", s.db.OneOf("order_id", ids)).Error; err != nil {
			return err
		}
	}
	if err := tx.Exec("DELETE FROM orders WHERE ?", s.db.OneOf("id", ids)).Error; err != nil {
		return err
	}
	newest := slices.Max(append(positions, 0))
	return tx.Exec("UPDATE control SET pruned_through = ? WHERE id = 1 AND pruned_through < ?", newest, newest).Error
}
