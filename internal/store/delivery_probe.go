package store

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// probeStretch keeps the cost of a probe the same however long the backlog is.
const probeStretch = 1000

// ProbeCandidates looks at the stretch of the backlog that follows a position,
// and at its newest end. It takes no lock.
func (s *Store) ProbeCandidates(ctx context.Context, after int64) (order.ProbeCandidates, error) {
	var stretch, newest []wholeDeliveryRow
	var next int64
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		pending := func(after int64, sorted string, rows *[]wholeDeliveryRow) error {
			return db.Table(s.db.Using("deliveries", "deliveries_status")).
				Select("position, due_at, claim, tried, tried_at, not_before, "+
					"(SELECT type FROM events WHERE events.position = deliveries.position) AS type").
				Where("status = 'pending' AND position > ?", after).Order(sorted).Limit(probeStretch).Find(rows).Error
		}
		if err := pending(after, "position", &stretch); err != nil {
			return err
		}
		if len(stretch) == probeStretch {
			next = stretch[probeStretch-1].Row.Position
		} else if len(stretch) > 0 {
			return nil // It reaches the newest end.
		}
		return pending(next, "position DESC", &newest)
	})
	found, now := order.ProbeCandidates{Next: next}, s.Now()
	for _, whole := range slices.Concat(stretch, newest) {
		if row := &whole.Row; row.canProbe(now) {
			found.Deliveries = append(found.Deliveries, order.ProbeCandidate{
				Position: row.Position, Type: order.EventType(whole.Type), Tried: row.Tried, TriedAt: order.Time(row.TriedAt),
			})
		}
	}
	return found, err
}

// canProbe is true if it is pending, and neither claimed nor under a Retry-After.
func (r *deliveryRow) canProbe(now order.Time) bool {
	return r.DueAt != 0 && order.Time(r.NotBefore) <= now && (r.Claim == 0 || order.Time(r.DueAt) <= now)
}
