package store

import (
	"context"
	"database/sql"
	"errors"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// RawOrder returns these columns of an order's row as the database holds them, or nothing if there is no such order.
func (s *Store) RawOrder(ctx context.Context, id string, columns []string) ([]sql.NullString, error) {
	values := make([]sql.NullString, len(columns))
	targets := make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Table("orders").Select(columns).Where("id = ?", id).Row().Scan(targets...)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return values, err
}

// PrefixCount counts the orders whose ids start alike.
type PrefixCount struct {
	Pending, Closed int
	LastClosedAt    int64
}

// CountByPrefix reads every order whose id starts with prefix.
func (s *Store) CountByPrefix(ctx context.Context, prefix string) (count PrefixCount, err error) {
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Table("orders").Select("COUNT(due_at), COUNT(closed_at), COALESCE(MAX(closed_at), 0)").
			Where(idStartsWith(prefix)).Row().Scan(&count.Pending, &count.Closed, &count.LastClosedAt)
	})
	return count, err
}

// HasOrdersBesides reports whether any order has another customer, or an id that does not start with prefix.
func (s *Store) HasOrdersBesides(ctx context.Context, customerID, prefix string) (bool, error) {
	var ids []string
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Table("orders").Where("customer_id IS NULL OR customer_id <> ? OR NOT (?)", customerID, idStartsWith(prefix)).
			Limit(1).Pluck("id", &ids).Error
	})
	return len(ids) > 0, err
}

// idStartsWith is a range, which unlike LIKE uses the primary key and minds case. The prefix must end in ASCII.
func idStartsWith(prefix string) clause.Expression {
	beyond := []byte(prefix)
	beyond[len(beyond)-1]++
	return gorm.Expr("id >= ? AND id < ?", prefix, string(beyond))
}
