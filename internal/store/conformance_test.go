package store_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"lapse/internal/engine"
	"lapse/internal/order"
	"lapse/internal/store"
	"lapse/internal/store/storetest"
	"lapse/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.RunSharingServers(m)) }

// fixture is a store with a service over it.
type fixture struct {
	*testing.T
	*store.Store
	orders *engine.Engine
}

// conform runs a test on every database.
func conform(t *testing.T, test func(f fixture)) {
	t.Parallel()
	storetest.OnEach(t, func(t *testing.T, url string) {
		test(newFixture(t, storetest.OpenWith(t, store.Options{URL: url})))
	})
}

func newFixture(t *testing.T, db *store.Store) fixture {
	orders := engine.New(engine.Config{
		Store: db, Settings: order.Settings{DefaultTimeout: time.Hour}, Committed: func([]order.Entry, []*order.Event) {},
	})
	t.Cleanup(orders.Stop)
	return fixture{t, db, orders}
}

// commit runs commands in one transaction.
func (f fixture) commit(commands ...order.Command) []order.Result {
	f.Helper()
	results := f.orders.DoAll(f.Context(), commands)
	for _, result := range results {
		f.must(result.Err)
	}
	return results
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// sameJSON compares what callers would see.
func (f fixture) sameJSON(got, want any) {
	f.Helper()
	gotText, err := json.Marshal(got)
	f.must(err)
	wantText, err := json.Marshal(want)
	f.must(err)
	if string(gotText) != string(wantText) {
		f.Errorf("got  %s\nwant %s", gotText, wantText)
	}
}

func (f fixture) waitUntil(at order.Time) {
	for f.Now() <= at {
		time.Sleep(time.Millisecond)
	}
}

func create(id string) order.Create {
	return order.Create{ID: id, Amount: 100, Currency: "EUR", Actor: order.ByAPI}
}

func each(n int, command func(id string) order.Command) []order.Command {
	commands := make([]order.Command, n)
	for i := range commands {
		commands[i] = command(fmt.Sprintf("o%03d", i))
	}
	return commands
}

func allPages[T any](f fixture, list func(order.Paging) (order.Page[T], error), key func(T) string) (keys []string) {
	f.Helper()
	for paging := (order.Paging{Limit: 2}); ; {
		page, err := list(paging)
		f.must(err)
		for _, item := range page.Data {
			keys = append(keys, key(item))
		}
		if paging.After = page.Next; page.Next == (order.Cursor{}) {
			return keys
		}
	}
}

func idOf(o order.Order) string { return o.ID }

func TestIDsAreExactAndTextSurvives(t *testing.T) {
	conform(t, func(f fixture) {
		ids := []string{"7", "007", "7.0", "1e3", "1000", "ab", "Ab", "áb", "a b", "订单-1", "🍵", "🍰", `'";--\`, "?", "@x", "<&>", "{a,b}", "NULL"}
		var commands []order.Command
		for _, id := range ids {
			c := create(id)
			c.Amount, c.CustomerID = 1<<53-1, order.CustomerID(id)
			c.Content = order.Content{Items: order.Items{{SKU: id, Name: "nul\x00🍵", Quantity: 1}}, Metadata: `{"z":12345678901234567890.10,"a":"\u0000"}`}
			commands = append(commands, c)
		}
		f.commit(commands...)
		for _, id := range ids {
			paid := f.commit(order.Pay{ID: id, PaymentID: id})[0]
			stored, err := f.Order(f.Context(), id)
			f.must(err)
			f.sameJSON(stored, paid.Order)
			if stored.Version != 2 || stored.Items[0].Name != "nul\x00🍵" || stored.Metadata != commands[0].(order.Create).Metadata {
				f.Errorf("%q is stored as %+v", id, stored)
			}
			orders, err := f.Orders(f.Context(), order.OrderQuery{CustomerID: order.CustomerID(id), Paging: order.Paging{Limit: 9}})
			f.must(err)
			f.sameJSON(orders.Data, []order.Order{stored})
			payments, err := f.Payments(f.Context(), order.PaymentQuery{PaymentID: id, Paging: order.Paging{Limit: 9}})
			f.must(err)
			f.sameJSON(payments.Data, paid.Payments)
		}
	})
}

// Long runs of like events take another path into the table than the rest.
func TestFeedHoldsEachEventAsItWasDecided(t *testing.T) {
	conform(t, func(f fixture) {
		var want []order.Event
		record := func(commands ...order.Command) {
			for _, result := range f.commit(commands...) {
				want = append(want, result.Events...)
			}
		}
		withItems := func(id string) order.Command {
			c := create(id)
			c.CustomerID, c.Items = "u", order.Items{{SKU: id, Quantity: 2}}
			return c
		}
		cancel := func(id string) order.Command { return order.Cancel{ID: id, Actor: order.ByAdmin} }
		reopen := func(id string) order.Command { return order.Reopen{ID: id, Expires: order.When{After: time.Minute}} }
		record(each(70, withItems)...)
		record(slices.Concat(each(20, cancel), each(10, reopen), each(7, cancel))...)
		record(withItems("x"), order.Patch{ID: "x", Metadata: new(order.Object(`{"v":2}`))}, order.Patch{ID: "x", Items: &order.Items{}},
			order.Cancel{ID: "x", Note: "why\x00"}, order.Pay{ID: "x", PaymentID: "late"},
			order.Resolve{ID: "x", PaymentID: "late", Resolution: order.ResolutionAccepted})

		var got []order.Event
		for query := (order.FeedQuery{Limit: 25}); ; {
			page, err := f.Feed(f.Context(), query)
			f.must(err)
			got, query.After = append(got, page.Events...), &page.Next
			if !page.More {
				break
			}
		}
		f.sameJSON(got, want)
		if len(got) != 114 || got[113].Position != 114 {
			f.Errorf("the feed has %d events", len(got))
		}

		types := allPages(f, func(p order.Paging) (order.Page[order.Event], error) { return f.Timeline(f.Context(), "o003", p) },
			func(e order.Event) string { return string(e.Type) })
		f.sameJSON(types, []order.EventType{order.OrderCreated, order.OrderClosed, order.OrderReopened, order.OrderClosed})

		flagged, err := f.Feed(f.Context(), order.FeedQuery{Types: []order.EventType{order.PaymentFlagged}, Limit: 5})
		f.must(err)
		if len(flagged.Events) != 1 || flagged.Next.String() != got[113].ID() {
			f.Errorf("the filtered feed is %+v", flagged)
		}
		// A restored database has yet to reach such a cursor's position, or has given it to another event.
		for _, lost := range []order.FeedCursor{{Position: 115}, {Position: 100, At: got[99].At - 1}} {
			_, err = f.Feed(f.Context(), order.FeedQuery{After: &lost, Limit: 5})
			if refusal, ok := errors.AsType[*order.Refusal](err); !ok || refusal.Code != order.CodeInvalidRequest {
				f.Errorf("the cursor %s gave %v", lost, err)
			}
		}
	})
}

func TestListsAndCounts(t *testing.T) {
	conform(t, func(f fixture) {
		first := f.commit(each(5, func(id string) order.Command { return create(id) })...)[0].Order.CreatedAt
		f.waitUntil(first)
		soon := create("soon")
		soon.Expires.After = time.Millisecond
		due := f.commit(soon, order.Pay{ID: "o001", PaymentID: "b"}, order.Pay{ID: "o001", PaymentID: "a"},
			order.Cancel{ID: "o002"}, order.Pay{ID: "o002", PaymentID: "c"}, order.Pay{ID: "o003", PaymentID: "d", Currency: "USD"})[0].Order.ClosesAt
		f.commit(order.Resolve{ID: "o002", PaymentID: "c", Resolution: order.ResolutionRefunded})
		f.waitUntil(due + 5)

		orders := func(q order.OrderQuery, want ...string) {
			f.Helper()
			f.sameJSON(allPages(f, func(p order.Paging) (order.Page[order.Order], error) { q.Paging = p; return f.Orders(f.Context(), q) }, idOf), want)
		}
		orders(order.OrderQuery{}, "soon", "o004", "o003", "o002", "o001", "o000")
		orders(order.OrderQuery{Status: order.Pending, CreatedTo: first + 1}, "o004", "o003", "o000")
		orders(order.OrderQuery{CreatedFrom: first + 1}, "soon")
		orders(order.OrderQuery{Status: order.Paid, CustomerID: "nobody"})

		closures := func(state order.ClosureState, want ...string) {
			f.Helper()
			f.sameJSON(allPages(f, func(p order.Paging) (order.Page[order.Order], error) {
				return f.Closures(f.Context(), order.ClosureQuery{State: state, Paging: p})
			}, idOf), want)
		}
		closures("", "soon", "o000", "o003", "o004")
		closures(order.ClosureOverdue, "soon")
		closures(order.ClosureHeld)

		payments := func(q order.PaymentQuery, want ...string) {
			f.Helper()
			f.sameJSON(allPages(f, func(p order.Paging) (order.Page[order.Payment], error) {
				q.Paging = p
				return f.Payments(f.Context(), q)
			},
				func(p order.Payment) string { return p.PaymentID }), want)
		}
		payments(order.PaymentQuery{}, "d", "c", "a", "b")
		payments(order.PaymentQuery{OrderID: "o001"}, "b", "a")
		payments(order.PaymentQuery{Flagged: new(true)}, "d", "a")
		payments(order.PaymentQuery{Flagged: new(false)}, "c", "b")

		entries, err := f.DueOrders(f.Context(), store.DueQuery{DueBy: f.Now(), Limit: 9})
		f.must(err)
		f.sameJSON(entries, []order.Entry{{OrderID: "soon", Due: due}})
		later := first.Add(time.Hour)
		entries, err = f.DueOrders(f.Context(), store.DueQuery{After: order.Entry{OrderID: "o000", Due: later}, DueBy: later, Limit: 1})
		f.must(err)
		f.sameJSON(entries, []order.Entry{{OrderID: "o003", Due: later}})

		f.must(f.SetPaused(f.Context(), true, ""))
		counts, err := f.Counts(f.Context())
		f.must(err)
		if counts.OldestOverdue < 5*time.Millisecond {
			f.Errorf("the oldest overdue order is %v old", counts.OldestOverdue)
		}
		counts.OldestOverdue = 0
		f.sameJSON(counts, order.Counts{Pending: 4, Overdue: 1, Flagged: 2, Paused: true})
		if refusal := f.commit(order.Expire{ID: "soon"})[0].Refusal; refusal == nil || refusal.Code != order.CodePaused {
			f.Errorf("a timeout while paused gave %v", refusal)
		}
	})
}

func TestExtendAllMovesEachOrderOnce(t *testing.T) {
	conform(t, func(f fixture) {
		expiry := f.commit(each(1100, func(id string) order.Command { return create(id) })...)[0].Order.ExpiresAt
		f.commit(order.Cancel{ID: "o000"}, order.MoveDeadline{ID: "o001", Terms: order.Terms{Expires: order.When{At: expiry + 9000}}})
		for _, want := range []int64{1098, 0} {
			extended, err := f.orders.ExtendAll(f.Context(), order.Extend{ExpiringBefore: expiry + 99_000, ExpiresAt: expiry + 5000})
			if err != nil || extended != want {
				f.Errorf("extended %d, %v; want %d", extended, err, want)
			}
		}
	})
}

func TestTimersAndHoldsAreStored(t *testing.T) {
	conform(t, func(f fixture) {
		f.orders.Settings.PaymentCheck = true
		reminded := create("a")
		reminded.RemindBefore = []order.Reminder{{Label: "5m", Before: 5 * time.Minute}}
		set := func(name string, after time.Duration) order.Command {
			return order.SetTimer{ID: "a", Name: name, When: order.When{After: after}, OnlyIf: order.Pending, Payload: `["🍵",1.10]`}
		}
		f.commit(reminded, set("5m", time.Minute), set("5M", time.Minute), set("gone", time.Minute))
		want := f.commit(order.DeleteTimer{ID: "a", Name: "gone"}, set("5m", time.Millisecond),
			order.MoveDeadline{ID: "a", Terms: order.Terms{Expires: order.When{After: 2 * time.Hour}}})[2].Timers
		slices.SortFunc(want, func(a, b order.Timer) int { return int(a.At - b.At) })
		stored, err := f.Timers(f.Context(), "a")
		if err != nil || len(stored) != 3 || !slices.Equal(stored, want) {
			f.Fatalf("stored %+v, %v; want %+v", stored, err, want)
		}

		f.waitUntil(stored[0].At)
		fired := f.commit(order.FireTimers{ID: "a"})[0].Events
		timeline, err := f.Timeline(f.Context(), "a", order.Paging{Limit: 9})
		f.must(err)
		f.sameJSON(timeline.Data[2:], fired)
		due, err := f.DueTimers(f.Context(), store.DueQuery{DueBy: stored[2].At, Limit: 9})
		f.must(err)
		f.sameJSON(due, []order.Entry{{OrderID: "a", Due: stored[1].At}, {OrderID: "a", Due: stored[2].At}})

		f.waitUntil(f.commit(order.MoveDeadline{ID: "a", Terms: order.Terms{Expires: order.When{After: time.Millisecond}}})[0].Order.ClosesAt)
		asked := f.commit(order.BeginCheck{ID: "a", Trigger: order.TriggerTimeout})[0].Order
		held := f.commit(order.FinishCheck{Asked: asked, Trigger: order.TriggerTimeout, Answer: order.Answer{Verdict: order.VerdictWait}})[0].Order
		closures, err := f.Closures(f.Context(), order.ClosureQuery{State: order.ClosureHeld, Paging: order.Paging{Limit: 9}})
		f.must(err)
		f.sameJSON(closures.Data, []order.Order{held})
		counts, err := f.Counts(f.Context())
		f.must(err)
		f.sameJSON(counts, order.Counts{Pending: 1, Held: 1})
	})
}

func TestRemindersFollowEveryKindOfNewDeadline(t *testing.T) {
	conform(t, func(f fixture) {
		reminded := create("a")
		reminded.RemindBefore = []order.Reminder{{Label: "5m", Before: 5 * time.Minute}}
		first := f.commit(reminded)[0].Order.ExpiresAt
		for _, command := range []order.Command{
			order.Extend{ID: "a", ExpiringBefore: first + 1, ExpiresAt: first + 1000}, order.ExtendBy{ID: "a", By: time.Minute},
			order.MoveDeadline{ID: "a", Terms: order.Terms{Expires: order.When{At: first - 1000}}}, order.Cancel{ID: "a"}, order.Reopen{ID: "a", Expires: order.When{At: first}},
		} {
			result := f.commit(command)[0]
			timers, err := f.Timers(f.Context(), "a")
			if err != nil || !result.Changed() || timers[0].At != result.Order.ExpiresAt.Add(-5*time.Minute) {
				f.Errorf("after %+v the timers are %+v, %v", command, timers, err)
			}
		}
	})
}

func TestAnOrderThatChangesInItsFirstBatchIsStoredWhole(t *testing.T) {
	conform(t, func(f fixture) {
		results := f.commit(create("a"), create("b"), order.Pay{ID: "a", PaymentID: "p"}, order.Cancel{ID: "b"})
		for _, result := range results[2:] {
			stored, err := f.Order(f.Context(), result.Order.ID)
			f.must(err)
			f.sameJSON(stored, result.Order)
		}
	})
}
