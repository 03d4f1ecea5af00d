package store

import (
	"context"
	"time"

	"gorm.io/gorm"

	"lapse/internal/order"
)

type controlRow struct {
	ID            int `gorm:"autoIncrement:false"`
	Paused        bool
	FeedHead      int64
	PrunedThrough int64
	Pending       int64
	Held          int64
	Flagged       int64
}

func (controlRow) TableName() string { return "control" }

// readControl reads the pause flag, the feed's head and the database's time, without a lock.
func (s *Store) readControl(db *gorm.DB) (control controlRow, now time.Time, err error) {
	now, err = s.db.ScanWithTime(db, "paused, feed_head FROM control WHERE id = 1", &control.Paused, &control.FeedHead)
	return control, now, err
}

// SetPaused stops or restarts timeouts on every instance.
func (s *Store) SetPaused(ctx context.Context, paused bool) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		return tx.Model(&controlRow{ID: 1}).Update("paused", paused).Error
	})
}

// advanceControl keeps the running counts and gives the events their positions.
// Its lock lasts until the commit, so it comes after all that can be done without.
// If closing was paused since the batch read the row, it is decided again.
func (s *Store) advanceControl(tx *gorm.DB, changes order.Changes, read controlRow) error {
	step := controlRow{FeedHead: int64(len(changes.Events))}
	for _, t := range changes.Transitions {
		step.count(t.After, +1)
		step.count(t.Before, -1)
	}
	control, err := s.addToControl(tx, read, step)
	if err != nil {
		return err
	}
	if control.Paused && !read.Paused {
		return order.ErrContention
	}
	for i, event := range changes.Events {
		event.Position = control.FeedHead - step.FeedHead + int64(i) + 1
	}
	return nil
}

// addToControl returns the feed's head and the pause flag as they are under the row's lock.
func (s *Store) addToControl(tx *gorm.DB, read, step controlRow) (control controlRow, err error) {
	const update = "UPDATE control SET feed_head = feed_head + ?, pending = pending + ?, held = held + ?, flagged = flagged + ? WHERE id = 1"
	steps := []any{step.FeedHead, step.Pending, step.Held, step.Flagged}
	if s.db.Returning() {
		err = tx.Raw(update+" RETURNING feed_head, paused", steps...).Row().Scan(&control.FeedHead, &control.Paused)
		return control, err
	}
	if err := tx.Exec(update, steps...).Error; err != nil {
		return controlRow{}, err
	}
	if !s.db.Shared { // nobody else can have changed the row since it was read
		return controlRow{FeedHead: read.FeedHead + step.FeedHead, Paused: read.Paused}, nil
	}
	err = tx.Raw("SELECT feed_head, paused FROM control WHERE id = 1 FOR UPDATE").Row().Scan(&control.FeedHead, &control.Paused)
	return control, err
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
