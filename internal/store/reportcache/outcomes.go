package reportcache

import (
	"context"

	"gorm.io/gorm"

	"lapse/internal/order"
	"lapse/internal/store/database"
)

const outcomesPage = 2000

// Outcome is an order, without its content, and what a report needs of its history.
type Outcome struct {
	Order order.Order `gorm:"embedded"`
	// TimedOutAt is the closes_at of the order's first timeout, even if it was reopened or accepted later.
	TimedOutAt order.Time
	// LateAt is when the full amount of such an order had arrived.
	LateAt order.Time
	// FoundPaid is a paid order whose payment Lapse found by asking. Reminded is one that had got a reminder by then.
	FoundPaid, Reminded bool
	// Charged and Refunded cover all its payments that are in its currency.
	Charged, Refunded int64
}

// outcomeColumns looks into the events only for the orders that it concerns. At version 2, an order has changed just once.
const outcomeColumns = `id, status, amount, currency, policy, created_at, expires_at, confirmed_at, paid_at, closed_at, close_reason,
	CASE WHEN version > 2 THEN (SELECT MIN(events.closes_at) FROM events WHERE events.order_id = orders.id AND events.close_reason = 'timeout')
		WHEN close_reason = 'timeout' THEN closes_at END AS timed_out_at,
	CASE WHEN version > 2 OR close_reason = 'timeout' THEN (
		SELECT CASE WHEN NOT orders.part_payments THEN MIN(received_at) WHEN SUM(payments.amount - adjustment) >= orders.amount THEN MAX(received_at) END FROM payments
		WHERE payments.order_id = orders.id AND outcome IN ('late', 'partial', 'accepted') AND payments.currency = orders.currency
		AND (orders.part_payments OR payments.amount - adjustment = orders.amount)
	) END AS late_at,
	(SELECT SUM(payments.amount) FROM payments WHERE payments.order_id = orders.id AND payments.currency = orders.currency) AS charged,
	(SELECT SUM(refunds.amount) FROM refunds WHERE refunds.order_id = orders.id AND refunds.currency = orders.currency AND refunds.status = 'succeeded') AS refunded,
	status = 'paid' AND EXISTS (SELECT 1 FROM events WHERE events.order_id = orders.id AND type = 'order.paid' AND detail LIKE '%"check":"paid"%') AS found_paid,
	status = 'paid' AND EXISTS (SELECT 1 FROM events WHERE events.order_id = orders.id AND type = 'order.reminder' AND occurred_at <= orders.paid_at) AS reminded`

// EachOutcome visits the orders that were created in a period.
func (c *Cache) EachOutcome(ctx context.Context, period Period, visit func(*Outcome)) error {
	for last := (order.Order{CreatedAt: period.StartsAt}); ; {
		var page []Outcome
		err := c.db.Read(ctx, func(db *gorm.DB) error {
			db = db.Table(c.db.Using("orders", "orders_created")).Select(outcomeColumns).Where("created_at < ?", int64(period.StartsAt+periodMillis))
			return c.db.Sorted(db, database.Keyset{Columns: []string{"created_at", "id"}}, true, int64(last.CreatedAt), last.ID).Limit(outcomesPage).Find(&page).Error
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
