package store

import (
	"context"

	"gorm.io/gorm"

	"lapse/internal/order"
)

const outcomesPage = 2000

// Outcome is an order, without its content, and what a report needs of its history.
type Outcome struct {
	Order order.Order `gorm:"embedded"`
	// LateAt is when a payment arrived that would have paid the order, had it not timed out.
	LateAt order.Time
	// FoundPaid is a paid order whose payment Lapse found by asking. Reminded is one that had got a reminder.
	FoundPaid, Reminded bool
}

// outcomeColumns looks into another table only for the orders that it concerns.
const outcomeColumns = `id, status, amount, currency, policy, created_at, expires_at, confirmed_at, paid_at, closed_at, close_reason,
	CASE WHEN status <> 'pending' THEN (SELECT MIN(received_at) FROM payments
		WHERE payments.order_id = orders.id AND outcome = 'late' AND payments.currency = orders.currency AND payments.amount + orders.amount_paid >= orders.amount
		AND (orders.close_reason = 'timeout' OR resolution = 'accepted' AND EXISTS (SELECT 1 FROM events WHERE events.order_id = orders.id AND events.close_reason = 'timeout'))
	) END AS late_at,
	status = 'paid' AND EXISTS (SELECT 1 FROM events WHERE events.order_id = orders.id AND type = 'order.paid' AND detail LIKE '%"check":"paid"%') AS found_paid,
	status = 'paid' AND EXISTS (SELECT 1 FROM events WHERE events.order_id = orders.id AND type = 'order.reminder') AS reminded`

// EachOutcome visits the orders that were created in a period.
func (s *Store) EachOutcome(ctx context.Context, period ReportPeriod, visit func(*Outcome)) error {
	for last := (order.Order{CreatedAt: period.StartsAt}); ; {
		var page []Outcome
		err := s.db.Read(ctx, func(db *gorm.DB) error {
			db = db.Table(s.db.Using("orders", "orders_created")).Select(outcomeColumns).Where("created_at < ?", int64(period.StartsAt+periodMillis))
			return s.sorted(db, keyset{columns: []string{"created_at", "id"}}, true, int64(last.CreatedAt), last.ID).Limit(outcomesPage).Find(&page).Error
		})
		for i := range page {
			visit(&page[i])
		}
		if err != nil || len(page) < outcomesPage {
			return err
		}
		last = page[len(page)-1].Order
	}
}
