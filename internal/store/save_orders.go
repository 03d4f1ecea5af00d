package store

import (
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"lapse/internal/order"
)

func (s *Store) saveOrders(tx *gorm.DB, transitions []order.Transition) (wrote bool, err error) {
	var created []orderRow
	var edits editGroups
	for i, t := range transitions {
		stored, wanted := orderRowOf(&t.Before.Order), orderRowOf(&t.After.Order)
		if !t.Before.Exists() && t.After.Exists() {
			stored = wanted.asInserted()
			created = append(slices.Grow(created, len(transitions)-i), stored)
		}
		if stored != wanted {
			edits.add(wanted.ID, editBetween(&stored, &wanted))
		}
	}
	slices.SortFunc(created, func(a, b orderRow) int { return strings.Compare(a.ID, b.ID) }) // as with locks
	if err := insertValues(s, tx, "orders", insertedColumns, created, (*orderRow).appendInserted); err != nil {
		return false, err
	}
	for edit, ids := range edits.ids {
		update := tx.Clauses(clause.Update{Modifier: s.db.NoUndo()}).Table("orders")
		if err := update.Where(s.db.OneOf("id", *ids)).Updates(edit.assignments()).Error; err != nil {
			return false, err
		}
	}
	return len(created)+len(edits.ids) > 0, nil
}

// insertedColumns leaves out those that are NULL in a new order, since each value sent has its cost.
// An order that goes on to change in the same batch gets them by an edit.
const insertedColumns = "id, currency, customer_id, created_at, status, amount, expires_at, closes_at, version, revision, " +
	"due_at, updated_at, fingerprint, payment_check, check_failures"

func (r *orderRow) appendInserted(values []any) []any {
	s := &r.Standing
	return append(values, r.ID, r.Currency, r.CustomerID.value(), r.CreatedAt, s.Status, s.Amount, s.ExpiresAt, s.ClosesAt, s.Version, s.Revision,
		r.DueAt.value(), r.UpdatedAt, r.Fingerprint, r.PaymentCheck, r.CheckFailures)
}

func (r *orderRow) asInserted() orderRow {
	row := *r
	s := &row.Standing
	s.PaidAt, s.ClosedAt, s.CloseReason, s.HeldSince, s.HeldReason, s.NextCheckAt, row.AskingUntil = 0, 0, "", 0, "", 0, 0
	return row
}

// editGroups gathers orders with equal edits, which then share an UPDATE.
type editGroups struct {
	ids map[orderEdit]*[]string
	// In a mass close each edit is like the last, and comparing is cheaper than hashing.
	last    orderEdit
	lastIDs *[]string
}

func (g *editGroups) add(id string, edit orderEdit) {
	if g.ids == nil {
		g.ids = map[orderEdit]*[]string{}
	}
	if g.lastIDs == nil || edit != g.last {
		if g.ids[edit] == nil {
			g.ids[edit] = new([]string)
		}
		g.last, g.lastIDs = edit, g.ids[edit]
	}
	*g.lastIDs = append(*g.lastIDs, id)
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
