package history

import (
	"slices"
	"time"

	"lapse/e2e/harness"
)

// clockSlack is how far an instance's idea of the database's time may lag.
const clockSlack = time.Second

func (j *judge) oneWinner(s *story) {
	for _, call := range s.calls {
		if call.Order.Outcome() == harness.Paid && s.final.Outcome() != harness.Paid {
			j.broken(OneWinner, s.id, "a %s showed it paid, but it ended as %q", call.Action, s.final.Outcome())
		}
	}
	for before, event := range s.steps() {
		if !mayFollow(before, event) {
			j.broken(OneWinner, s.id, "%s came when it stood as %s", event.Type, before.Outcome())
		}
		cleared := func(v Verdict) bool { return v.PaymentID == "" && v.Order.Version == before.Version }
		if isCheckedClose(event) && s.termsOf(before).Checked && !slices.ContainsFunc(s.verdicts, cleared) {
			j.broken(OneWinner, s.id, "it closed, though the shop never called version %d unpaid", before.Version)
		}
	}
}

func mayFollow(before harness.Order, change harness.Event) bool {
	switch change.Type {
	case "payment.resolved", "refund.requested", "refund.succeeded":
		return change.Data.Order.Outcome() == before.Outcome()
	case "order.reopened":
		return before.Status == "closed"
	case "order.paid":
		return before.Status == "pending" || before.Status == "closed" && change.Data.Payment.Resolution == "accepted"
	}
	return before.Status == "pending"
}

func (j *judge) neverEarly(s *story) {
	for before, event := range s.steps() {
		switch after := event.Data.Order; {
		case event.Type != "order.closed" || after.Outcome() != harness.TimedOut:
		case viewOf(before).confirmed:
			j.broken(NeverEarly, s.id, "it timed out, though it was confirmed")
		case after.ClosedAt.Before(before.ClosesAt):
			j.broken(NeverEarly, s.id, "it timed out %s early", before.ClosesAt.Sub(after.ClosedAt))
		}
	}
	// A server that went by the wrong clock would stamp closed_at by it too.
	for _, call := range s.calls {
		if call.Order.Outcome() == harness.TimedOut && call.End.Before(call.Order.ClosesAt) {
			j.broken(NeverEarly, s.id, "it was seen timed out %s before its time", call.Order.ClosesAt.Sub(call.End))
		}
	}
}

func (j *judge) neverForgotten(s *story) {
	acknowledged := slices.ContainsFunc(s.calls, func(call Call) bool { return call.Order.ID != "" })
	switch {
	case acknowledged && s.final.ID == "":
		j.broken(NeverForgotten, s.id, "it was acknowledged, and is gone")
	case viewOf(s.final).countsDown():
		j.broken(NeverForgotten, s.id, "it is still pending, and neither held nor confirmed")
	}
}

// onTime also counts an order that was paid, cancelled or held long after it should have timed out.
func (j *judge) onTime(s *story) {
	for before, event := range s.steps() {
		if !viewOf(before).countsDown() {
			continue
		}
		asks := s.termsOf(before).Checked || len(s.trades) > 0 || s.isSale()
		late, fault := j.unexcusedDelay(before.ClosesAt, event.Timestamp, asks)
		if late > j.lateLimit {
			j.broken(OnTime, s.id, "it stayed open %s too long (fault: %q)", late, fault)
		}
		if !asks && event.Data.Order.Outcome() == harness.TimedOut {
			j.Lateness[fault] = append(j.Lateness[fault], event.Timestamp.Sub(before.ClosesAt))
		}
	}
}

// unexcusedDelay is the time from due to done, less what a fault excuses. It also names the fault that the work met, if any.
// Work that asks the shop or a provider may have to wait out the lease of a call that was interrupted.
func (j *judge) unexcusedDelay(due, done time.Time, asks bool) (late time.Duration, fault string) {
	late = done.Sub(due)
	for _, d := range j.Disturbances {
		if !d.Began.Before(done) || !d.Recovered.After(due) {
			continue
		}
		switch fault = d.Fault; {
		case asks && d.Harm >= Interrupts, d.Harm == Stops:
			late = min(late, done.Sub(d.Recovered))
		case d.Harm == Blocks:
			late = min(late, done.Sub(d.Repaired))
		}
	}
	return late, fault
}

// neverSilent looks at the statuses read while the order was certainly overdue:
// after an answer had shown that version, and before the next change began.
func (j *judge) neverSilent(s *story) {
	for before, event := range s.steps() {
		if !viewOf(before).countsDown() || event.Timestamp.Sub(before.ClosesAt) < clockSlack {
			continue
		}
		for _, sample := range j.Samples {
			age := sample.Start.Sub(before.ClosesAt)
			if age <= clockSlack || !sample.End.Before(event.Timestamp) {
				continue
			}
			if !slices.ContainsFunc(s.calls, func(call Call) bool { return call.Order.Version == before.Version && call.End.Before(sample.Start) }) {
				continue
			}
			j.OverdueSamples++
			if sample.OldestOverdue < age-clockSlack {
				j.broken(NeverSilent, s.id, "it was %s overdue while status said %s", age, sample.OldestOverdue)
			}
		}
	}
}
