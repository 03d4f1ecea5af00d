package store

import (
	"gorm.io/gorm"

	"lapse/internal/order"
)

// statementBytes keeps large rows well within MySQL's max_allowed_packet.
const statementBytes = 1 << 20

// save writes a batch set-wise: 1,000 closes are one UPDATE and one INSERT.
func (s *Store) save(tx *gorm.DB, changes order.Changes, control controlRow) error {
	wrote, err := s.saveOrders(tx, changes.Transitions)
	if err != nil {
		return err
	}
	if err := s.saveTimers(tx, changes.Transitions); err != nil {
		return err
	}
	if err := s.scrubHistory(tx, changes.Erased); err != nil {
		return err
	}
	if !wrote && len(changes.Events) == 0 {
		return nil // nothing below can have changed
	}
	if err := s.saveContents(tx, changes.Revisions); err != nil {
		return err
	}
	if err := s.savePayments(tx, changes.Transitions); err != nil {
		return err
	}
	if err := s.advanceControl(tx, changes, control); err != nil {
		return err
	}
	if err := s.saveTallies(tx, changes); err != nil {
		return err
	}
	return s.saveEvents(tx, changes)
}

func (s *Store) saveContents(tx *gorm.DB, revisions []*order.Order) error {
	rows := make([]contentRow, len(revisions))
	flush := func(rows []contentRow) error {
		return insertValues(s, tx, "contents", contentColumns, rows, (*contentRow).appendValues)
	}
	first, size := 0, 0
	for i, revision := range revisions {
		rows[i] = contentRowOf(revision)
		if size += len(rows[i].Text.Items) + len(rows[i].Text.Metadata); size >= statementBytes {
			if err := flush(rows[first : i+1]); err != nil {
				return err
			}
			first, size = i+1, 0
		}
	}
	return flush(rows[first:])
}

func (s *Store) savePayments(tx *gorm.DB, transitions []order.Transition) error {
	var received []paymentRow
	for _, t := range transitions {
		for i, payment := range t.After.Payments {
			row := paymentRowOf(payment)
			if i >= len(t.Before.Payments) {
				received = append(received, row)
			} else if payment != t.Before.Payments[i] {
				if err := tx.Select("resolution", "flagged").Updates(&row).Error; err != nil {
					return err
				}
			}
		}
	}
	return insert(s, tx, received)
}
