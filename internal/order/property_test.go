package order

import (
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// A fixed seed keeps runs repeatable. Explore with -rapid.seed=0.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "20261225", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func drawCommand(t *rapid.T, now Time, current *Order, asked []FinishCheck) Command {
	pick := func(label string, n int) int { return rapid.IntRange(0, n-1).Draw(t, label) }
	paymentID := func() string { return string(rune('p' + pick("payment", 4))) }
	amount := func() *int64 { return []*int64{nil, new(int64(100)), new(int64(99))}[pick("amount", 3)] }
	when := func() When {
		return []When{{After: time.Millisecond}, {After: 20 * time.Millisecond}, {At: now + 5}, {At: now}}[pick("when", 4)]
	}
	version := func() int64 { return int64(max(0, pick("version", 12)-8)) }
	create := func() Create {
		return Create{
			ID: "A", Amount: 100, Currency: "EUR", Expires: when(), Grace: new(time.Duration(pick("grace", 3)) * time.Millisecond),
			CustomerID: "u", Content: Content{Metadata: `{"b":2}`}, SkipPaymentCheck: pick("skip check", 2) == 1,
			RemindBefore: []Reminder{{"3ms", 3 * time.Millisecond}, {"9ms", 9 * time.Millisecond}},
		}
	}
	makers := []func() Command{
		func() Command { return create() },
		func() Command {
			return Import{Create: create(), CreatedAt: now - Time(pick("age", 30)), Status: Pending}
		},
		func() Command { return Erase{ID: "A"} },
		func() Command { return DeleteTimer{ID: "A", Name: "t"} },
		func() Command {
			return ExtendBy{ID: "A", By: 12 * time.Millisecond, IfVersion: max(1, current.Version)}
		},
		func() Command {
			return BeginCheck{ID: "A", Trigger: []Trigger{TriggerTimeout, TriggerBuyerCancel}[pick("trigger", 2)]}
		},
		func() Command {
			if len(asked) == 0 {
				return BeginCheck{ID: "A", Trigger: TriggerTimeout}
			}
			finish := asked[len(asked)-1-pick("age", len(asked))]
			verdicts := []Verdict{VerdictUnpaid, VerdictPaid, VerdictWait, VerdictUnclear}
			finish.Answer = Answer{Verdict: verdicts[pick("verdict", 4)], Payment: Pay{PaymentID: paymentID(), Amount: amount()}}
			return finish
		},
		func() Command { return SetTimer{ID: "A", Name: "t", When: when(), Payload: "1"} },
		func() Command { return FireTimers{ID: "A"} },
		func() Command { return Expire{ID: "A"} },
		func() Command { return Expire{ID: "A"} },
		func() Command { return Postpone{ID: "A", By: 3 * time.Millisecond} },
		func() Command { return Pay{ID: "A", PaymentID: paymentID(), Amount: amount()} },
		func() Command { return Cancel{ID: "A", IfVersion: version()} },
		func() Command { return MoveDeadline{ID: "A", Expires: when(), IfVersion: version()} },
		func() Command { return Reopen{ID: "A", Expires: when(), IfVersion: version()} },
		func() Command { return Extend{ID: "A", ExpiringBefore: now + 10, ExpiresAt: now + 15} },
		func() Command {
			return Patch{ID: "A", Amount: amount(), Metadata: new([]Object{"", `{"a":1}`}[pick("metadata", 2)]), IfVersion: version()}
		},
		func() Command {
			resolutions := []Resolution{ResolutionAccepted, ResolutionRefunded, ResolutionDismissed}
			return Resolve{ID: "A", PaymentID: paymentID(), Resolution: resolutions[pick("resolution", 3)]}
		},
	}
	return makers[pick("kind", len(makers))]()
}

