package store

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"lapse/internal/order"
)

type controlRow struct {
	ID            int  `gorm:"autoIncrement:false"`
	Paused        bool `gorm:"column:closing_paused"`
	PauseReason   order.PauseReason
	PausedAt      order.Time
	PausedBy      order.ActorName
	CatchUp       order.CatchUp `gorm:"embedded"`
	FeedHead      int64
	PrunedThrough int64
	Pending       int64
	Confirmed     int64
	Held          int64
	Flagged       int64
}

func (controlRow) TableName() string { return "control" }

// FeedHead is the position of the latest event, whichever instance wrote it.
// Asking for it also keeps [Store.Now] true to the database.
func (s *Store) FeedHead(ctx context.Context) (head int64, err error) {
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		_, err := s.db.ReadClock(func(nowSQL string) (now int64, err error) {
			err = db.Raw("SELECT "+nowSQL+", feed_head FROM control WHERE id = 1").Row().Scan(&now, &head)
			return now, err
		})
		return err
	})
	return head, err
}

// SetPaused stops or restarts timeouts on every instance. A second pause leaves the name and time of the first.
func (s *Store) SetPaused(ctx context.Context, paused bool, by order.ActorName) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		if paused {
			return tx.Exec("UPDATE control SET closing_paused = TRUE, paused_at = ?, paused_by = ? WHERE id = 1 AND closing_paused = FALSE", int64(s.Now()), by).Error
		}
		return tx.Exec("UPDATE control SET closing_paused = FALSE, pause_reason = NULL, paused_at = NULL, paused_by = NULL WHERE id = 1").Error
	})
}

func saveUptime(tx *gorm.DB, now order.Time, changes order.Changes) error {
	switch c := changes.CatchUp; {
	case c != nil:
		return tx.Exec("UPDATE control SET alive_at = ?, outage_began = ?, outage_ended = ?, catch_up_until = ?, catch_up_all = ? WHERE id = 1",
			int64(now), int64(c.OutageBegan), int64(c.OutageEnded), int64(c.Until), c.All).Error
	case changes.Alive:
		return tx.Exec("UPDATE control SET alive_at = ? WHERE id = 1", int64(now)).Error
	}
	return nil
}

// advanceControl keeps the running counts, and makes room in the feed for the events.
// Its lock lasts until the commit, so it comes after all that can be done without.
func (s *Store) advanceControl(tx *gorm.DB, changes order.Changes, wasPaused bool) error {
	step := controlRow{FeedHead: int64(len(changes.Events))}
	for _, t := range changes.Transitions {
		step.count(t.After, +1)
		step.count(t.Before, -1)
	}
	err := tx.Exec("UPDATE control SET feed_head = feed_head + ?, pending = pending + ?, confirmed = confirmed + ?, held = held + ?, flagged = flagged + ? WHERE id = 1",
		step.FeedHead, step.Pending, step.Confirmed, step.Held, step.Flagged).Error
	if err != nil || wasPaused || !slices.ContainsFunc(changes.Events, (*order.Event).IsTimeout) {
		return err
	}
	return s.loseRaceIf(tx, gorm.Expr("SELECT 1 FROM control WHERE closing_paused = TRUE")) // since the batch was decided
}

func (c *controlRow) count(state *order.State, sign int64) {
	if state.Order.Status == order.Pending {
		c.Pending += sign
	}
	if state.Order.Confirmed() {
		c.Confirmed += sign
	}
	if state.Order.Held.Active() {
		c.Held += sign
	}
	c.Flagged += sign * state.FlaggedCount
}
