package order

import (
	"flag"
	"fmt"
	"math"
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
	paymentID := func() string { return string(rune('p' + pick("payment", 6))) }
	amount := func() *int64 {
		return []*int64{nil, new(int64(100)), new(int64(99)), new(int64(40)), new(int64(60)), new(int64(20)), new(int64(0))}[pick("amount", 7)]
	}
	when := func() When {
		return []When{{After: time.Millisecond}, {After: 20 * time.Millisecond}, {At: now + 5}, {At: now}}[pick("when", 4)]
	}
	version := func() int64 { return int64(max(0, pick("version", 12)-8)) }
	policy := func() PolicyName { return []PolicyName{"", "card", "transfer"}[pick("policy", 3)] }
	create := func() Create {
		return Create{
			Policy: policy(), ID: "A", Amount: 100, Currency: "EUR", Terms: Terms{Expires: when(), Grace: new(time.Duration(pick("grace", 3)) * time.Millisecond), PaymentCheck: new(pick("skip check", 2) == 0), RemindBefore: []Reminder{{"3ms", 3 * time.Millisecond}, {"9ms", 9 * time.Millisecond}}},
			CustomerID: "u", Content: Content{Metadata: `{"b":2}`},
		}
	}
	makers := []func() Command{
		func() Command { return create() },
		func() Command {
			return Import{Create: create(), CreatedAt: now - Time(pick("age", 30)), Status: Pending,
				AmountPaid: int64(pick("paid", 2)) * 40, ConfirmedAt: now * Time(pick("confirmed", 2))}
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
		func() Command {
			return Pay{ID: "A", PaymentID: paymentID(), Amount: amount(), Currency: []string{"EUR", "JPY"}[pick("currency", 2)]}
		},
		func() Command { return Confirm{ID: "A", IfVersion: version()} },
		func() Command { return MoveDeadline{ID: "A", Policy: policy(), Terms: Terms{Expires: when()}} },
		func() Command { return Cancel{ID: "A", IfVersion: version()} },
		func() Command { return MoveDeadline{ID: "A", Terms: Terms{Expires: when()}, IfVersion: version()} },
		func() Command {
			return Reopen{ID: "A", Expires: when(), IfVersion: version(), asked: pick("asked", 3) > 0}
		},
		func() Command { return Extend{ID: "A", ExpiringBefore: now + 10, ExpiresAt: now + 15} },
		func() Command {
			return Patch{ID: "A", Amount: amount(), Metadata: new([]Object{"", `{"a":1}`}[pick("metadata", 2)]), IfVersion: version()}
		},
		func() Command {
			resolutions := []Resolution{ResolutionAccepted, ResolutionRefunded, ResolutionDismissed}
			return Resolve{ID: "A", PaymentID: paymentID(), Resolution: resolutions[pick("resolution", 3)], ForgiveBalance: pick("forgive", 2) == 0, asked: true}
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
		env.Policies = Policies{
			"card":     {Grace: new(time.Millisecond), RemindBefore: []Reminder{{"4ms", 4 * time.Millisecond}}, PartPayments: new(false)},
			"transfer": {PaymentCheck: new(false), PartPayments: new(true)},
		}
		env.Providers = map[Provider]ProviderRules{"pay": {Margin: 4 * time.Millisecond, MaxHold: 20 * time.Second}}
		if rapid.Bool().Draw(t, "auto_refund") {
			env.Providers["pay"] = ProviderRules{AutoRefund: []Outcome{OutcomeLate, OutcomeDuplicate, OutcomeMismatch, OutcomePartial}}
		}
		rules := env.Providers["pay"]
		rules.Captures = rapid.Bool().Draw(t, "capture")
		env.Providers["pay"] = rules
		provider, tradeShare := newProviderModel(), rapid.SampledFrom([]int{0, 0, 3, 7}).Draw(t, "tenths that are about trades")
		var asked []FinishCheck
		reminded := map[string]bool{}
		for range 60 + 10*tradeShare {
			env.Now += rapid.SampledFrom([]Time{0, 1, 2, 3, 5, 8, 1000, 15_000}).Draw(t, "milliseconds")
			env.Paused = rapid.IntRange(0, 9).Draw(t, "paused") == 9
			command := drawCommand(t, env.Now, &state.Order, asked)
			if rapid.IntRange(0, 9).Draw(t, "tenth") < tradeShare {
				command = provider.drawCommand(t, &state, env.Now)
			}
			drawn[reflect.TypeOf(command).Name()] = true

			before, charges := state, slices.Clone(env.Charges)
			before.Payments, before.Timers, before.Trades = slices.Clone(state.Payments), slices.Clone(state.Timers), slices.Clone(state.Trades)
			before.Refunds = slices.Clone(state.Refunds)
			d := Decide(state, command, env)
			if !reflect.DeepEqual(state, before) || !slices.Equal(env.Charges, charges) {
				t.Fatalf("%+v changed its input", command)
			}
			checkState(t, &d.State)
			checkMoney(t, &d.State)
			checkStep(t, &before, command, &d, env)
			checkOptOut(t, before, command, &d, env)
			if move, ok := command.(MoveDeadline); ok && move.Policy != "" && d.Changed() {
				clear(reminded) // They are new ones.
			}
			checkReminders(t, &d, env, reminded)
			env.Charges = d.Charges
			if again := Decide(d.State, command, env); again.Changed() {
				t.Fatalf("repeating %+v gave %+v", command, again.Events)
			}
			switch begin, isCheck := command.(BeginCheck); {
			case d.Ask && isCheck:
				asked = append(asked, FinishCheck{Asked: d.Order, Trigger: begin.Trigger})
			case d.Call != nil:
				provider.call(t, d.Call)
				drawn[fmt.Sprint("capture ", d.Call.Capture)] = true
			}
			if _, isOpening := command.(BeginOpen); isOpening && d.Trade != nil && d.Action.Type == "" {
				provider.open(t, *d.Trade, 0)
			}
			for _, call := range d.Replaced {
				provider.call(t, call)
			}
			checkOpened(t, &d, env.Now)
			provider.check(t, &d.State)
			for _, event := range d.Events {
				drawn[string(event.Type)+" "+string(event.Order.Status)] = true
				drawn["held "+string(event.Order.Held.Reason)] = true
			}
			state = d.State
		}
	})
	for _, reached := range []string{
		"payment.received pending", "payment.resolved closed", "order.confirmed pending",
		"trade.closed pending", "trade.closed paid", "refund.requested closed", "refund.requested paid", "refund.failed paid", "refund.succeeded paid",
		"trade.processing pending", "trade.failed pending", "held payment_flagged", "held payment_unmatched", "capture true",
	} {
		if !drawn[reached] {
			t.Errorf("no history has %s", reached)
		}
	}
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
	if len(names) < 18 {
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
	if whole.Order.HasUnsettledMoney() || len(env.Charges.Unmatched("A")) > 0 {
		parts |= WithTrades | WithPayments
	}
	replaceUnloaded := func(s *State, from State) {
		if parts&WithContent == 0 {
			s.Order.Content = from.Order.Content
		}
		if parts&WithPayments == 0 {
			s.Payments, s.PaymentCount, s.FlaggedCount = from.Payments, from.PaymentCount, from.FlaggedCount
		}
		if parts&WithTimers == 0 {
			s.Timers = from.Timers
		}
		if parts&WithTrades == 0 {
			s.Trades, s.Refunds = from.Trades, from.Refunds
		}
	}
	loaded := whole
	replaceUnloaded(&loaded, State{})
	got := Decide(loaded, command, env)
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
			if fired++; fired > 1 || reminded[event.Reminder.Label] || !d.Order.Payable(env.Now) || d.Order.ConfirmedAt != 0 {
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
	o.Processing, o.InDoubt, o.AwaitsApproval = false, false, false
	return o
}

func checkState(t *rapid.T, s *State) {
	o := s.Order
	flagged := int64(0)
	for _, p := range s.Payments {
		if p.Flagged {
			flagged++
		}
	}
	switch {
	case (o.PaidAt != 0) != (o.Status == Paid):
		t.Fatalf("P1: half paid: %+v", o)
	case o.CloseReason == TimedOut && o.ConfirmedAt != 0, o.Held.Active() && o.ConfirmedAt != 0:
		t.Fatalf("a confirmed order ran out of time: %+v", o)
	case s.PaymentCount != int64(len(s.Payments)) || s.FlaggedCount != flagged:
		t.Fatalf("the counts of payments are off: %+v", s)
	case (o.ClosedAt != 0) != (o.Status == Closed) || (o.CloseReason != "") != (o.Status == Closed):
		t.Fatalf("half closed: %+v", o)
	case o.CloseReason == TimedOut && o.ClosedAt < o.ClosesAt:
		t.Fatalf("P2: closed early: %+v", o)
	case (o.DueAt != 0) != (o.Status == Pending && o.ConfirmedAt == 0 && !slices.ContainsFunc(s.Trades, Trade.holdsOrder)):
		t.Fatalf("P3: due time and status disagree: %+v", o)
	}
	if o.Status == Pending && slices.ContainsFunc(s.Payments, func(p Payment) bool { return p.Flagged && p.Trade != "" }) && (o.Payable(0) || o.CountsDown() && !o.Held.Active()) {
		t.Fatalf("a trade is paid and unresolved, yet the order goes on as unpaid: %+v", s)
	}
	for _, trade := range s.Trades {
		if trade.Trouble == TroubleFailing && trade.DueAt == 0 {
			t.Fatalf("%+v counts as a backlog, but has no call to make", trade)
		}
		isRefunding := slices.ContainsFunc(s.Refunds, func(r Refund) bool { return r.DueAt != 0 && r.PaymentID == string(trade.PaymentID) })
		isLeftOpen := trade.Status == TradeOpen && trade.Closing == "" && trade.AskAt == 0
		if (trade.DueAt != 0) != (trade.Live() && (!isLeftOpen || !o.Confirmed()) || trade.Status == TradeOpening || isRefunding || trade.AskAt != 0) || isLeftOpen && o.CountsDown() && trade.DueAt < o.ClosesAt {
			t.Fatalf("P3: the next call about %+v is forgotten or early, in %+v", trade, o)
		}
	}
}

// checkMoney works out from the payments alone what the order must show.
func checkMoney(t *rapid.T, s *State) {
	o := s.Order
	var unasked, byPerson int64 // what Lapse counted by itself, and what a person accepted
	var completing, accepted int
	summable, surplus, smallestPart := true, int64(0), int64(math.MaxInt64)
	for _, p := range s.Payments {
		mustFlag := p.Resolution == "" && p.Outcome != OutcomeAccepted && (p.Outcome != OutcomePartial || o.Status == Closed || p.Refund.Status != "")
		if o.Status == Paid && p.IsOpenPart() && p.Flagged {
			mustFlag, surplus = true, surplus+p.Value()
		} else if o.Status == Paid && p.IsOpenPart() {
			smallestPart = min(smallestPart, p.Value())
		}
		if p.Flagged != mustFlag {
			t.Fatalf("P6: %+v is neither counted nor flagged, or is both, in %+v", p, o)
		}
		switch {
		case p.Resolution == ResolutionAccepted:
			accepted, byPerson, summable = accepted+1, byPerson+p.Value(), summable && p.Currency == o.Currency && p.Value() > 0
		case p.Outcome == OutcomeAccepted:
			completing, unasked = completing+1, unasked+p.Value()
		case p.Outcome == OutcomePartial && p.Resolution == "" && p.Refund.Status == "":
			unasked += p.Value()
		}
	}
	switch {
	case summable && o.AmountPaid != unasked+byPerson:
		t.Fatalf("P6: the payments come to %d in %+v", unasked+byPerson, s)
	case o.Status == Paid && slices.ContainsFunc(s.Payments, func(p Payment) bool {
		return p.Reported.Currency != "" || p.Trade != "" && p.Outcome == OutcomeRefunded
	}):
		// It stays paid, though the provider may have disproved what paid it.
	case unasked > o.Amount || completing > 1 || completing == 1 && accepted > 0 || accepted > 1 && !o.PartPayments:
		t.Fatalf("P1: overpaid, or paid twice: %+v", s)
	case (o.Status == Paid) != (completing+accepted > 0 || unasked > 0 && unasked == o.Amount):
		t.Fatalf("P1: the status does not follow from the payments: %+v", s)
	case surplus > 0 && o.AmountPaid-surplus < o.Amount, smallestPart <= o.AmountPaid-surplus-o.Amount:
		t.Fatalf("P6: a needed part is flagged, or a needless one is not: %+v", s)
	case o.Status == Paid && accepted == 0 && unasked != o.Amount:
		t.Fatalf("paid, but short: %+v", s)
	}
}

// checkUnpaid judges a close that the shop did not ask for.
func checkUnpaid(t *rapid.T, command Command, d *Decision, env Env) {
	for _, trade := range d.Trades {
		mayBeLeft := trade.Status == TradeProcessing && d.Order.CloseReason == TimedOut && env.Now.Sub(d.Order.ClosesAt) >= env.Providers["pay"].MaxHold
		if trade.Live() && !mayBeLeft && (!trade.Captures || trade.Status != TradeOpen || trade.Closing == "") {
			t.Fatalf("P1: %+v closed an order that can still be paid: %+v", command, d.State)
		}
	}
	isUnresolved := func(p Payment) bool { return p.Trade != "" && p.Flagged && p.Outcome != OutcomePartial }
	if slices.ContainsFunc(d.Payments, isUnresolved) || len(d.Charges.Unmatched("A")) > 0 || d.Order.CloseReason == Cancelled && d.Order.AmountPaid > 0 {
		t.Fatalf("P1: %+v closed an order whose buyer has paid", command)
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
	move, moving := command.(MoveDeadline)
	_, extending := command.(ExtendBy)
	if was.Confirmed() && !is.Confirmed() && is.Status != Paid {
		if _, cancelling := command.(Cancel); !cancelling && !moving && !extending {
			t.Fatalf("%+v ended a confirmation", command)
		}
	}
	if before.Exists() && was.Grace() != is.Grace() && move.Policy == "" {
		t.Fatalf("%+v changed the grace", command)
	}
	if _, expiring := command.(Expire); expiring && is.CountsDown() && !env.Paused && !env.NeedsPaymentCheck(&is) && !d.HasLiveTrades() && !is.InDoubt && is.DueAt <= env.Now {
		t.Fatalf("P3: a due order was left: %+v", is)
	}

	changes, shown := 0, was
	for _, event := range d.Events {
		// An event shows the order as the last one did, or else has the next version and shows a change.
		same := reflect.DeepEqual(visible(event.Order), visible(shown))
		mayKeep := slices.Contains([]EventType{PaymentFlagged, PaymentResolved, OrderReminder, OrderTimer, TradeIsProcessing, TradeHasFailed, TradeWasClosed, RefundWasRequested, RefundHasSucceeded, RefundHasFailed, PaymentDisputed}, event.Type)
		takesMoneyOut := event.Type == PaymentResolved || event.Refund != nil || event.Type == PaymentFlagged && event.Actor.Kind == "provider"
		if same && !mayKeep || !same && (event.Order.Version != shown.Version+1 || mayKeep && !takesMoneyOut) {
			t.Fatalf("P5: %s shows %+v after %+v", event.Type, event.Order, shown)
		}
		if shown = event.Order; !same {
			changes++
		}
		if event.Type == OrderClosed && event.Actor != (Actor{}) {
			checkUnpaid(t, command, d, env)
		}
		if event.Type == OrderClosed && event.Actor != (Actor{}) && env.NeedsPaymentCheck(&is) {
			if finish, ok := command.(FinishCheck); !ok || finish.Answer.Verdict != VerdictUnpaid || finish.Asked.Version != was.Version {
				t.Fatalf("%+v closed an order on a guess", command)
			}
		}
	}
	for _, p := range d.Payments {
		i := slices.IndexFunc(before.Payments, func(old Payment) bool { return old.PaymentID == p.PaymentID })
		told := slices.ContainsFunc(d.Events, func(e Event) bool {
			return (e.Type == PaymentFlagged || e.Type == RefundHasFailed || e.Type == RefundHasSucceeded && e.Refund.Source == RefundByLapse) && e.Payment.PaymentID == p.PaymentID && e.Payment.Flagged
		})
		isNews := i < 0 || !before.Payments[i].Flagged || p.Refund.Status != RefundPending && before.Payments[i].Refund != p.Refund
		if p.Flagged && isNews && !told || told && !isNews && before.Payments[i].Value() == p.Value() && before.Payments[i].Returned == p.Returned {
			t.Fatalf("P5: %+v flagged %+v, but its events are %+v", command, p, d.Events)
		}
	}
	if !reflect.DeepEqual(visible(shown), visible(is)) {
		t.Fatalf("P5: %+v gave %d events for %+v to %+v", command, changes, was, is)
	}

	pay, paying := command.(Pay)
	finish, finishing := command.(FinishCheck)
	if finish.Answer.Verdict == VerdictPaid {
		pay, paying = finish.Answer.Payment, true
	}
	if isRefused := pay.Amount == nil && was.PartPayments; paying && before.Exists() && !isRefused && d.Payment == nil || len(d.Payments) < len(before.Payments) {
		t.Fatalf("P6: %+v lost a payment", command)
	}
	_, addingTrade := command.(AddTrade)
	// A refused payment or trade is stored all the same, and may bring the provider's word with it.
	storesAnyway := (paying || addingTrade) && (changes == 0 || len(env.Charges) > 0)
	_, opened := command.(FinishOpen)
	if d.Refusal != nil && !finishing && !opened && !storesAnyway && !reflect.DeepEqual(d.State, *before) {
		t.Fatalf("%+v was refused, yet changed the order", command)
	}
}
