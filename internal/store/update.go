package store

import (
	"context"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// WithWriteSlot implements [order.Store].
func (s *Store) WithWriteSlot(ctx context.Context, work func(ctx context.Context) error) error {
	return s.db.WithWriteSlot(ctx, work)
}

// Update implements [order.Store].
func (s *Store) Update(ctx context.Context, batch order.Batch, decide func(order.Snapshot) order.Changes) error {
	write := s.db.Write
	if batch.Background {
		write = s.db.WriteInBackground
	}
	return write(ctx, func(tx *gorm.DB) error {
		states, err := s.lockStates(tx, batch.Orders, batch.SkipLocked)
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
