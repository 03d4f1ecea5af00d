package store_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"lapse/internal/notify"
	"lapse/internal/order"
	"lapse/internal/store"
	"lapse/internal/store/storetest"
	"lapse/internal/testenv"
)

// onServers runs a test on each database that instances can share.
func onServers(t *testing.T, test func(t *testing.T, database testenv.Database)) {
	t.Parallel()
	for _, kind := range testenv.DatabaseKinds() {
		if kind != testenv.SQLite {
			t.Run(string(kind), func(t *testing.T) {
				t.Parallel()
				test(t, testenv.NewDatabase(t, kind))
			})
		}
	}
}

func instanceOn(t *testing.T, database testenv.Database) fixture {
	return newFixture(t, storetest.OpenWith(t, store.Options{URL: database.URL}))
}

// stall runs a command up to the point of writing, holding its order's lock
// until release is called. That returns how the transaction ended.
func (f fixture) stall(id string, command order.Command) (release func() error) {
	locked, gate, done := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	go func() {
		done <- f.Update(f.Context(), order.Batch{Orders: []order.Wanted{{ID: id}}}, func(s order.Snapshot) order.Changes {
			close(locked)
			<-gate
			d := order.Decide(*s.States[id], command, order.Env{Now: s.Now, Paused: s.Paused})
			return order.Changes{Transitions: []order.Transition{{Before: s.States[id], After: &d.State}}, Events: []*order.Event{&d.Events[0]}}
		})
	}()
	<-locked
	return func() error { close(gate); return <-done }
}

