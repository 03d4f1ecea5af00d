package store

import (
	"strings"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// keyset is the sort order of a list. Paging by key costs the same on every
// page, and neither skips nor repeats rows while others are written.
type keyset struct {
	columns    []string
	descending bool
}

// sorted sorts by keys, and starts after key if started is true.
func (s *Store) sorted(db *gorm.DB, keys keyset, started bool, key ...any) *gorm.DB {
	direction, comparison := "", ">"
	if keys.descending {
		direction, comparison = " DESC", "<"
	}
	if started {
		db = db.Where(s.db.Beyond(keys.columns, comparison, key))
	}
	return db.Order(strings.Join(keys.columns, direction+", ") + direction)
}

// page is sorted, for one row more than was asked: that shows if a next page exists.
func (s *Store) page(db *gorm.DB, keys keyset, paging order.Paging, key ...any) *gorm.DB {
	return s.sorted(db, keys, paging.After != order.Cursor{}, key...).Limit(paging.Limit + 1)
}
