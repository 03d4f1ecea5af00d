package store

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"lapse/internal/order"
)

// fanOutStep is how much of the feed one round takes in.
const fanOutStep = 2000

var errEventGone = errors.New("it is no longer stored")

// DeliveryOutlook tells whether a round would find work, without writing.
func (s *Store) DeliveryOutlook(ctx context.Context) (order.DeliveryOutlook, error) {
	var owed int64
	var fresh, retry nullInt
	earliest := "(SELECT MIN(due_at) FROM " + s.db.Using("deliveries", "deliveries_due") + " WHERE due_at IS NOT NULL AND tried = "
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Raw("SELECT "+s.firstOwed()+", "+earliest+"FALSE), "+earliest+"TRUE) FROM delivery_cursor WHERE id = 1").
			Row().Scan(&owed, &fresh, &retry)
	})
	return order.DeliveryOutlook{Owed: owed != 0, Fresh: order.Time(fresh), Retry: order.Time(retry)}, err
}

// owedEvents follows FROM, in a subquery on delivery_cursor.
func (s *Store) owedEvents() string {
	return s.db.Using("events", "events_owed") + " WHERE notify = TRUE AND events.position > delivery_cursor.position"
}

// firstOwed is the position of the first event that lacks its delivery, or 0.
func (s *Store) firstOwed() string {
	return "COALESCE((SELECT MIN(events.position) FROM " + s.owedEvents() + "), 0)"
}

// DeliveryRound runs one round of a dispatcher and returns what it claimed.
func (s *Store) DeliveryRound(ctx context.Context, round order.DeliveryRound) ([]order.DeliveryClaim, error) {
	var claims []order.DeliveryClaim
	err := s.writeDeliveries(ctx, func(tx *gorm.DB, cursor *deliveryCursorRow) error {
		now := s.Now()
		if err := s.recordResults(tx, cursor, round.Results); err != nil {
			return err
		}
		if err := s.bringForward(tx, round.OutageBegan, now); err != nil {
			return err
		}
		if err := s.fanOut(tx, cursor, now); err != nil {
			return err
		}
		rows, err := s.chooseDeliveries(tx, round, now)
		if err != nil || len(rows) == 0 {
			return err
		}
		claims, err = s.claimDeliveries(tx, rows, now.Add(round.Lease))
		return err
	})
	if err != nil {
		return nil, err
	}
	return claims, nil
}

// recordResults drops a result whose claim has since been taken over, or recorded already.
func (s *Store) recordResults(tx *gorm.DB, cursor *deliveryCursorRow, results []order.DeliveryResult) error {
	if len(results) == 0 {
		return nil
	}
	type claim struct{ position, token int64 }
	byClaim := make(map[claim]*order.DeliveryResult, len(results))
	positions := make([]int64, len(results))
	for i := range results {
		positions[i] = results[i].Position
		byClaim[claim{results[i].Position, results[i].Token}] = &results[i]
	}
	var rows []deliveryRow
	if err := tx.Where(atPositions(positions)).Find(&rows).Error; err != nil {
		return err
	}
	held := rows[:0]
	for _, row := range rows {
		if result := byClaim[claim{row.Position, row.Claim}]; result != nil {
			cursor.move(1, order.DeliveryStatus(row.Status), result.Status)
			if err := row.apply(result); err != nil {
				return err
			}
			held = append(held, row)
		}
	}
	// An upsert is the portable way to give many rows each their own values.
	return insert(s, tx.Clauses(clause.OnConflict{UpdateAll: true}).Session(&gorm.Session{}), held)
}

// bringForward makes due what failed in an outage that has ended, as far as Retry-After allows.
func (s *Store) bringForward(tx *gorm.DB, outageBegan, now order.Time) error {
	if outageBegan == 0 {
		return nil
	}
	return tx.Exec("UPDATE "+s.db.Using("deliveries", "deliveries_due")+
		" SET due_at = CASE WHEN not_before > ? THEN not_before ELSE ? END"+
		" WHERE tried = TRUE AND due_at > ? AND claim = 0 AND tried_at >= ?",
		int64(now), int64(now), int64(now), int64(outageBegan)).Error
}