func TestPromisesHoldInAnyHistory(t *testing.T) {
	drawn := map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		var state State
		env := Env{Now: start, Settings: testSettings}
		env.PaymentCheck = true
		var asked []FinishCheck
		reminded := map[string]bool{}
		for range 60 {
			env.Now += rapid.SampledFrom([]Time{0, 1, 2, 3, 5, 8, 1000, 15_000}).Draw(t, "milliseconds")
			env.Paused = rapid.IntRange(0, 9).Draw(t, "paused") == 9
			command := drawCommand(t, env.Now, &state.Order, asked)
			drawn[reflect.TypeOf(command).Name()] = true

			before := state
			before.Payments, before.Timers = slices.Clone(state.Payments), slices.Clone(state.Timers)
			d := Decide(state, command, env)
			if !reflect.DeepEqual(state, before) {
				t.Fatalf("%+v changed its input", command)
			}
			checkState(t, &d.State)
			checkStep(t, &before, command, &d, env)
			checkOptOut(t, before, command, &d, env)
			checkReminders(t, &d, env, reminded)
			if again := Decide(d.State, command, env); again.Changed() {
				t.Fatalf("repeating %+v gave %+v", command, again.Events)
			}
			if d.Ask {
				asked = append(asked, FinishCheck{Asked: d.Order, Trigger: command.(BeginCheck).Trigger})
			}
			state = d.State
		}
	})
	for _, name := range commandNames(t) {
		if !drawn[name] {
			t.Errorf("drawCommand never gives %s", name)
		}
	}
}

// commandNames finds every command in the source, so that a new one cannot be left out.
func commandNames(t *testing.T) (names []string) {
	files, _ := filepath.Glob("*.go")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`(?m)^func \(\w* ?\*?(\w+)\) apply\(`).FindAllSubmatch(source, -1) {
			names = append(names, string(match[1]))
		}
	}
	if len(names) < 17 {
		t.Fatalf("found only the commands %v", names)
	}
	return names
}

// checkOptOut runs the command on just the parts that it asks for. The parts
// that it leaves unloaded must be those that it would have left unchanged.
func checkOptOut(t *rapid.T, whole State, command Command, want *Decision, env Env) {
	var wanted Wanted
	wanted.add(command)
	parts := wanted.Parts
	replaceUnloaded := func(s *State, from State) {
		if parts&WithContent == 0 {
			s.Order.Content = from.Order.Content
		}
		if parts&WithPayments == 0 {
			s.PaymentCount, s.FlaggedCount = from.PaymentCount, from.FlaggedCount
		}
		if parts&WithTimers == 0 {
			s.Timers = from.Timers
		}
	}
	loaded := whole
	replaceUnloaded(&loaded, State{})
	isNamed := func(p Payment) bool { return slices.Contains(wanted.PaymentIDs, p.PaymentID) }
	loaded.Payments = slices.DeleteFunc(slices.Clone(whole.Payments), func(p Payment) bool { return !isNamed(p) })
	got := Decide(loaded, command, env)
	got.Payments = slices.Concat(got.Payments, slices.DeleteFunc(slices.Clone(whole.Payments), isNamed))
	slices.SortFunc(got.Payments, func(a, b Payment) int { return int(a.Number - b.Number) })
	replaceUnloaded(&got.State, whole)
	for i := range got.Events {
		if parts&WithContent == 0 { // A stored event only points at the content.
			got.Events[i].Order.Content = whole.Order.Content
		}
	}
	if !reflect.DeepEqual(&got, want) {
		t.Fatalf("%T needs more than it loads:\n got %+v\nwant %+v", command, got, *want)
	}
}

func checkReminders(t *rapid.T, d *Decision, env Env, reminded map[string]bool) {
	fired := 0
	for _, event := range d.Events {
		if event.Type == OrderReminder {
			if fired++; fired > 1 || reminded[event.Reminder.Label] || !d.Order.Payable(env.Now) {
				t.Fatalf("the reminder %s fired in %+v", event.Reminder.Label, d)
			}
			reminded[event.Reminder.Label] = true
		}
	}
	for _, timer := range d.Timers {
		if timer.Kind == KindReminder && timer.Status == TimerScheduled && timer.At != d.Order.ExpiresAt.Add(-timer.Offset) {
			t.Fatalf("%+v does not follow the deadline of %+v", timer, d.Order)
		}
	}
}

