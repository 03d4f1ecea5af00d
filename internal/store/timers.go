package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"lapse/internal/order"
)

type timerRow struct {
	OrderID    string `gorm:"primaryKey"`
	Kind       string `gorm:"primaryKey"`
	Name       string `gorm:"primaryKey"`
	Status     string
	FiresAt    int64
	OffsetMS   int64 `gorm:"column:offset_ms"`
	OnlyIf     nullText
	Payload    nullText
	FinishedAt nullInt
	DueAt      nullInt
}

func (timerRow) TableName() string { return "timers" }

func timerRowOf(t order.Timer) timerRow {
	row := timerRow{
		OrderID: t.OrderID, Kind: string(t.Kind), Name: t.Name, Status: string(t.Status), FiresAt: int64(t.At),
		OffsetMS: t.Offset.Milliseconds(), OnlyIf: nullText(t.OnlyIf), Payload: nullText(t.Payload), FinishedAt: nullInt(t.FinishedAt),
	}
	if t.Status == order.TimerScheduled {
		row.DueAt = nullInt(t.At)
	}
	return row
}

func (s *Store) findTimers(db *gorm.DB, orderIDs []string) ([]order.Timer, error) {
	var rows []timerRow
	err := db.Where(s.db.OneOf("order_id", orderIDs)).Order("order_id, kind, name").Find(&rows).Error
	timers := make([]order.Timer, len(rows))
	for i, r := range rows {
		timers[i] = order.Timer{
			OrderID: r.OrderID, Kind: order.TimerKind(r.Kind), Name: r.Name, Status: order.TimerStatus(r.Status),
			At: order.Time(r.FiresAt), Offset: time.Duration(r.OffsetMS) * time.Millisecond,
			OnlyIf: order.Status(r.OnlyIf), Payload: order.Payload(r.Payload), FinishedAt: order.Time(r.FinishedAt),
		}
	}
	return timers, err
}

// Timers implements [order.Reader].
func (s *Store) Timers(ctx context.Context, orderID string) (timers []order.Timer, err error) {
	err = s.db.Read(ctx, func(db *gorm.DB) (err error) {
		if timers, err = s.findTimers(db, []string{orderID}); err != nil || len(timers) > 0 {
			return err
		}
		return requireOrder(db, orderID)
	})
	slices.SortStableFunc(timers, func(a, b order.Timer) int { return cmp.Compare(a.At, b.At) })
	return timers, err
}

func (s *Store) loadTimers(tx *gorm.DB, ids []string, states map[string]*order.State) error {
	if len(ids) == 0 {
		return nil
	}
	timers, err := s.findTimers(tx, ids)
	for _, timer := range timers {
		state := states[timer.OrderID]
		state.Timers = append(state.Timers, timer)
	}
	return err
}

func (s *Store) saveTimers(tx *gorm.DB, transitions []order.Transition) error {
	var changed []timerRow
	for _, t := range transitions {
		for _, timer := range t.After.Timers {
			if !slices.Contains(t.Before.Timers, timer) {
				changed = append(changed, timerRowOf(timer))
			}
		}
		for _, old := range t.Before.Timers {
			if slices.ContainsFunc(t.After.Timers, func(kept order.Timer) bool { return kept.Kind == old.Kind && kept.Name == old.Name }) {
				continue
			}
			if err := tx.Delete(new(timerRowOf(old))).Error; err != nil {
				return err
			}
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return insert(s, tx.Clauses(clause.OnConflict{UpdateAll: true}).Session(&gorm.Session{}), changed)
}
