package order

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// MaxTimers bounds an order's named timers, finished ones included.
const MaxTimers = 50

// TimerKind tells the shop's named follow-ups from payment reminders. Both are
// stored and fired alike, but their names do not clash.
type TimerKind string

const (
	KindFollowUp TimerKind = "follow_up"
	KindReminder TimerKind = "reminder"
)

// TimerStatus is scheduled, and then one of the other two.
type TimerStatus string

const (
	TimerScheduled TimerStatus = "scheduled"
	TimerFired     TimerStatus = "fired"
	TimerSkipped   TimerStatus = "skipped"
)

// Timer is a follow-up or a reminder. Its JSON form is the API's for a follow-up.
type Timer struct {
	OrderID    string      `json:"order_id" gorm:"primaryKey"`
	Name       string      `json:"name" gorm:"primaryKey"`
	Status     TimerStatus `json:"status"`
	At         Time        `json:"at" gorm:"column:fires_at"`
	OnlyIf     Status      `json:"only_if"` // empty for any
	Payload    Payload     `json:"payload"`
	FinishedAt Time        `json:"finished_at"`

	Kind TimerKind `json:"-" gorm:"primaryKey"`
	// Offset is a reminder's lead on the deadline, or the wait that a follow-up
	// was set with (negative if it was given a time).
	Offset time.Duration `json:"-" gorm:"-"`
}

// Due is when the timer will fire, or zero if it has finished.
func (t Timer) Due() Time {
	if t.Status != TimerScheduled {
		return 0
	}
	return t.At
}

// Reminder asks for an event some time before an order expires.
type Reminder struct {
	// Label is Before as the shop spelt it, so that it knows its own reminder.
	Label  string        `json:"before"`
	Before time.Duration `json:"-"`
}

// FiredTimer is what an event says of a follow-up.
type FiredTimer struct {
	Name    string  `json:"name"`
	Payload Payload `json:"payload"`
}

// SetTimer sets or replaces a follow-up. The same request again does nothing,
// even after it has fired.
type SetTimer struct {
	ID      string
	Name    string
	When    When
	OnlyIf  Status
	Payload Payload
}

func (c SetTimer) orderID() string { return c.ID }

func (c SetTimer) apply(d *Decision) *Refusal {
	timer := Timer{
		OrderID: d.Order.ID, Kind: KindFollowUp, Name: c.Name, Status: TimerScheduled,
		At: c.When.from(d.env.Now), Offset: c.When.After, OnlyIf: c.OnlyIf, Payload: c.Payload,
	}
	if c.When.At != 0 {
		timer.Offset = -time.Millisecond
	}
	if i := slices.IndexFunc(d.Timers, isFollowUp(c.Name)); i >= 0 {
		old := d.Timers[i]
		sameTime := old.Offset == timer.Offset && (c.When.At == 0 || c.When.At == old.At)
		if sameTime && old.OnlyIf == c.OnlyIf && old.Payload.Equal(c.Payload) {
			d.Timer = &old
			return nil
		}
	}
	others := slices.DeleteFunc(slices.Clone(d.Timers), isFollowUp(c.Name))
	if len(FollowUps(others)) >= MaxTimers {
		return d.conflict(CodeTooManyTimers, fmt.Sprintf("An order can have %d timers. Delete one first.", MaxTimers))
	}
	if timer.At <= d.env.Now {
		d.fire(&timer)
	}
	d.Timers, d.Timer = slices.Concat(others, []Timer{timer}), &timer
	d.Order.UpdatedAt = d.env.Now
	return nil
}

// DeleteTimer removes a follow-up, if there is one of that name.
type DeleteTimer struct{ ID, Name string }

func (c DeleteTimer) orderID() string { return c.ID }

func (c DeleteTimer) apply(d *Decision) *Refusal {
	d.Timers = slices.DeleteFunc(slices.Clone(d.Timers), isFollowUp(c.Name))
	return nil
}