// visible leaves out the bookkeeping that may move without an event.
func visible(o Order) Order {
	o.DueAt, o.UpdatedAt, o.CheckLeaseUntil, o.CheckFailures, o.Held.Reason, o.Held.NextCheckAt = 0, 0, 0, 0, "", 0
	return o
}

func checkState(t *rapid.T, s *State) {
	o := s.Order
	paidBy, flagged := 0, int64(0)
	for _, p := range s.Payments {
		if p.Flagged() {
			flagged++
		}
		if p.Outcome == OutcomeAccepted || p.Resolution == ResolutionAccepted {
			paidBy++
		}
	}
	switch {
	case paidBy > 1 || (paidBy == 1) != (o.Status == Paid) || (o.PaidAt != 0) != (o.Status == Paid):
		t.Fatalf("P1: %d payments paid %+v", paidBy, o)
	case s.PaymentCount != int64(len(s.Payments)) || s.FlaggedCount != flagged:
		t.Fatalf("the counts of payments are off: %+v", s)
	case (o.ClosedAt != 0) != (o.Status == Closed) || (o.CloseReason != "") != (o.Status == Closed):
		t.Fatalf("half closed: %+v", o)
	case o.CloseReason == TimedOut && o.ClosedAt < o.ClosesAt:
		t.Fatalf("P2: closed early: %+v", o)
	case (o.DueAt != 0) != (o.Status == Pending):
		t.Fatalf("P3: due time and status disagree: %+v", o)
	}
}

func checkStep(t *rapid.T, before *State, command Command, d *Decision, env Env) {
	was, is := before.Order, d.Order
	if was.Status == Paid && is.Status != Paid {
		t.Fatalf("P1: %+v unpaid an order", command)
	}
	if was.Status == Pending && is.CloseReason == TimedOut && env.Paused {
		t.Fatalf("%+v timed out an order while paused", command)
	}
	if before.Exists() && was.Grace() != is.Grace() {
		t.Fatalf("%+v changed the grace", command)
	}
	if _, expiring := command.(Expire); expiring && is.Status == Pending && !env.Paused && !env.NeedsPaymentCheck(&is) && is.DueAt <= env.Now {
		t.Fatalf("P3: a due order was left: %+v", is)
	}

	changes := 0
	for _, event := range d.Events {
		if !slices.Contains([]EventType{PaymentFlagged, PaymentResolved, OrderReminder, OrderTimer}, event.Type) {
			changes++
		}
		if shown := []Order{was, is}[min(changes, 1)]; !reflect.DeepEqual(visible(event.Order), visible(shown)) {
			t.Fatalf("P5: %s shows %+v, not %+v", event.Type, event.Order, shown)
		}
		if event.Type == OrderClosed && event.Actor != "" && env.NeedsPaymentCheck(&is) {
			if finish, ok := command.(FinishCheck); !ok || finish.Answer.Verdict != VerdictUnpaid || finish.Asked.Version != was.Version {
				t.Fatalf("%+v closed an order on a guess", command)
			}
		}
	}
	if changes > 1 || is.Version != was.Version+int64(changes) || (changes == 0) != reflect.DeepEqual(visible(was), visible(is)) {
		t.Fatalf("P5: %+v gave %d events for %+v to %+v", command, changes, was, is)
	}

	pay, paying := command.(Pay)
	finish, finishing := command.(FinishCheck)
	if finish.Answer.Verdict == VerdictPaid {
		pay, paying = finish.Answer.Payment, true
	}
	if paying && before.Exists() && d.findPayment(pay.PaymentID) < 0 || len(d.Payments) < len(before.Payments) {
		t.Fatalf("P6: %+v lost a payment", command)
	}
	if d.Refusal != nil && !finishing && (changes > 0 || !paying && !reflect.DeepEqual(d.State, *before)) {
		t.Fatalf("%+v was refused, yet changed the order", command)
	}
}
