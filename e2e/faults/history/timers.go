package history

import (
	"slices"
	"time"

	"lapse/e2e/harness"
)

// followUpKept wants the order's timer to fire once, on time and under its condition, unless it was deleted.
func (j *judge) followUpKept(s *story) {
	var sets, deletes []Call
	for _, call := range s.calls {
		switch {
		case call.Action == SetTimer && (call.Succeeded() || call.Unknown()):
			sets = append(sets, call)
		case call.Action == DeleteTimer && (call.Succeeded() || call.Unknown()):
			deletes = append(deletes, call)
		}
	}
	fired := s.eventsOfType("order.timer")
	// One that is deleted after it has fired can be set anew.
	if len(fired) > min(len(sets), 1+len(deletes)) {
		j.broken(TimersKept, s.id, "its timer fired %d times, after %d sets and %d deletes", len(fired), len(sets), len(deletes))
	}
	if len(sets) == 0 {
		return
	}
	timer := sets[0].FollowUp
	for _, event := range fired {
		if event.Timestamp.Before(timer.At) || !timer.holdsFor(event.Data.Order) {
			j.broken(TimersKept, s.id, "its timer %+v fired at %s, while it was %s", timer, event.Timestamp, event.Data.Order.Status)
		}
	}
	deletedInTime := func(d Call) bool {
		return d.Succeeded() && d.End.Before(timer.At) && !slices.ContainsFunc(sets, func(set Call) bool { return set.Unknown() || set.End.After(d.Start) })
	}
	if len(fired) > 0 && slices.ContainsFunc(deletes, deletedInTime) {
		j.broken(TimersKept, s.id, "its timer fired after it was deleted")
	}

	set := find(sets, Call.Succeeded)
	switch {
	case !set.Succeeded() || len(deletes) > 0:
	case len(fired) > 0:
		due := slices.MaxFunc([]time.Time{timer.At, set.End}, time.Time.Compare)
		if late, fault := j.unexcusedDelay(due, fired[0].Timestamp, false); late > j.lateLimit {
			j.broken(TimersKept, s.id, "its timer fired %s late (fault: %q)", late, fault)
		}
	case !slices.ContainsFunc(s.changes, func(e harness.Event) bool {
		return !timer.holdsFor(e.Data.Order) && s.lastedUntil(e.Data.Order, timer.At.Add(-clockSlack))
	}):
		j.broken(TimersKept, s.id, "its timer %+v never fired", timer)
	}
}

func (f FollowUp) holdsFor(o harness.Order) bool { return f.OnlyIf == "" || f.OnlyIf == o.Status }

// remindersKept wants one reminder at most for each deadline, while the buyer can pay.
func (j *judge) remindersKept(s *story) {
	reminded := map[int64]bool{}
	for _, event := range s.eventsOfType("order.reminder") {
		o := event.Data.Order
		left := o.ExpiresAt.Sub(event.Timestamp)
		if !viewOf(o).countsDown() || left <= 0 || left > s.termsOf(o).RemindBefore || reminded[viewOf(o).expiresAt] {
			j.broken(TimersKept, s.id, "a reminder came %s before the deadline of %+v, which was reminded of before: %t", left, viewOf(o), reminded[viewOf(o).expiresAt])
		}
		reminded[viewOf(o).expiresAt] = true
	}
	if len(s.changes) == 0 || len(reminded) > 0 {
		return
	}
	created := s.changes[0].Data.Order
	if due := created.ExpiresAt.Add(-s.termsOf(created).RemindBefore); due.After(created.CreatedAt) && j.staysPayable(s, created, due) {
		j.broken(TimersKept, s.id, "its reminder never fired")
	}
}

// staysPayable reports whether a reminder that was due at a time had long enough before it went stale.
func (j *judge) staysPayable(s *story, o harness.Order, due time.Time) bool {
	until := due.Add(j.lateLimit)
	return o.ExpiresAt.After(until) && s.lastedUntil(o, until)
}
