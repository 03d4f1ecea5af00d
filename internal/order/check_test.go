package order

import (
	"testing"
	"time"
)

// dueForCheck is an order at its deadline, with the payment check on.
func dueForCheck(t *testing.T) *story {
	s := newStory(t, tea())
	s.env.PaymentCheck = true
	s.wait(time.Minute)
	return s
}

// ask claims a check, and returns what finishes it.
func (s *story) ask(trigger Trigger) func(Answer) FinishCheck {
	s.t.Helper()
	begun := s.accept(BeginCheck{Trigger: trigger})
	if !begun.Ask {
		s.t.Fatalf("the shop was not asked about %+v", begun.Order)
	}
	return func(answer Answer) FinishCheck {
		return FinishCheck{Asked: begun.Order, Trigger: trigger, Answer: answer}
	}
}

var (
	unpaid  = Answer{Verdict: VerdictUnpaid}
	unclear = Answer{Verdict: VerdictUnclear, Problem: "HTTP 500"}
	paid    = Answer{Verdict: VerdictPaid, Payment: Pay{PaymentID: "p"}}
)

func TestOnlyTheCheckClosesAnOrderThatNeedsOne(t *testing.T) {
	s := dueForCheck(t)
	s.accept(Expire{})
	answer := s.ask(TriggerTimeout)
	if s.accept(BeginCheck{Trigger: TriggerTimeout}).Ask {
		t.Error("asked twice at once")
	}
	if event := s.accept(answer(unpaid), OrderClosed).Events[0]; event.Check != VerdictUnpaid || event.Order.CloseReason != TimedOut {
		t.Errorf("closed with %+v", event)
	}

	optedOut := tea()
	optedOut.PaymentCheck = new(false)
	s = newStory(t, optedOut)
	s.env.PaymentCheck = true
	s.wait(time.Minute)
	s.accept(Expire{}, OrderClosed)
}

func TestAHoldIsToldOnceAndBacksOff(t *testing.T) {
	s := dueForCheck(t)
	since := s.env.Now
	events := []EventType{OrderHeld}
	for _, seconds := range []int{1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300} {
		gap := time.Duration(seconds) * time.Second
		o := s.accept(s.ask(TriggerTimeout)(unclear), events...).Order
		if want := (Hold{since, HeldUnclear, s.env.Now.Add(gap)}); o.Held != want || o.DueAt != want.NextCheckAt {
			t.Fatalf("held as %+v, want %+v", o.Held, want)
		}
		s.wait(gap)
		events = nil
	}
	o := s.accept(s.ask(TriggerTimeout)(Answer{Verdict: VerdictWait, RetryAfter: new(30 * time.Second)})).Order
	if o.Held != (Hold{since, HeldByShop, s.env.Now + 30_000}) {
		t.Errorf("held as %+v", o.Held)
	}
	if o = s.accept(MoveDeadline{Terms: Terms{Expires: When{After: time.Second}}}, OrderDeadlineChanged).Order; o.Held.Active() {
		t.Error("a new deadline left the hold")
	}
	s.wait(time.Second)
	s.accept(s.ask(TriggerTimeout)(unclear), OrderHeld)
}

func TestPaidWithTheWrongAmountHolds(t *testing.T) {
	s := dueForCheck(t)
	short := Answer{Verdict: VerdictPaid, Payment: Pay{PaymentID: "p", Amount: new(int64(1))}}
	s.accept(s.ask(TriggerTimeout)(short), PaymentFlagged, OrderHeld)
	s.wait(time.Second)
	if o := s.accept(s.ask(TriggerTimeout)(short)).Order; o.Held.Reason != HeldOnPayment {
		t.Errorf("held as %+v", o.Held)
	}
}

func TestAStaleVerdictDoesNoHarmButPaidCounts(t *testing.T) {
	soon := When{After: time.Millisecond}
	for name, meanwhile := range map[string]func(s *story){
		"extended": func(s *story) { s.accept(MoveDeadline{Terms: Terms{Expires: soon}}, OrderDeadlineChanged) },
		"patched":  func(s *story) { s.accept(Patch{Metadata: new(Object(`{"a":1}`))}, OrderUpdated) },
		"paused":   func(s *story) { s.env.Paused = true },
		"reopened": func(s *story) { s.accept(Cancel{}, OrderClosed); s.accept(Reopen{Expires: soon}, OrderReopened) },
		"asked anew": func(s *story) {
			s.wait(checkLeaseLength)
			s.ask(TriggerTimeout)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := dueForCheck(t)
			answer := s.ask(TriggerTimeout)
			meanwhile(s)
			s.wait(time.Second)
			stale := s.state
			for _, verdict := range []Answer{unpaid, unclear, {Verdict: VerdictWait}} {
				if o := s.accept(answer(verdict)).Order; o.Status != Pending || o.DueAt == 0 {
					t.Errorf("%s left %+v", verdict.Verdict, o)
				}
				s.state = stale
			}
			s.accept(answer(paid), OrderPaid)
		})
	}
}

func TestBuyerCancelAsksFirst(t *testing.T) {
	s := newStory(t, tea())
	s.env.PaymentCheck, s.env.Paused = true, true
	answer := s.ask(TriggerBuyerCancel)
	s.expect(BeginCheck{Trigger: TriggerBuyerCancel}, CodeMayBePaid)
	if o := s.expect(answer(unclear), CodeMayBePaid).Order; o.Held.Active() || o.DueAt != o.ClosesAt {
		t.Errorf("an unclear answer left %+v", o)
	}
	open := s.state
	s.expect(s.ask(TriggerBuyerCancel)(paid), CodeAlreadyPaid, OrderPaid)

	s.state = open
	if event := s.accept(s.ask(TriggerBuyerCancel)(unpaid), OrderClosed).Events[0]; event.Actor != ByBuyer || event.Order.CloseReason != Cancelled {
		t.Errorf("closed with %+v", event)
	}
	s.accept(BeginCheck{Trigger: TriggerBuyerCancel})
}

func TestOnlyItsHolderRenewsACheckLease(t *testing.T) {
	s := newStory(t, tea())
	s.env.PaymentCheck = true
	s.wait(time.Minute)
	first := s.accept(BeginCheck{Trigger: TriggerTimeout}).Order
	s.wait(5 * time.Second)
	if s.accept(BeginCheck{Trigger: TriggerTimeout, Renews: first.CheckLeaseUntil + 1}).Ask {
		t.Error("a stranger took the lease")
	}
	renewed := s.accept(BeginCheck{Trigger: TriggerTimeout, Renews: first.CheckLeaseUntil})
	if !renewed.Ask || renewed.Order.CheckLeaseUntil != s.env.Now.Add(checkLeaseLength) {
		t.Errorf("renewed as %+v", renewed.Order)
	}
	s.accept(MoveDeadline{Terms: Terms{Expires: When{After: time.Hour}}}, OrderDeadlineChanged)
	if s.accept(BeginCheck{Trigger: TriggerTimeout, Renews: renewed.Order.CheckLeaseUntil}).Ask {
		t.Error("the shop is asked about an order that has more time now")
	}
}
