package store

import (
	"context"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// DueQuery pages through delayed work, soonest first.
type DueQuery struct {
	// After is the last entry of the previous page, or zero.
	After order.Entry
	DueBy order.Time
	Limit int
	// PaymentCheck, if set, keeps only the orders with one of these values.
	PaymentCheck []bool
}

// DueOrders lists what the queue should hold for pending orders. The entries
// have no topic.
func (s *Store) DueOrders(ctx context.Context, q DueQuery) ([]order.Entry, error) {
	return s.findDue(ctx, q, "id", func(db *gorm.DB) *gorm.DB {
		if q.PaymentCheck != nil {
			db = db.Where("payment_check IN ?", q.PaymentCheck)
		}
		return db.Table(s.db.Using("orders", "orders_due"))
	})
}

// DueTimers is [Store.DueOrders] for timers. An order appears once for each.
func (s *Store) DueTimers(ctx context.Context, q DueQuery) ([]order.Entry, error) {
	return s.findDue(ctx, q, "order_id", func(db *gorm.DB) *gorm.DB { return db.Table(s.db.Using("timers", "timers_due")) })
}

func (s *Store) findDue(ctx context.Context, q DueQuery, idColumn string, from func(db *gorm.DB) *gorm.DB) ([]order.Entry, error) {
	var entries []order.Entry
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		db = from(db).Select(idColumn+" AS order_id, due_at AS due").Where("due_at <= ?", int64(q.DueBy))
		return s.sorted(db, keyset{columns: []string{"due_at", idColumn}},
			q.After.Due != 0, int64(q.After.Due), q.After.OrderID).Limit(q.Limit).Find(&entries).Error
	})
	return entries, err
}
