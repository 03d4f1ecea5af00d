package store

import (
	"maps"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"lapse/internal/order"
)

// lockStates is loadStates under row locks. SQLite has one writer, and needs none.
func (s *Store) lockStates(tx *gorm.DB, wanted map[string]order.Parts, skipLocked bool) (map[string]*order.State, error) {
	lock := clause.Locking{Strength: clause.LockingStrengthUpdate}
	if skipLocked {
		lock.Options = clause.LockingOptionsSkipLocked
	}
	return s.loadStates(tx, wanted, lock)
}

// loadStates reads those of the orders that exist, each with the parts that are wanted of it.
func (s *Store) loadStates(tx *gorm.DB, wanted map[string]order.Parts, lock ...clause.Expression) (map[string]*order.State, error) {
	states := make(map[string]*order.State, len(wanted))
	// Locking in key order keeps two batches from deadlocking.
	query := tx.Clauses(lock...).Where(s.db.OneOf("id", slices.Sorted(maps.Keys(wanted)))).Order("id")
	if err := scanOrders(query, func(o order.Order) { states[o.ID] = &order.State{Order: o} }); err != nil {
		return nil, err
	}
	for _, part := range []struct {
		name order.Parts
		load func(tx *gorm.DB, ids []string, states map[string]*order.State) error
	}{{order.WithContent, s.loadContents}, {order.WithPayments, s.loadPayments}, {order.WithTimers, s.loadTimers}} {
		var ids []string
		for id := range states {
			if wanted[id]&part.name != 0 {
				ids = append(ids, id)
			}
		}
		if len(ids) == 0 {
			continue
		}
		if err := part.load(tx, ids, states); err != nil {
			return nil, err
		}
	}
	return states, nil
}

func (s *Store) loadContents(tx *gorm.DB, ids []string, states map[string]*order.State) error {
	var rows []contentRow
	err := tx.Joins("JOIN orders ON " + currentContent).Where(s.db.OneOf("orders.id", ids)).Find(&rows).Error
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := row.Text.fill(&states[row.OrderID].Order); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) loadPayments(tx *gorm.DB, ids []string, states map[string]*order.State) error {
	var rows []paymentRow
	if err := tx.Where(s.db.OneOf("order_id", ids)).Order("order_id, number").Find(&rows).Error; err != nil {
		return err
	}
	for i := range rows {
		state := states[rows[i].Payment.OrderID]
		state.Payments = append(state.Payments, rows[i].Payment)
	}
	return nil
}

func (s *Store) loadTimers(tx *gorm.DB, ids []string, states map[string]*order.State) error {
	timers, err := s.findTimers(tx, ids)
	for _, timer := range timers {
		state := states[timer.OrderID]
		state.Timers = append(state.Timers, timer)
	}
	return err
}
