package store_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"lapse/internal/order"
	"lapse/internal/store"
	"lapse/internal/store/storetest"
	"lapse/internal/testenv"
)

// acrossNetwork runs a test with a relay before each database server.
func acrossNetwork(t *testing.T, test func(f fixture, relay *testenv.Relay)) {
	onServers(t, func(t *testing.T, database testenv.Database) {
		relay := testenv.StartRelay(t, database.URL, 0)
		test(newFixture(t, storetest.OpenWith(t, store.Options{URL: relay.URL})), relay)
	})
}

// roundTrips is the least of a few tries, because a new connection or a statement's first use costs more.
// The relay also counts the query that looks for a failover each second, which may fall into several tries in a row.
func (f fixture) roundTrips(relay *testenv.Relay, commands func(try string) []order.Command) int64 {
	least := int64(math.MaxInt64)
	for _, try := range []string{"a", "b", "c", "d", "e", "f", "g"} {
		batch := commands(try)
		before := relay.RoundTrips()
		if results := f.commit(batch...); !results[0].Changed() {
			f.Fatalf("%+v changed nothing", batch[0])
		}
		least = min(least, relay.RoundTrips()-before)
	}
	return least
}

func TestRoundTripsAreFewAndDoNotGrowWithTheRows(t *testing.T) {
	acrossNetwork(t, func(f fixture, relay *testenv.Relay) {
		for _, size := range []int{1, 300} {
			eachOf := func(command func(id string, i int) order.Command) func(string) []order.Command {
				return func(try string) (commands []order.Command) {
					for i := range size {
						commands = append(commands, command(fmt.Sprint(try, size, "-", i), i))
					}
					return commands
				}
			}
			for _, step := range []struct {
				name    string
				most    int64
				command func(id string, i int) order.Command
			}{
				{"create", 4, func(id string, _ int) order.Command {
					c := create(id)
					c.Metadata, c.RemindBefore = `{"a":1}`, []order.Reminder{{Label: "5m", Before: 5 * time.Minute}}
					return c
				}},
				{"a new deadline for each", 6, func(id string, i int) order.Command {
					return order.ExtendBy{ID: id, By: time.Duration(1+i) * time.Second}
				}},
				{"a first payment", 6, func(id string, _ int) order.Command { return order.Pay{ID: id, PaymentID: "wrong", Currency: "USD"} }},
				{"a second, with its own time", 7, func(id string, i int) order.Command {
					return order.Pay{ID: id, PaymentID: "p", PaidAt: order.Time(1 + i)}
				}},
				{"resolve", 7, func(id string, _ int) order.Command {
					return order.Resolve{ID: id, PaymentID: "wrong", Resolution: order.ResolutionRefunded}
				}},
			} {
				if got := f.roundTrips(relay, eachOf(step.command)); got > step.most || got == 0 {
					f.Errorf("%s, %d orders: %d round trips, want %d at most", step.name, size, got, step.most)
				}
			}
		}
		for i := range 300 {
			if o, err := f.Order(f.Context(), fmt.Sprint("c300-", i)); err != nil || o.PaidAt != order.Time(1+i) || o.Version != 3 {
				f.Fatalf("stored %+v, %v", o, err)
			}
		}
	})
}

func TestErasingALargeCustomerTakesFewRoundTrips(t *testing.T) {
	acrossNetwork(t, func(f fixture, relay *testenv.Relay) {
		const orders = 600
		f.commit(each(orders, func(id string) order.Command { return order.Create{ID: id, CustomerID: "u"} })...)
		for _, name := range []string{"a", "b", "c"} {
			f.commit(each(orders, func(id string) order.Command { return order.SetTimer{ID: id, Name: name, Payload: `"private"`} })...)
		}
		before := relay.RoundTrips()
		erased, err := f.orders.EraseCustomer(f.Context(), "u", order.ByAdmin)
		if trips := relay.RoundTrips() - before; err != nil || erased != orders || trips > 100 {
			f.Errorf("erased %d in %d round trips: %v", erased, trips, err)
		}
		fired, err := f.Feed(f.Context(), order.FeedQuery{Types: []order.EventType{order.OrderTimer}, Limit: 9999})
		if err != nil || len(fired.Events) != 3*orders || slices.ContainsFunc(fired.Events, func(e order.Event) bool { return e.Timer.Payload != "" }) {
			f.Errorf("of %d timer events, some keep their payload: %v", len(fired.Events), err)
		}
	})
}

func TestAWriteSurvivesAPoolOfDeadConnections(t *testing.T) {
	acrossNetwork(t, func(f fixture, relay *testenv.Relay) {
		f.commit(create("before"))
		relay.SetCut(true)
		relay.SetCut(false)
		f.commit(create("after"))
	})
}

func TestAStatementThatFailsInThePipelineUndoesTheOthers(t *testing.T) {
	onServers(t, func(t *testing.T, database testenv.Database) {
		f := instanceOn(t, database)
		_, err := database.SQL.Exec("ALTER TABLE events ADD CONSTRAINT refuses CHECK (amount <> 13)")
		f.must(err)
		results := f.orders.DoAll(t.Context(), []order.Command{create("a"), order.Create{ID: "bad", Amount: 13}, create("b")})
		counts, err := f.Counts(t.Context())
		head, _ := f.FeedHead(t.Context())
		if _, missing := f.Order(t.Context(), "bad"); err != nil || missing == nil || results[1].Err == nil || counts.Pending != 2 || head != 2 {
			t.Errorf("the bad order gave %v; the counts are %+v, %v, and the head %d", results[1].Err, counts, err, head)
		}
	})
}
