package store

import (
	"context"
	"encoding/json"
	"math/bits"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"lapse/internal/order"
)

// attemptsKept bounds a delivery's history.
const attemptsKept = 20

type deliveryCursorRow struct {
	ID       int `gorm:"autoIncrement:false"`
	Position int64
	Pending  int64
	Failed   int64
}

func (deliveryCursorRow) TableName() string { return "delivery_cursor" }

// move keeps the counts when n deliveries change status.
func (c *deliveryCursorRow) move(n int64, from, to order.DeliveryStatus) {
	c.count(from, -n)
	c.count(to, n)
}

func (c *deliveryCursorRow) count(status order.DeliveryStatus, n int64) {
	switch status {
	case order.DeliveryPending:
		c.Pending += n
	case order.DeliveryFailed:
		c.Failed += n
	}
}

// lockDeliveries comes before any change to deliveries, and after any lock on
// orders. It puts all instances in single file, so the rows need no locks of their own.
func lockDeliveries(tx *gorm.DB) (deliveryCursorRow, error) {
	cursor := deliveryCursorRow{ID: 1}
	err := tx.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).Take(&cursor).Error
	return cursor, err
}

// writeDeliveries runs work under that lock, and saves its changes to the cursor.
func (s *Store) writeDeliveries(ctx context.Context, work func(tx *gorm.DB, cursor *deliveryCursorRow) error) error {
	return s.db.WriteInBackground(ctx, func(tx *gorm.DB) error {
		cursor, err := lockDeliveries(tx)
		if err != nil {
			return err
		}
		before := cursor
		if err := work(tx, &cursor); err != nil || cursor == before {
			return err
		}
		return tx.Exec("UPDATE delivery_cursor SET position = ?, pending = ?, failed = ? WHERE id = 1",
			cursor.Position, cursor.Pending, cursor.Failed).Error
	})
}

type deliveryRow struct {
	Position  int64 `gorm:"primaryKey;autoIncrement:false"`
	CreatedAt int64 `gorm:"autoCreateTime:false"`
	Status    string
	DueAt     nullInt
	Claim     int64
	Tried     bool
	TriedAt   int64
	Retries   int64
	RetryAt   int64
	NotBefore int64
	Attempts  nullText
}

func (deliveryRow) TableName() string { return "deliveries" }

func (r *deliveryRow) attempts() []order.Attempt {
	var attempts []order.Attempt
	// A damaged history is not worth holding up a delivery for.
	if r.Attempts == "" || json.Unmarshal([]byte(r.Attempts), &attempts) != nil || attempts == nil {
		return []order.Attempt{}
	}
	return attempts
}

func (r *deliveryRow) apply(result *order.DeliveryResult) error {
	r.Status, r.DueAt, r.Claim = string(result.Status), nullInt(result.Due), 0
	r.Retries, r.RetryAt, r.NotBefore = int64(result.Retries), int64(result.RetryAt), int64(result.NotBefore)
	if result.Attempt == nil {
		return nil
	}
	attempts := append(r.attempts(), *result.Attempt)
	text, err := json.Marshal(attempts[max(0, len(attempts)-attemptsKept):])
	r.Tried, r.TriedAt, r.Attempts = true, int64(result.Attempt.At), nullText(text)
	return err
}

// atPositions is the condition that position is one of a list that is not
// empty. Padding to a power of two keeps the statements few enough to stay prepared.
func atPositions(positions []int64) clause.Expression {
	padding := 1<<bits.Len(uint(len(positions)-1)) - len(positions)
	return gorm.Expr("position IN ?", slices.Concat(positions, slices.Repeat(positions[:1], padding)))
}
