package store

import (
	"context"
	"maps"
	"math/big"
	"slices"
	"time"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// closingSpan is how many minutes the next hour touches, as it starts and ends within one.
const closingSpan = 61

// Overview reads the running totals. Its cost does not grow with the number of orders.
func (s *Store) Overview(ctx context.Context) (overview Overview, err error) {
	now := s.Now()
	firstPeriod := periodOf(now) + activityPeriod - activitySpan
	var closing []closingRow
	var activity []activityRow
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		if err := db.Where("minute < ?", minuteOf(now)+closingSpan).Find(&closing).Error; err != nil {
			return err
		}
		return db.Where("minute >= ?", firstPeriod).Find(&activity).Error
	})
	overview.Closing = closingMinutes(closing, minuteOf(now))
	overview.Activity, overview.Lateness = activityHours(activity, firstPeriod)
	return overview, err
}

func closingMinutes(rows []closingRow, first int64) []ClosingMinute {
	minutes := make([]ClosingMinute, closingSpan)
	for i := range minutes {
		minutes[i] = ClosingMinute{Start: order.Time((first + int64(i)) * millisPerMinute), AtStake: map[string]*big.Int{}}
	}
	for _, row := range rows {
		minute := &minutes[max(0, row.Key.Minute-first)]
		minute.Orders += row.Orders
		amount := new(big.Int).Lsh(big.NewInt(row.AmountHigh), lowAmountBits)
		amount.Add(amount, big.NewInt(row.AmountLow))
		if earlier := minute.AtStake[row.Key.Currency]; earlier != nil {
			amount.Add(amount, earlier)
		}
		minute.AtStake[row.Key.Currency] = amount
	}
	return minutes
}

func activityHours(rows []activityRow, firstMinute int64) ([]ActivityHour, Lateness) {
	hours := make([]ActivityHour, activitySpan/60)
	for i := range hours {
		hours[i].Start = order.Time((firstMinute + int64(i)*60) * millisPerMinute)
	}
	late := map[int64]int64{}
	for _, row := range rows {
		// A period that began while this was being read counts in the last hour.
		hour := &hours[min(int(row.Key.Minute-firstMinute)/60, len(hours)-1)]
		switch row.Key.Kind {
		case string(order.OrderCreated):
			hour.Created += row.Count
		case string(order.OrderPaid):
			hour.Paid += row.Count
		case string(order.OrderClosed):
			hour.Closed += row.Count
		case kindLate:
			late[row.Key.LateMS] += row.Count
		}
	}
	var lateness Lateness
	for _, bound := range slices.Sorted(maps.Keys(late)) {
		lateness = append(lateness, LatenessBucket{AtMost: time.Duration(bound) * time.Millisecond, Count: late[bound]})
	}
	return hours, lateness
}

// Totals reads only running counts, in one query.
func (s *Store) Totals(ctx context.Context) (totals Totals, err error) {
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Table("control").Select("closing_paused AS paused, pause_reason, paused_at, paused_by, outage_began, outage_ended, catch_up_until, catch_up_all, flagged AS flagged_payments, "+
			tracksStock+" AS tracks_stock, (?) AS failed_deliveries",
			db.Table("delivery_cursor").Select("COALESCE(SUM(failed), 0)")).Take(&totals).Error
	})
	return totals, err
}

// paceSample is how many of the latest events [Store.ClosingPace] looks at. It spans several rounds of the largest checks.
const paceSample = 20_000

// ClosingPace is how many due orders a second all instances have dealt with since a time, or zero if none.
func (s *Store) ClosingPace(ctx context.Context, since order.Time) (perSecond float64, err error) {
	var handled struct {
		Orders  int64
		FirstAt order.Time
	}
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Table("events").Select("COUNT(*) AS orders, MIN(occurred_at) AS first_at").
			Where("position > (SELECT feed_head FROM control WHERE id = 1) - ? AND occurred_at >= ?", paceSample, int64(since)).
			Where("actor = ? AND type IN ?", string(order.ByChecker.Kind), []order.EventType{order.OrderClosed, order.OrderPaid, order.OrderHeld}).
			Find(&handled).Error
	})
	return float64(handled.Orders) / max(s.Now().Sub(handled.FirstAt), time.Second).Seconds(), err
}
