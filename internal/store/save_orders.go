package store

import (
	"slices"
	"strings"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// saveOrders lets orders with equal edits, as in a mass close, share an UPDATE.
func (s *Store) saveOrders(tx *gorm.DB, transitions []order.Transition) (wrote bool, err error) {
	var created []*order.Order
	edited := map[orderEdit][]string{}
	for _, t := range transitions {
		if !t.Before.Exists() && t.After.Exists() {
			created = append(created, &t.After.Order)
		} else if edit := editBetween(&t.Before.Order, &t.After.Order); edit != (orderEdit{}) {
			edited[edit] = append(edited[edit], t.After.Order.ID)
		}
	}
	slices.SortFunc(created, func(a, b *order.Order) int { return strings.Compare(a.ID, b.ID) }) // as with locks
	if err := insert(s, tx, created); err != nil {
		return false, err
	}
	for edit, ids := range edited {
		if err := tx.Table("orders").Where(s.db.OneOf("id", ids)).Updates(edit.assignments()).Error; err != nil {
			return false, err
		}
	}
	return len(created)+len(edited) > 0, nil
}

// maxColumns is the room in an [orderEdit], which is an array so that it can be a map's key.
const maxColumns = 32

// orderEdit has the new value of each of orderColumns, or nil if that stays.
type orderEdit [maxColumns]any

// versionStep stands for the version, so that orders at different versions can share an edit.
type versionStep int64

func editBetween(before, after *order.Order) (edit orderEdit) {
	was, is := fieldsOf(before), fieldsOf(after)
	for i, c := range orderColumns {
		switch value := c.in(is); {
		case value.Equal(c.in(was)):
		case c.name == "version":
			edit[i] = versionStep(after.Version - before.Version)
		default:
			edit[i] = value.Interface()
		}
	}
	return edit
}

func (e *orderEdit) assignments() map[string]any {
	set := map[string]any{}
	for i, c := range orderColumns {
		if step, isStep := e[i].(versionStep); isStep {
			set[c.name] = gorm.Expr("version + ?", int64(step))
		} else if e[i] != nil {
			set[c.name] = e[i]
		}
	}
	return set
}