func TestInstancesThatStartTogetherShareOneSchemaAndName(t *testing.T) {
	onServers(t, func(t *testing.T, database testenv.Database) {
		names := make([]string, 5)
		var starting sync.WaitGroup
		for i := range names {
			starting.Go(func() {
				s, err := store.Open(t.Context(), store.Options{URL: database.URL})
				if err == nil {
					names[i], err = s.Deployment()+string(s.Secret("x")), s.Close()
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		starting.Wait()
		if strings.Join(names, "") != strings.Repeat(names[0], len(names)) {
			t.Errorf("the instances are %q", names)
		}
	})
}

func TestTheClockIgnoresTheSessionsZone(t *testing.T) {
	onServers(t, func(t *testing.T, database testenv.Database) {
		f := instanceOn(t, database)
		before := order.TimeOf(time.Now())
		created := f.commit(create("a"))[0].Order.CreatedAt
		if after := order.TimeOf(time.Now()); created < before || created > after || f.Now() < created {
			t.Errorf("created at %s, between %s and %s; now it is %s", created, before, after, f.Now())
		}
	})
}

func TestTheFeedSkipsNothingWhenAnEarlierTransactionCommitsLate(t *testing.T) {
	onServers(t, func(t *testing.T, database testenv.Database) {
		slow, quick := instanceOn(t, database), instanceOn(t, database)
		quick.commit(create("slow"), create("quick"))
		release := slow.stall("slow", order.Cancel{})
		quick.commit(order.Cancel{ID: "quick"})
		first, err := quick.Feed(t.Context(), order.FeedQuery{Limit: 9})
		quick.must(errors.Join(err, release()))
		second, err := quick.Feed(t.Context(), order.FeedQuery{After: &first.Next, Limit: 9})
		if err != nil || len(first.Events) != 3 || len(second.Events) != 1 || second.Events[0].Order.ID != "slow" {
			t.Errorf("read %d events, then %+v, %v", len(first.Events), second, err)
		}
	})
}

func TestAPauseStopsACloseThatIsAlreadyDecided(t *testing.T) {
	onServers(t, func(t *testing.T, database testenv.Database) {
		closer, admin := instanceOn(t, database), instanceOn(t, database)
		closer.waitUntil(closer.commit(order.Create{ID: "a", Terms: order.Terms{Expires: order.When{After: time.Millisecond}}})[0].Order.ClosesAt + 50)
		release := closer.stall("a", order.Expire{})
		admin.must(admin.SetPaused(t.Context(), true, "ops"))
		if err := release(); !errors.Is(err, order.ErrContention) {
			t.Errorf("the close gave %v", err)
		}
		if o, err := admin.Order(t.Context(), "a"); err != nil || o.Status != order.Pending {
			t.Errorf("the order is %s, %v", o.Status, err)
		}
	})
}

func TestAFrozenInstanceLosesItsLocks(t *testing.T) {
	onServers(t, func(t *testing.T, database testenv.Database) {
		frozen, live := instanceOn(t, database), instanceOn(t, database)
		live.commit(create("a"))
		thaw := frozen.stall("a", order.Cancel{})
		testenv.Eventually(t, "the payment goes through", func() bool {
			_, err := live.orders.Do(t.Context(), order.Pay{ID: "a", PaymentID: "p"})
			return err == nil
		})
		if err := thaw(); !errors.Is(err, order.ErrUnavailable) {
			t.Errorf("the thawed cancel gave %v", err)
		}
		if o, err := frozen.Order(t.Context(), "a"); err != nil || o.Status != order.Paid {
			t.Errorf("the order is %s, %v", o.Status, err)
		}
	})
}

func TestALockedOrderHoldsUpNoOther(t *testing.T) {
	onServers(t, func(t *testing.T, database testenv.Database) {
		f := instanceOn(t, database)
		f.createOrders(3)
		outsider, err := database.SQL.Begin()
		f.must(err)
		f.must(outsider.QueryRow("SELECT amount FROM orders WHERE id = 'o000' FOR UPDATE").Scan(new(int64)))

		cancels := []order.Command{order.Cancel{ID: "o000"}, order.Cancel{ID: "o001"}, order.Cancel{ID: "none"}}
		results := slices.Collect(f.orders.DoLeased(t.Context(), order.TopicClose, cancels))[0]
		if !errors.Is(results[0].Err, order.ErrLocked) || !results[1].Changed() || results[2].Refusal == nil {
			t.Errorf("got %v, %v and %v", results[0].Err, results[1].Err, results[2].Err)
		}
		paid := make(chan error)
		go func() {
			_, err := f.orders.Do(t.Context(), order.Pay{ID: "o000", PaymentID: "p"})
			paid <- err
		}()
		for i := range 5 {
			_, err := f.orders.Do(t.Context(), create(fmt.Sprint("new", i)))
			f.must(err)
		}
		f.must(errors.Join(outsider.Rollback(), <-paid))
	})
}

func TestInstancesRacingForTheSameOrdersHaveOneWinnerEach(t *testing.T) {
	onServers(t, func(t *testing.T, database testenv.Database) {
		const orders, batch = 300, 20
		var racing sync.WaitGroup
		var f fixture
		for instance := range 3 {
			f = instanceOn(t, database)
			service := f.orders
			racing.Go(func() {
				for first := 0; first < orders; first += batch {
					var commands []order.Command
					for i := range batch {
						id := fmt.Sprint(first + (i*7+instance*5)%batch)
						commands = append(commands, create(id), []order.Command{order.Cancel{ID: id}, order.Pay{ID: id, PaymentID: "p"}}[(i+instance)%2])
					}
					for _, result := range service.DoAll(t.Context(), commands) {
						if result.Err != nil {
							t.Error(result.Err)
						}
					}
				}
			})
		}
		racing.Wait()
		feed, err := f.Feed(t.Context(), order.FeedQuery{Types: []order.EventType{order.OrderPaid, order.OrderClosed}, Limit: 1000})
		f.must(err)
		won := map[string]bool{}
		for _, event := range feed.Events {
			won[event.Order.ID] = true
		}
		if counts, err := f.Counts(t.Context()); err != nil || len(won) != orders || len(feed.Events) != orders || counts.Pending != 0 {
			t.Errorf("%d wins on %d orders; %+v, %v", len(feed.Events), len(won), counts, err)
		}
	})
}

func TestACopyFromSQLiteIsWholeOrNothing(t *testing.T) {
	onServers(t, func(t *testing.T, database testenv.Database) {
		source := newFixture(t, storetest.Open(t)).notifying(order.OrderClosed)
		source.createOrders(1200)
		rich := create("订单 🍵")
		rich.CustomerID, rich.RemindBefore = "Ünï", []order.Reminder{{Label: "5m", Before: 5 * time.Minute}}
		rich.Content = order.Content{Items: order.Items{{SKU: "?", Name: "\x00'\\", Quantity: 1}}, Metadata: `{"n":1.10}`}
		source.commit(rich, order.Cancel{ID: "o001"}, order.Pay{ID: "o001", PaymentID: "late"})
		source.round(assigning(1), "o001")
		source.must(source.SetPaused(t.Context(), true, "ops"))
		copyInto := func(progress func(store.CopyProgress)) error {
			return instanceOn(t, database).CopyFrom(t.Context(), source.Store, progress)
		}

		// A source that grows meanwhile stands in for rows that went astray.
		grown := false
		err := copyInto(func(p store.CopyProgress) {
			if p.Table == "payments" && !grown {
				grown = true
				source.commit(order.Pay{ID: "o002", PaymentID: "p"})
			}
		})
		if err == nil || !strings.Contains(err.Error(), "2 of its 1 rows") {
			t.Fatalf("a wrong count gave %v", err)
		}
		source.must(copyInto(func(store.CopyProgress) {}))
		if err := copyInto(func(store.CopyProgress) {}); err == nil || !strings.Contains(err.Error(), "empty") {
			t.Errorf("a second copy gave %v", err)
		}

		contents := func(f fixture) []any {
			ctx, all := t.Context(), order.Paging{Limit: 2000}
			must := func(value any, err error) any { f.must(err); return value }
			return []any{
				must(f.Feed(ctx, order.FeedQuery{Limit: 2000})), must(f.Orders(ctx, order.OrderQuery{Paging: all})),
				must(f.Payments(ctx, order.PaymentQuery{Paging: all})), must(f.Outbox.Deliveries(ctx, notify.DeliveryQuery{Paging: all})),
				must(f.Timers(ctx, rich.ID)), must(f.Counts(ctx)), f.Secret("checkout"), f.commit(rich)[0].Refusal,
			}
		}
		source.sameJSON(contents(instanceOn(t, database)), contents(source))
	})
}
