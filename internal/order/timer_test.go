package order

import (
	"fmt"
	"testing"
	"time"
)

func (s *story) timerDueIn(want time.Duration) {
	s.t.Helper()
	due := s.env.Due(&s.state, TopicTimer)
	if want == 0 && due != 0 || want != 0 && due != s.env.Now.Add(want) {
		s.t.Fatalf("the next timer is at %d, want %v after %d", due, want, s.env.Now)
	}
}

func TestRemindersFireOnceAndFollowTheDeadline(t *testing.T) {
	create := tea()
	create.RemindBefore = []Reminder{{"2m", 2 * time.Minute}, {"PT40S", 40 * time.Second}, {"10s", 10 * time.Second}}
	s := newStory(t, create)
	s.timerDueIn(20 * time.Second) // 2m was past from the start
	s.accept(FireTimers{})
	s.wait(20 * time.Second)
	if label := s.accept(FireTimers{}, OrderReminder).Events[0].Reminder.Label; label != "PT40S" {
		t.Errorf("fired %s", label)
	}

	s.accept(MoveDeadline{Terms: Terms{Expires: When{After: 3 * time.Minute}}}, OrderDeadlineChanged)
	s.timerDueIn(time.Minute)
	s.wait(time.Minute)
	s.accept(FireTimers{}, OrderReminder)
	s.timerDueIn(110 * time.Second) // not 40s again

	s.wait(2 * time.Minute) // too late to pay, though not yet closed
	s.accept(FireTimers{})
	s.timerDueIn(0)
	s.accept(Expire{}, OrderClosed)
	s.accept(Reopen{Expires: When{After: time.Minute}}, OrderReopened)
	s.timerDueIn(50 * time.Second)
	s.accept(Pay{PaymentID: "p"}, OrderPaid)
	s.wait(50 * time.Second)
	s.accept(FireTimers{})
}

func TestFollowUps(t *testing.T) {
	s := newStory(t, tea())
	review := SetTimer{Name: "review", When: When{After: time.Hour}, OnlyIf: Paid, Payload: `{"a":1,"b":2}`}
	s.accept(review)
	s.accept(SetTimer{Name: "nag", When: When{After: time.Minute}, OnlyIf: Pending})
	s.accept(SetTimer{Name: "gone", When: When{After: time.Second}})
	s.accept(DeleteTimer{Name: "gone"})
	s.accept(Pay{PaymentID: "p"}, OrderPaid)

	s.wait(time.Minute)
	s.accept(FireTimers{})
	review.Payload = `{"b":2,"a":1}`
	s.accept(review)
	s.timerDueIn(59 * time.Minute)
	s.wait(59 * time.Minute)
	if fired := s.accept(FireTimers{}, OrderTimer).Events[0].Timer; *fired != (FiredTimer{"review", `{"a":1,"b":2}`}) {
		t.Errorf("fired %+v", fired)
	}
	if timer := s.accept(review).Timer; timer.Status != TimerFired {
		t.Errorf("a repeat left it %s", timer.Status)
	}

	review.When = When{At: start}
	s.accept(review, OrderTimer)
	s.accept(review)
	s.accept(SetTimer{Name: "nag", When: When{At: start + 1e9}})
	s.accept(SetTimer{Name: "nag"}, OrderTimer) // after 0s
	for _, payload := range []Payload{"", "{}"} {
		review.Payload = payload
		s.accept(review, OrderTimer)
	}
	for i := range MaxTimers - 2 {
		s.accept(SetTimer{Name: fmt.Sprint(i), When: When{After: time.Hour}})
	}
	s.expect(SetTimer{Name: "one more", When: When{After: time.Hour}}, CodeTooManyTimers)
	s.accept(SetTimer{Name: "nag", When: When{After: time.Second}})
}

func TestOnlyTheLatestOfSeveralDueRemindersFires(t *testing.T) {
	create := tea()
	for _, lead := range []time.Duration{9 * time.Second, 10 * time.Second, 8 * time.Second, time.Second} {
		create.RemindBefore = append(create.RemindBefore, Reminder{lead.String(), lead})
	}
	s := newStory(t, create)
	s.wait(55 * time.Second)
	if label := s.accept(FireTimers{}, OrderReminder).Events[0].Reminder.Label; label != "8s" {
		t.Errorf("fired %s", label)
	}
	s.timerDueIn(4 * time.Second)
}
