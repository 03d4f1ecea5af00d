package store

import (
	"math"
	"math/big"
	"math/bits"
	"time"

	"lapse/internal/order"
)

// Totals is what waits for a person, for all instances. Unlike [order.Counts], it
// costs the same to read however large a backlog is.
type Totals struct {
	Paused           bool
	PauseReason      order.PauseReason
	PausedAt         order.Time // zero unless a person is known to have paused
	PausedBy         order.ActorName
	CatchUp          order.CatchUp `gorm:"embedded"`
	FlaggedPayments  int64
	FailedDeliveries int64
	TracksStock      bool
}

// Overview is the coming hour and the last day, for all instances.
type Overview struct {
	// Closing has 61 minutes, the current one first. That one also holds the
	// orders that are overdue or held.
	Closing []ClosingMinute
	// Activity has 24 hours, the last of them ending about now.
	Activity []ActivityHour
	// Lateness covers the timeouts of the same 24 hours.
	Lateness Lateness
}

// ClosingMinute is the pending orders whose ClosesAt falls in one minute.
type ClosingMinute struct {
	Start  order.Time
	Orders int64
	// AtStake is their amounts by currency, in minor units.
	AtStake map[string]*big.Int
}

// ActivityHour counts the changes of one hour.
type ActivityHour struct {
	Start                 order.Time
	Created, Paid, Closed int64
}

// Lateness is a histogram of ClosedAt minus ClosesAt, in rising order.
type Lateness []LatenessBucket

// LatenessBucket counts the timeouts that were later than the previous bucket's, and at most AtMost.
type LatenessBucket struct {
	AtMost time.Duration
	Count  int64
}

// latenessBound rounds milliseconds up to the bound of their bucket: exact up to
// 8, and at most a quarter too high beyond.
func latenessBound(milliseconds int64) int64 {
	step := int64(1) << max(0, bits.Len64(uint64(milliseconds))-3)
	return (milliseconds + step - 1) / step * step
}

// Count is how many timeouts the histogram holds.
func (l Lateness) Count() (count int64) {
	for _, bucket := range l {
		count += bucket.Count
	}
	return count
}

// Percentile is a bound that at least percent of the timeouts kept. It is false if there were none.
func (l Lateness) Percentile(percent float64) (time.Duration, bool) {
	remaining := int64(math.Ceil(float64(l.Count()) * percent / 100))
	for _, bucket := range l {
		if remaining -= bucket.Count; remaining <= 0 {
			return bucket.AtMost, true
		}
	}
	return 0, false
}
