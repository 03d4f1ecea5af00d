package store

import (
	"slices"
	"strings"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// statementBytes keeps large rows well within MySQL's max_allowed_packet.
const statementBytes = 1 << 20

// save writes a batch set-wise: 1,000 closes are one UPDATE and one INSERT.
func (s *Store) save(tx *gorm.DB, changes order.Changes, paused bool) error {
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
	if err := s.advanceControl(tx, changes, paused); err != nil {
		return err
	}
	if err := s.saveTallies(tx, changes); err != nil {
		return err
	}
	return s.saveEvents(tx, changes)
}

func (s *Store) saveOrders(tx *gorm.DB, transitions []order.Transition) (wrote bool, err error) {
	var created []orderRow
	edited := map[orderEdit][]string{}
	for _, t := range transitions {
		before, after := orderRowOf(&t.Before.Order), orderRowOf(&t.After.Order)
		switch {
		case before == after:
		case !t.Before.Exists():
			created = append(created, after)
		default:
			edit := editBetween(&before, &after)
			edited[edit] = append(edited[edit], after.ID)
		}
	}
	for edit, ids := range edited {
		if err := tx.Table("orders").Where(s.oneOf("id", ids)).Updates(edit.assignments()).Error; err != nil {
			return false, err
		}
	}
	slices.SortFunc(created, func(a, b orderRow) int { return strings.Compare(a.ID, b.ID) }) // as with locks
	return len(created)+len(edited) > 0, insert(s, tx, created)
}

// editableColumns is in the order of [orderRow.editable].
var editableColumns = [...]string{
	"status", "amount", "customer_id", "expires_at", "closes_at", "paid_at", "closed_at", "close_reason",
	"held_since", "held_reason", "next_check_at", "revision", "due_at", "updated_at", "asking_until", "check_failures",
}

type columnValues [len(editableColumns)]any

func (r *orderRow) editable() columnValues {
	s := &r.Standing
	return columnValues{
		s.Status, s.Amount, r.CustomerID, s.ExpiresAt, s.ClosesAt, s.PaidAt, s.ClosedAt, s.CloseReason,
		s.HeldSince, s.HeldReason, s.NextCheckAt, s.Revision, r.DueAt, r.UpdatedAt, r.AskingUntil, r.CheckFailures,
	}
}

// orderEdit is the SET clause of an UPDATE. Orders with equal edits share one.
type orderEdit struct {
	values      columnValues // nil where the column stays
	versionStep int64
}

func editBetween(before, after *orderRow) orderEdit {
	edit := orderEdit{values: after.editable(), versionStep: after.Standing.Version - before.Standing.Version}
	for i, old := range before.editable() {
		if edit.values[i] == old {
			edit.values[i] = nil
		}
	}
	return edit
}

func (e orderEdit) assignments() map[string]any {
	set := map[string]any{"version": gorm.Expr("version + ?", e.versionStep)}
	for i, value := range e.values {
		if value != nil {
			set[editableColumns[i]] = value
		}
	}
	return set
}

func (s *Store) saveContents(tx *gorm.DB, revisions []*order.Order) error {
	rows := make([]contentRow, len(revisions))
	first, size := 0, 0
	for i, revision := range revisions {
		rows[i] = contentRowOf(revision)
		if size += len(rows[i].Text.Items) + len(rows[i].Text.Metadata); size >= statementBytes {
			if err := insert(s, tx, rows[first:i+1]); err != nil {
				return err
			}
			first, size = i+1, 0
		}
	}
	return insert(s, tx, rows[first:])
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

// advanceControl keeps the running counts and gives the events their positions.
// Its lock lasts until the commit, so it comes after all that can be done without.
// If closing was paused since the batch read that flag, it is decided again.
func (s *Store) advanceControl(tx *gorm.DB, changes order.Changes, wasPaused bool) error {
	var step controlRow
	for _, t := range changes.Transitions {
		step.count(t.After, +1)
		step.count(t.Before, -1)
	}
	const update = "UPDATE control SET feed_head = feed_head + ?, pending = pending + ?, held = held + ?, flagged = flagged + ? WHERE id = 1"
	steps := []any{len(changes.Events), step.Pending, step.Held, step.Flagged}
	var result *gorm.DB
	if s.returning() {
		result = tx.Raw(update+" RETURNING feed_head, paused", steps...)
	} else if err := tx.Exec(update, steps...).Error; err != nil {
		return err
	} else {
		result = tx.Raw("SELECT feed_head, paused FROM control WHERE id = 1 FOR UPDATE")
	}
	var control controlRow
	if err := result.Row().Scan(&control.FeedHead, &control.Paused); err != nil {
		return err
	}
	if control.Paused && !wasPaused {
		return order.ErrContention
	}
	for i, event := range changes.Events {
		event.Position = control.FeedHead - int64(len(changes.Events)-1-i)
	}
	return nil
}

func (c *controlRow) count(state *order.State, sign int64) {
	if state.Order.Status == order.Pending {
		c.Pending += sign
	}
	if state.Order.Held.Active() {
		c.Held += sign
	}
	for _, payment := range state.Payments {
		if payment.Flagged() {
			c.Flagged += sign
		}
	}
}

func insert[Row any](s *Store, tx *gorm.DB, rows []Row) error {
	for len(rows) > 0 {
		size := s.insertSize(len(rows))
		if err := tx.Create(rows[:size]).Error; err != nil {
			return err
		}
		rows = rows[size:]
	}
	return nil
}
