package store

import (
	"context"

	"gorm.io/gorm"

	"lapse/internal/order"
	"lapse/internal/store/database"
)

func (s *Store) loadRefunds(tx *gorm.DB, ids []string, states map[string]*order.State) error {
	if len(ids) == 0 {
		return nil
	}
	var refunds order.Refunds
	err := tx.Where(s.db.OneOf("order_id", ids)).Order("order_id, number").Find(&refunds).Error
	for _, refund := range refunds {
		state := states[refund.OrderID]
		state.Refunds = append(state.Refunds, refund)
	}
	return err
}

func (s *Store) saveRefunds(tx *gorm.DB, transitions []order.Transition) error {
	var changed []order.Refund
	for _, t := range transitions {
		added, edited := addedAndChanged(t.Before.Refunds, t.After.Refunds)
		changed = append(append(changed, added...), edited...)
	}
	return database.Upsert(s.db, tx, changed)
}

// Refunds implements [engine.Reader].
func (s *Store) Refunds(ctx context.Context, orderID string, paging order.Paging) (order.Page[order.Refund], error) {
	var refunds []order.Refund
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		query := s.db.Page(db.Where("order_id = ?", orderID), database.Keyset{Columns: []string{"number"}}, paging, paging.After.Number)
		if err := query.Find(&refunds).Error; err != nil || len(refunds) > 0 {
			return err
		}
		return requireOrder(db, orderID)
	})
	return order.PageOf(refunds, paging, func(r *order.Refund) order.Cursor { return order.Cursor{Number: r.Number} }), err
}
