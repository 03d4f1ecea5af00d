package store

import (
	"slices"

	"gorm.io/gorm"

	"lapse/internal/order"
	"lapse/internal/store/database"
)

// statementBytes keeps large rows well within MySQL's max_allowed_packet.
const statementBytes = 1 << 20

// save writes a batch set-wise: 1,000 closes are one UPDATE and one INSERT.
// After the commit, head is the position of its last event.
func (s *Store) save(tx *gorm.DB, snapshot order.Snapshot, changes order.Changes, head *int64) error {
	if err := s.saveOrders(tx, changes.Transitions); err != nil {
		return err
	}
	if err := s.saveTimers(tx, changes.Transitions); err != nil {
		return err
	}
	if err := s.saveTrades(tx, changes.Transitions); err != nil {
		return err
	}
	if err := s.saveCharges(tx, snapshot.Charges, changes.Charges); err != nil {
		return err
	}
	if err := s.savePayments(tx, changes.Transitions); err != nil {
		return err
	}
	if err := s.saveRefunds(tx, changes.Transitions); err != nil {
		return err
	}
	if err := s.scrubHistory(tx, changes.Erased); err != nil {
		return err
	}
	if err := saveUptime(tx, snapshot.Now, changes); err != nil {
		return err
	}
	if len(changes.Events) == 0 {
		return nil // Whatever is saved below comes with an event.
	}
	if err := s.saveContents(tx, changes.Revisions); err != nil {
		return err
	}
	if err := s.saveStockLines(tx, changes.Transitions); err != nil {
		return err
	}
	if err := s.advanceControl(tx, changes, snapshot.Paused); err != nil {
		return err
	}
	if err := s.saveStock(tx, snapshot, changes); err != nil {
		return err
	}
	if err := s.saveTallies(tx, changes); err != nil {
		return err
	}
	if err := s.saveEvents(tx, changes); err != nil {
		return err
	}
	return database.ScanByCommit(tx, "SELECT feed_head FROM control WHERE id = 1", head)
}

func (s *Store) saveContents(tx *gorm.DB, revisions []*order.Order) error {
	var rows []contentRow
	size := 0
	for _, revision := range revisions {
		row, err := contentRowOf(revision)
		if err != nil {
			return err
		}
		rows = append(rows, row)
		if size += len(row.Text.Items) + len(row.Text.Metadata); size >= statementBytes {
			if err := database.Insert(s.db, tx, rows); err != nil {
				return err
			}
			rows, size = nil, 0
		}
	}
	return database.Insert(s.db, tx, rows)
}

func (s *Store) savePayments(tx *gorm.DB, transitions []order.Transition) error {
	var changed []order.Payment
	for _, t := range transitions {
		added, edited := addedAndChanged(t.Before.Payments, t.After.Payments)
		changed = append(append(changed, added...), edited...)
	}
	return database.Upsert(s.db, tx, changed)
}

func (s *Store) saveTimers(tx *gorm.DB, transitions []order.Transition) error {
	var changed []timerRow
	var deleted [][]string
	for _, t := range transitions {
		for _, timer := range t.After.Timers {
			if !slices.Contains(t.Before.Timers, timer) {
				changed = append(changed, timerRowOf(timer))
			}
		}
		for _, old := range t.Before.Timers {
			if !slices.ContainsFunc(t.After.Timers, func(kept order.Timer) bool { return kept.Kind == old.Kind && kept.Name == old.Name }) {
				deleted = append(deleted, []string{old.OrderID, string(old.Kind), old.Name})
			}
		}
	}
	if err := database.Upsert(s.db, tx, changed); err != nil || len(deleted) == 0 {
		return err
	}
	return tx.Exec("DELETE FROM timers WHERE ?", s.db.OneOfRows([]string{"order_id", "kind", "name"}, deleted)).Error
}

// addedAndChanged compares a list with what the rules have made of it. They keep its rows in their places.
func addedAndChanged[Row comparable](before, after []Row) (added, changed []Row) {
	for i, row := range after {
		if i >= len(before) {
			added = append(added, row)
		} else if row != before[i] {
			changed = append(changed, row)
		}
	}
	return added, changed
}