// fanOut gives the next stretch of owed events their deliveries.
func (s *Store) fanOut(tx *gorm.DB, cursor *deliveryCursorRow, now order.Time) error {
	var first, head int64
	err := tx.Raw("SELECT "+s.firstOwed()+", (SELECT feed_head FROM control) FROM delivery_cursor WHERE id = 1").
		Row().Scan(&first, &head)
	if err != nil || first == 0 {
		return err
	}
	// Every position up to the head is committed, so moving past it skips nothing.
	cursor.Position = min(head, first+fanOutStep-1)
	inserted := tx.Exec("INSERT INTO deliveries (position, created_at, status, due_at) "+
		"SELECT position, occurred_at, 'pending', ? FROM events WHERE notify = TRUE AND position BETWEEN ? AND ?",
		int64(now), first, cursor.Position)
	cursor.Pending += inserted.RowsAffected
	return inserted.Error
}

func (s *Store) chooseDeliveries(tx *gorm.DB, round order.DeliveryRound, now order.Time) ([]deliveryRow, error) {
	const columns = "position, due_at, claim, tried, retries, retry_at, not_before"
	var chosen []deliveryRow
	if round.Probe != 0 {
		err := tx.Select(columns).Where("position = ?", round.Probe).Find(&chosen).Error
		return slices.DeleteFunc(chosen, func(row deliveryRow) bool { return !row.canProbe(now) }), err
	}
	choose := func(limit int, condition string) error {
		if limit <= 0 {
			return nil
		}
		var rows []deliveryRow
		err := tx.Table(s.db.Using("deliveries", "deliveries_due")).Select(columns).
			Where(condition, int64(now)).Order("due_at, position").Limit(limit).Find(&rows).Error
		chosen = append(chosen, rows...)
		return err
	}
	err := choose(min(round.Workers, round.RetryWorkers), "tried = TRUE AND due_at <= ?")
	if err == nil {
		err = choose(round.Workers-len(chosen), "tried = FALSE AND due_at <= ?")
	}
	return chosen, err
}

func (s *Store) claimDeliveries(tx *gorm.DB, rows []deliveryRow, until order.Time) ([]order.DeliveryClaim, error) {
	token := 1 + rand.Int64N(math.MaxInt64)
	claims := make([]order.DeliveryClaim, len(rows))
	positions := make([]int64, len(rows))
	for i, row := range rows {
		positions[i] = row.Position
		claims[i] = order.DeliveryClaim{
			Position: row.Position, Token: token, WasDue: order.Time(row.DueAt), Tried: row.Tried,
			RetryPlan: order.RetryPlan{Retries: int(row.Retries), RetryAt: order.Time(row.RetryAt), NotBefore: order.Time(row.NotBefore)},
		}
	}
	if err := tx.Exec("UPDATE deliveries SET claim = ?, due_at = ? WHERE ?", token, int64(until), atPositions(positions)).Error; err != nil {
		return nil, err
	}
	if err := s.loadClaimedEvents(tx, claims, positions); err != nil {
		return nil, err
	}
	return claims, s.markStaleReminders(tx, claims)
}

// loadClaimedEvents halves a read that fails on data, until the bad event fails alone.
func (s *Store) loadClaimedEvents(tx *gorm.DB, claims []order.DeliveryClaim, positions []int64) error {
	events, err := findEvents(tx.Where(atPositions(positions)))
	switch half := len(claims) / 2; {
	case err == nil:
	case s.db.IsPassing(err):
		return err
	case half == 0:
		claims[0].Unreadable = err
		return nil
	default:
		if err := s.loadClaimedEvents(tx, claims[:half], positions[:half]); err != nil {
			return err
		}
		return s.loadClaimedEvents(tx, claims[half:], positions[half:])
	}
	found := make(map[int64]*order.Event, len(events))
	for i := range events {
		found[events[i].Position] = &events[i]
	}
	for i := range claims {
		if event := found[claims[i].Position]; event != nil {
			claims[i].Event = *event
		} else {
			claims[i].Unreadable = errEventGone
		}
	}
	return nil
}

func (s *Store) markStaleReminders(tx *gorm.DB, claims []order.DeliveryClaim) error {
	var reminded []string
	for i := range claims {
		if claims[i].Event.Type == order.OrderReminder {
			reminded = append(reminded, claims[i].Event.Order.ID)
		}
	}
	if len(reminded) == 0 {
		return nil
	}
	var orders []orderRow
	if err := tx.Select("id, status").Where(s.db.OneOf("id", reminded)).Find(&orders).Error; err != nil {
		return err
	}
	pending := make(map[string]bool, len(orders))
	for i := range orders {
		pending[orders[i].ID] = order.Status(orders[i].Standing.Status) == order.Pending
	}
	for i := range claims {
		claims[i].Stale = claims[i].Event.Type == order.OrderReminder && !pending[claims[i].Event.Order.ID]
	}
	return nil
}
