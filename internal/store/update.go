package store

import (
	"context"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"lapse/internal/order"
)

// InTurn implements [order.Store].
func (s *Store) InTurn(ctx context.Context, work func(ctx context.Context) error) error {
	return s.db.InTurn(ctx, work)
}

// Update implements [order.Store].
func (s *Store) Update(ctx context.Context, batch order.Batch, decide func(order.Snapshot) order.Changes) error {
	write := s.db.Write
	if batch.Background {
		write = s.db.WriteInBackground
	}
	return write(ctx, func(tx *gorm.DB) error {
		states, err := s.lockStates(tx, batch)
		if err != nil {
			return err
		}
		locked, err := s.passedOver(tx, batch, states)
		if err != nil {
			return err
		}
		control, now, err := s.readControl(tx)
		if err != nil {
			return err
		}
		changes := decide(order.Snapshot{Now: order.TimeOf(now), Paused: control.Paused, States: states, Locked: locked})
		return s.save(tx, changes, control)
	})
}

func (s *Store) lockStates(tx *gorm.DB, batch order.Batch) (map[string]*order.State, error) {
	ids := make([]string, 0, len(batch.Orders))
	for id := range batch.Orders {
		ids = append(ids, id)
	}
	slices.Sort(ids)

	loaded, err := s.lockOrders(tx, ids, batch.SkipLocked)
	if err != nil {
		return nil, err
	}

	states := make(map[string]*order.State, len(loaded))
	var withContent, withPayments, withTimers []string
	for i := range loaded {
		id := loaded[i].Order.ID
		states[id] = &loaded[i]
		parts := batch.Orders[id]
		if parts&order.WithContent != 0 && loaded[i].Order.Revision != 0 {
			withContent = append(withContent, id)
		}
		if parts&order.WithPayments != 0 {
			withPayments = append(withPayments, id)
		}
		if parts&order.WithTimers != 0 {
			withTimers = append(withTimers, id)
		}
	}
	if err := s.loadContents(tx, withContent, states); err != nil {
		return nil, err
	}
	if err := s.loadTimers(tx, withTimers, states); err != nil {
		return nil, err
	}
	return states, s.loadPayments(tx, withPayments, states)
}

// lockOrders locks in key order, which keeps two batches from deadlocking.
// SQLite has one writer and no row locks. The rows are scanned by hand, because
// gorm's reflection would be a fifth of the cost of a close.
func (s *Store) lockOrders(tx *gorm.DB, ids []string, skipLocked bool) ([]order.State, error) {
	lock := clause.Locking{Strength: clause.LockingStrengthUpdate}
	if skipLocked {
		lock.Options = clause.LockingOptionsSkipLocked
	}
	rows, err := tx.Table("orders").Select(orderColumns).Clauses(lock).Where(s.db.OneOf("id", ids)).Order("id").Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var row orderRow
	var states []order.State
	targets := row.targets()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		states = append(slices.Grow(states, len(ids)-len(states)), order.State{Order: row.order()})
	}
	return states, rows.Err()
}

// passedOver tells the orders that another transaction has from those that do not exist.
func (s *Store) passedOver(tx *gorm.DB, batch order.Batch, states map[string]*order.State) (map[string]bool, error) {
	if !s.db.Shared || !batch.SkipLocked || len(states) == len(batch.Orders) {
		return nil, nil
	}
	var missing, existing []string
	for id := range batch.Orders {
		if states[id] == nil {
			missing = append(missing, id)
		}
	}
	err := tx.Table("orders").Where(s.db.OneOf("id", missing)).Pluck("id", &existing).Error
	locked := make(map[string]bool, len(existing))
	for _, id := range existing {
		locked[id] = true
	}
	return locked, err
}

func (s *Store) loadContents(tx *gorm.DB, ids []string, states map[string]*order.State) error {
	if len(ids) == 0 {
		return nil
	}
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
	if len(ids) == 0 {
		return nil
	}
	var rows []paymentRow
	if err := tx.Where(s.db.OneOf("order_id", ids)).Order("order_id, number").Find(&rows).Error; err != nil {
		return err
	}
	for i := range rows {
		state := states[rows[i].OrderID]
		state.Payments = append(state.Payments, rows[i].payment())
	}
	return nil
}
