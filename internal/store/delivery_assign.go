package store

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gorm.io/gorm"

	"lapse/internal/notify"
	"lapse/internal/order"
)

const (
	assignedColumns = "position, due_at, tried, retries, retry_at, not_before"
	// probeStretch keeps the cost of a probe the same however long the backlog is.
	probeStretch = 500
)

var errEventGone = errors.New("it is no longer stored")

func (s *Store) chooseDeliveries(tx *gorm.DB, round notify.DeliveryRound, now order.Time) ([]deliveryRow, error) {
	if round.Probe != nil {
		return s.chooseProbe(tx, round.Probe, now)
	}
	oldest := func(condition string, limit int) (rows []deliveryRow, err error) {
		if limit > 0 {
			err = tx.Table(s.db.Using("deliveries", "deliveries_due")).Select(assignedColumns).
				Where(condition+" AND due_at <= ?", int64(now)).Order("due_at, position").Limit(limit).Find(&rows).Error
		}
		return rows, err
	}
	retries, err := oldest("tried = TRUE", min(round.Workers, round.RetryWorkers))
	if err != nil {
		return nil, err
	}
	fresh, err := oldest("tried = FALSE", round.Workers-len(retries))
	return append(retries, fresh...), err
}

// chooseProbe passes over the deliveries that are assigned already, or are under a Retry-After.
func (s *Store) chooseProbe(tx *gorm.DB, probe *notify.Probe, now order.Time) ([]deliveryRow, error) {
	query := tx.Table(s.db.Using("deliveries", "deliveries_status")).
		Select(assignedColumns+", tried_at, (SELECT type FROM events WHERE events.position = deliveries.position) AS type").
		Where("status = 'pending' AND not_before <= ? AND (claim = 0 OR due_at <= ?)", int64(now), int64(now)).Limit(probeStretch)
	if probe.Newest {
		query = query.Order("position DESC")
	} else {
		query = query.Where("position > ?", probe.After).Order("position")
	}
	var stretch []wholeDeliveryRow
	if err := query.Find(&stretch).Error; err != nil {
		return nil, err
	}
	if !probe.Newest {
		if probe.After = 0; len(stretch) == probeStretch {
			probe.After = stretch[probeStretch-1].Row.Position
		}
	}
	if len(stretch) == 0 {
		return nil, nil
	}
	return []deliveryRow{slices.MinFunc(stretch, func(a, b wholeDeliveryRow) int {
		return cmp.Or(slices.Index(probe.FailedTypes, a.Type)-slices.Index(probe.FailedTypes, b.Type), cmp.Compare(a.Row.TriedAt, b.Row.TriedAt))
	}).Row}, nil
}

func (s *Store) assign(tx *gorm.DB, rows []deliveryRow, now order.Time, lease time.Duration) ([]notify.Assignment, error) {
	token := 1 + rand.Int64N(math.MaxInt64)
	assignments := make([]notify.Assignment, len(rows))
	positions := make([]int64, len(rows))
	for i, row := range rows {
		positions[i] = row.Position
		assignments[i] = notify.Assignment{
			Position: row.Position, Token: token, WasDue: row.DueAt, Tried: row.Tried,
			RetryPlan: notify.RetryPlan{Retries: row.Retries, RetryAt: order.Time(row.RetryAt), NotBefore: order.Time(row.NotBefore)},
		}
	}
	if err := tx.Exec("UPDATE deliveries SET claim = ?, due_at = ? WHERE ?", token, int64(now.Add(lease)), atPositions(positions)).Error; err != nil {
		return nil, err
	}
	if err := s.loadAssignedEvents(tx, assignments, positions); err != nil {
		return nil, err
	}
	return assignments, s.markStaleReminders(tx, assignments, now)
}

// loadAssignedEvents halves a read that fails on data, until the bad event fails alone.
func (s *Store) loadAssignedEvents(tx *gorm.DB, assignments []notify.Assignment, positions []int64) error {
	events, err := findEvents(tx.Where(atPositions(positions)))
	switch half := len(assignments) / 2; {
	case err == nil:
	case s.db.IsTransient(err):
		return err
	case half == 0:
		assignments[0].Unreadable = err
		return nil
	default:
		if err := s.loadAssignedEvents(tx, assignments[:half], positions[:half]); err != nil {
			return err
		}
		return s.loadAssignedEvents(tx, assignments[half:], positions[half:])
	}
	found := make(map[int64]*order.Event, len(events))
	for i := range events {
		found[events[i].Position] = &events[i]
	}
	for i := range assignments {
		if event := found[assignments[i].Position]; event != nil {
			assignments[i].Event = *event
		} else {
			assignments[i].Unreadable = errEventGone
		}
	}
	return nil
}

func (s *Store) markStaleReminders(tx *gorm.DB, assignments []notify.Assignment, now order.Time) error {
	reminded := map[string]order.Parts{}
	for i := range assignments {
		if event := &assignments[i].Event; event.Type == order.OrderReminder {
			reminded[event.Order.ID] = order.WithTimers
		}
	}
	if len(reminded) == 0 {
		return nil
	}
	states, err := s.loadStates(tx, reminded)
	for i := range assignments {
		if event := &assignments[i].Event; event.Type == order.OrderReminder {
			state := states[event.Order.ID]
			assignments[i].Stale = state == nil || state.ReminderIsStale(event.At, event.Order.ExpiresAt, now)
		}
	}
	return err
}