// FireTimers finishes all of an order's timers that are due, earliest first.
// Like [Expire], it is safe to send at any time.
type FireTimers struct{ ID string }

func (c FireTimers) orderID() string { return c.ID }

func (FireTimers) reads() Parts { return WithTimers }

func (c FireTimers) apply(d *Decision) *Refusal {
	d.Timers = slices.Clone(d.Timers)
	slices.SortStableFunc(d.Timers, func(a, b Timer) int { return cmp.Compare(a.At, b.At) })
	for i := range d.Timers {
		if timer := &d.Timers[i]; timer.Status == TimerScheduled && timer.At <= d.env.Now {
			d.fire(timer)
		}
	}
	return nil
}

// fire checks a timer's condition only now. That spares every pay and close
// from having to load and cancel timers.
func (d *Decision) fire(timer *Timer) {
	timer.Status, timer.FinishedAt = TimerFired, d.env.Now
	switch {
	case timer.Kind == KindReminder && !d.ReminderIsStale(timer.At, d.Order.ExpiresAt, d.env.Now):
		d.emit(OrderReminder, ByChecker, Detail{Reminder: &Reminder{Label: timer.Name}})
	case timer.Kind == KindFollowUp && (timer.OnlyIf == "" || timer.OnlyIf == d.Order.Status):
		d.emit(OrderTimer, ByChecker, Detail{Timer: &FiredTimer{Name: timer.Name, Payload: timer.Payload}})
	default:
		timer.Status = TimerSkipped
	}
}

// ReminderIsStale reports whether a reminder from the time at, about the deadline expiresAt,
// would mislead the buyer now. It would if the order cannot be paid, if its deadline has moved
// or been lifted, or if a later reminder is due. A stale reminder is neither fired nor delivered.
func (s *State) ReminderIsStale(at, expiresAt, now Time) bool {
	isLater := func(t Timer) bool { return t.Kind == KindReminder && at < t.At && t.At <= now }
	return !s.Order.Payable(now) || s.Order.Confirmed() || s.Order.ExpiresAt != expiresAt || slices.ContainsFunc(s.Timers, isLater)
}

// replaceReminders leaves the new ones for followDeadline to schedule.
func (d *Decision) replaceReminders(reminders []Reminder) {
	d.Timers = FollowUps(d.Timers)
	for _, reminder := range reminders {
		d.Timers = append(d.Timers, Timer{OrderID: d.Order.ID, Kind: KindReminder, Name: reminder.Label, Offset: reminder.Before})
	}
}

// reminders is the set of their leads on the deadline.
func (s *State) reminders() map[time.Duration]bool {
	leads := map[time.Duration]bool{}
	for _, timer := range s.Timers {
		if timer.Kind == KindReminder {
			leads[timer.Offset] = true
		}
	}
	return leads
}

// followDeadline reschedules every reminder that has not fired.
func (d *Decision) followDeadline() {
	d.Timers = slices.Clone(d.Timers)
	for i := range d.Timers {
		timer := &d.Timers[i]
		if timer.Kind != KindReminder || timer.Status == TimerFired {
			continue
		}
		timer.At, timer.Status, timer.FinishedAt = d.Order.ExpiresAt.Add(-timer.Offset), TimerScheduled, 0
		if timer.At <= d.env.Now {
			timer.Status, timer.FinishedAt = TimerSkipped, d.env.Now
		}
	}
}

// FollowUps leaves out the reminders.
func FollowUps(timers []Timer) []Timer {
	return slices.DeleteFunc(slices.Clone(timers), func(t Timer) bool { return t.Kind != KindFollowUp })
}

func isFollowUp(name string) func(Timer) bool {
	return func(t Timer) bool { return t.Kind == KindFollowUp && t.Name == name }
}

func nextTimer(timers []Timer) (due Time) {
	for _, timer := range timers {
		if timer.Due() != 0 && (due == 0 || timer.At < due) {
			due = timer.At
		}
	}
	return due
}
