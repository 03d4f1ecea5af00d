package store

import (
	"slices"
	"strings"

	"gorm.io/gorm"

	"lapse/internal/order"
)

func (s *Store) saveOrders(tx *gorm.DB, transitions []order.Transition) (wrote bool, err error) {
	var created []orderRow
	edited := map[orderEdit]*[]string{} // orders with equal edits share an UPDATE
	var last orderEdit
	var ids *[]string
	for i, t := range transitions {
		before, after := orderRowOf(&t.Before.Order), orderRowOf(&t.After.Order)
		switch {
		case before == after:
		case !t.Before.Exists():
			created = append(slices.Grow(created, len(transitions)-i), after)
		default:
			// In a mass close each edit is like the last, and comparing is cheaper than hashing.
			if edit := editBetween(&before, &after); ids == nil || edit != last {
				if edited[edit] == nil {
					edited[edit] = new([]string)
				}
				last, ids = edit, edited[edit]
			}
			*ids = append(*ids, after.ID)
		}
	}
	for edit, ids := range edited {
		if err := tx.Table("orders").Where(s.db.OneOf("id", *ids)).Updates(edit.assignments()).Error; err != nil {
			return false, err
		}
	}
	slices.SortFunc(created, func(a, b orderRow) int { return strings.Compare(a.ID, b.ID) }) // as with locks
	return len(created)+len(edited) > 0, insertValues(s, tx, "orders", orderColumns, created, (*orderRow).appendValues)
}

// orderEdit is the SET clause of an UPDATE.
type orderEdit struct {
	columns     [16]assignment // those that change come first
	count       int
	versionStep int64
}

type assignment struct {
	column string
	value  any
}

func editBetween(before, after *orderRow) (edit orderEdit) {
	was, is := &before.Standing, &after.Standing
	edit.versionStep = is.Version - was.Version
	assign(&edit, "status", was.Status, is.Status)
	assign(&edit, "amount", was.Amount, is.Amount)
	assign(&edit, "customer_id", before.CustomerID, after.CustomerID)
	assign(&edit, "expires_at", was.ExpiresAt, is.ExpiresAt)
	assign(&edit, "closes_at", was.ClosesAt, is.ClosesAt)
	assign(&edit, "paid_at", was.PaidAt, is.PaidAt)
	assign(&edit, "closed_at", was.ClosedAt, is.ClosedAt)
	assign(&edit, "close_reason", was.CloseReason, is.CloseReason)
	assign(&edit, "held_since", was.HeldSince, is.HeldSince)
	assign(&edit, "held_reason", was.HeldReason, is.HeldReason)
	assign(&edit, "next_check_at", was.NextCheckAt, is.NextCheckAt)
	assign(&edit, "revision", was.Revision, is.Revision)
	assign(&edit, "due_at", before.DueAt, after.DueAt)
	assign(&edit, "updated_at", before.UpdatedAt, after.UpdatedAt)
	assign(&edit, "asking_until", before.AskingUntil, after.AskingUntil)
	assign(&edit, "check_failures", before.CheckFailures, after.CheckFailures)
	return edit
}

func assign[T comparable](edit *orderEdit, column string, before, after T) {
	if before != after {
		edit.columns[edit.count] = assignment{column, after}
		edit.count++
	}
}

func (e *orderEdit) assignments() map[string]any {
	set := map[string]any{"version": gorm.Expr("version + ?", e.versionStep)}
	for _, a := range e.columns[:e.count] {
		set[a.column] = a.value
	}
	return set
}
