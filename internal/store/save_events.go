package store

import (
	"gorm.io/gorm"

	"lapse/internal/order"
)

// copyRunMin is the run of like events from which copying beats sending rows.
const copyRunMin = 4

// saveEvents must follow saveOrders. A run of like events whose orders have not
// changed again since, as in a mass close, is copied inside the database.
func (s *Store) saveEvents(tx *gorm.DB, changes order.Changes) error {
	saved := make(map[string]*order.Order, len(changes.Transitions))
	for _, t := range changes.Transitions {
		saved[t.After.Order.ID] = &t.After.Order
	}
	canCopy := s.db.Numbered(nil) != nil
	copyable := func(e, first *order.Event) bool {
		return canCopy && e.Type == first.Type && e.Actor == first.Actor && e.Notify == first.Notify && e.Detail == first.Detail &&
			sameIn(eventColumns, &e.Order, saved[e.Order.ID])
	}

	var rows []eventRow
	for events := changes.Events; len(events) > 0; {
		first, err := eventRowOf(events[0])
		if err != nil {
			return err
		}
		var run []string
		for len(run) < len(events) && copyable(events[len(run)], events[0]) {
			run = append(run, events[len(run)].Order.ID)
		}
		if len(run) < copyRunMin {
			rows, events = append(rows, first), events[1:]
			continue
		}
		if err := s.copyEvents(tx, first, run); err != nil {
			return err
		}
		events = events[len(run):]
	}
	return insert(s, tx.Omit(notInEvents...), rows)
}

func (s *Store) copyEvents(tx *gorm.DB, first eventRow, orderIDs []string) error {
	columns := joinNames(eventColumns)
	return tx.Exec(
		"INSERT INTO events (position, order_id, type, actor, occurred_at, notify, detail, "+columns+") "+
			"SELECT listed.key + ?, orders.id, ?, ?, ?, ?, ?, "+columns+
			" FROM ? CROSS JOIN orders WHERE orders.id = listed.value",
		first.Position, string(first.Type), string(first.Actor), first.OccurredAt, first.Notify, first.Detail, s.db.Numbered(orderIDs),
	).Error
}
