package order

import (
	"fmt"
	"testing"
	"time"
)

var testPolicies = Policies{
	"card":     {Expires: When{After: 15 * time.Minute}, Grace: new(30 * time.Second), RemindBefore: []Reminder{{"5m", 5 * time.Minute}}},
	"transfer": {Expires: When{After: 72 * time.Hour}, PaymentCheck: new(false), PartPayments: new(true)},
}

func storyUnder(t *testing.T, policy PolicyName, own Terms) *story {
	s := &story{t: t, env: Env{Now: start, Settings: testSettings}}
	s.env.Policies = testPolicies
	s.accept(Create{ID: "A", Amount: 500, Currency: "EUR", Policy: policy, Terms: own}, OrderCreated)
	return s
}

// termsAre compares the policy, the time left, the grace, the reminders, the check and part payments.
func (s *story) termsAre(want string) {
	s.t.Helper()
	o, labels := s.state.Order, []string{}
	for _, timer := range s.state.Timers {
		labels = append(labels, timer.Name)
	}
	if got := fmt.Sprintf("%s %v %v %v %t %t", o.Policy, o.ExpiresAt.Sub(s.env.Now), o.Grace(), labels, o.PaymentCheck, o.PartPayments); got != want {
		s.t.Errorf("the terms are %q, want %q", got, want)
	}
}

func TestAPolicyFillsInWhatTheRequestLeavesOut(t *testing.T) {
	storyUnder(t, "card", Terms{}).termsAre("card 15m0s 30s [5m] true false")
	storyUnder(t, "card", Terms{Expires: When{At: start + 1000}, Grace: new(time.Duration), RemindBefore: []Reminder{}}).termsAre("card 1s 0s [] true false")
	storyUnder(t, "transfer", Terms{PaymentCheck: new(true), PartPayments: new(false)}).termsAre("transfer 72h0m0s 0s [] true false")
}

func TestARepeatedCreateOutlivesItsPolicy(t *testing.T) {
	s := storyUnder(t, "card", Terms{})
	create := Create{ID: "A", Amount: 500, Currency: "EUR", Policy: "card"}
	s.env.Policies = nil
	s.accept(create)
	s.termsAre("card 15m0s 30s [5m] true false")
	for _, own := range []Terms{{PaymentCheck: new(true)}, {PartPayments: new(false)}, {RemindBefore: []Reminder{}}} {
		create.Terms = own
		s.expect(create, CodeOrderExists)
	}
	s.state = State{}
	s.expect(create, CodeInvalidRequest)
}

func TestSwitchingMethodReplacesTheTerms(t *testing.T) {
	s := storyUnder(t, "card", Terms{})
	s.wait(time.Minute)
	s.expect(MoveDeadline{Policy: "cash"}, CodeInvalidRequest)
	s.accept(MoveDeadline{Policy: "transfer"}, OrderDeadlineChanged)
	s.termsAre("transfer 72h0m0s 0s [] false true")
	s.accept(MoveDeadline{Policy: "transfer"})
	s.accept(MoveDeadline{Terms: Terms{Expires: When{After: 72 * time.Hour}, RemindBefore: []Reminder{{"1d", 24 * time.Hour}}}}, OrderDeadlineChanged)
	s.accept(MoveDeadline{Terms: Terms{Expires: When{After: 48 * time.Hour}}}, OrderDeadlineChanged)
	s.termsAre("transfer 48h0m0s 0s [1d] false true")
	s.accept(MoveDeadline{Policy: "card"}, OrderDeadlineChanged)
	s.termsAre("card 15m0s 30s [5m] true true")
}

func TestAConfirmedOrderWaitsForItsPayment(t *testing.T) {
	s := storyUnder(t, "card", Terms{})
	before := s.state.Order
	if o := s.accept(Confirm{}, OrderConfirmed).Order; o.ConfirmedAt != start || o.ExpiresAt != before.ExpiresAt || o.ClosesAt != before.ClosesAt {
		t.Errorf("confirmed as %+v", o)
	}
	s.wait(11 * time.Minute)
	s.accept(Confirm{})
	s.accept(FireTimers{})
	s.wait(time.Hour)
	s.accept(Expire{})
	s.accept(Extend{ExpiringBefore: s.env.Now + 5, ExpiresAt: s.env.Now + 9})
	s.expect(BeginCheck{Trigger: TriggerBuyerCancel}, CodeOrderConfirmed)

	s.accept(MoveDeadline{Terms: Terms{Expires: When{After: 10 * time.Minute}}}, OrderDeadlineChanged)
	s.wait(5 * time.Minute)
	s.accept(FireTimers{}, OrderReminder)
	s.wait(time.Hour)
	s.accept(Expire{}, OrderClosed)
	s.expect(Confirm{}, CodeOrderClosed)
}

func TestAConfirmBeatsACheckThatIsUnderWay(t *testing.T) {
	for trigger, code := range map[Trigger]Code{TriggerTimeout: "", TriggerBuyerCancel: CodeOrderConfirmed} {
		s := storyUnder(t, "card", Terms{})
		s.env.PaymentCheck = true
		s.wait(time.Hour)
		finish := s.ask(trigger)
		s.accept(Confirm{}, OrderConfirmed)
		if o := s.expect(finish(unpaid), code).Order; !o.Confirmed() || o.DueAt != 0 {
			t.Errorf("%s left %+v", trigger, o)
		}
	}
}
