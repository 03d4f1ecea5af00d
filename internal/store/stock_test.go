package store_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"lapse/internal/order"
	"lapse/internal/testenv"
)

func (f fixture) track(sku string, total, perCustomer int64) {
	f.Helper()
	_, err := f.SetStock(f.Context(), []order.StockChange{{SKU: sku, Total: total, PerCustomer: &perCustomer}})
	f.must(err)
}

func (f fixture) stockIs(sku string, want order.StockCounts) {
	f.Helper()
	item, err := f.Stock(f.Context(), sku)
	if f.must(err); item.StockCounts != want {
		f.Errorf("%s has %+v, want %+v", sku, item.StockCounts, want)
	}
}

func buy(id string, customer order.CustomerID, sku string, quantity int64) order.Create {
	c := create(id)
	c.CustomerID, c.Items = customer, order.Items{{SKU: sku, Quantity: quantity}}
	return c
}

func TestSKUsAreExactAndListedInOrder(t *testing.T) {
	conform(t, func(f fixture) {
		skus := []string{"007", "7", "Ab", "a b", "ab", "áb", "茶/1", "🍵"}
		for i, sku := range skus {
			f.track(sku, 10, 0)
			f.commit(buy(fmt.Sprint(i), "", sku, int64(i+1)))
		}
		for i, sku := range skus {
			f.stockIs(sku, order.StockCounts{Reserved: int64(i + 1)})
		}
		f.sameJSON(allPages(f, func(p order.Paging) (order.Page[order.Stock], error) { return f.AllStock(f.Context(), p) }, func(s order.Stock) string { return s.SKU }), skus)
	})
}

func TestStockOutlivesErasureAndRetention(t *testing.T) {
	conform(t, func(f fixture) {
		f.track("tea", 10, 5)
		soon := buy("late", "cy", "tea", 3)
		soon.Expires.After = time.Millisecond
		created := f.commit(buy("paid", "ann", "tea", 1), buy("erased", "bob", "tea", 2), soon, create("other"))
		f.waitUntil(created[2].Order.ClosesAt)
		overdue, err := f.AllStock(f.Context(), order.Paging{Limit: 1})
		f.must(err)
		units, err := f.LateUnits(f.Context(), overdue.Data, order.ClosureOverdue)
		f.must(err)
		f.sameJSON(units, map[order.StockID]int{overdue.Data[0].ID: 3})

		f.commit(order.Erase{ID: "erased"}, order.Pay{ID: "paid", PaymentID: "p"})
		f.commit(order.Expire{ID: "late"})
		for want, query := range map[string]order.OrderQuery{"[paid late erased]": {}, "[erased]": {Status: order.Pending}, "[late]": {Status: order.Closed}, "[paid]": {CustomerID: "ann"}} {
			query.SKU = "tea"
			f.sameJSON(fmt.Sprint(allPages(f, func(p order.Paging) (order.Page[order.Order], error) {
				query.Paging = p
				return f.Orders(f.Context(), query)
			}, idOf)), want)
		}
		f.commit(order.Cancel{ID: "erased"})
		f.stockIs("tea", order.StockCounts{Sold: 1, TimedOut: 3})
		f.commit(order.Reopen{ID: "erased", Expires: order.When{After: time.Hour}})
		if pruned, err := f.Prune(f.Context(), f.Now().Add(time.Minute)); pruned != 2 || err != nil {
			f.Fatalf("pruned %d: %v", pruned, err)
		}
		f.commit(buy("paid", "ann", "tea", 4)) // Its id is free again, and has no old lines.
		f.stockIs("tea", order.StockCounts{Reserved: 6, Sold: 1, TimedOut: 3})
	})
}

func TestTrackingAnItemAgainStartsAfresh(t *testing.T) {
	conform(t, func(f fixture) {
		f.track("tea", 2, 1)
		f.commit(buy("A", "ann", "tea", 1), buy("B", "bob", "tea", 1), order.Pay{ID: "A", PaymentID: "p"})
		if refusal, _ := errors.AsType[*order.Refusal](f.DeleteStock(f.Context(), "tea")); refusal == nil || refusal.Code != order.CodeStockReserved {
			f.Fatalf("got %v", refusal)
		}
		f.commit(order.Cancel{ID: "B"})
		f.must(f.DeleteStock(f.Context(), "tea"))
		f.commit(order.Reopen{ID: "B", Expires: order.When{After: time.Hour}})
		f.track("tea", 1, 1)
		f.commit(buy("C", "ann", "tea", 1), order.Cancel{ID: "B"})
		f.stockIs("tea", order.StockCounts{Reserved: 1})
	})
}

func TestALatePaymentFindsItsStockInTheBatchThatClosesTheOrder(t *testing.T) {
	conform(t, func(f fixture) {
		f.orders.Settings.Providers = map[order.Provider]order.ProviderRules{"pay": {AutoAccept: true}}
		f.track("tea", 1, 1)
		key, c := order.TradeKey{Provider: "pay", Reference: "t"}, buy("A", "ann", "tea", 1)
		c.Expires.After, c.Trades = time.Millisecond, []order.NewTrade{{TradeKey: key}}
		f.waitUntil(f.commit(c)[0].Order.ClosesAt)
		charge := order.Charge{ChargeKey: order.ChargeKey{Provider: "pay", PaymentID: "p"}, Reference: "t", Amount: 100, Currency: "EUR"}
		results := f.commit(order.ReportTrade{ID: "A", Trade: key, AskedAt: f.Now(), Report: order.TradeReport{State: order.StateClosed}},
			order.TakeNotice{ID: "A", Trade: key, Report: order.TradeReport{State: order.StatePaid, Charge: charge}})
		f.sameJSON([]order.Status{results[0].Order.Status, results[1].Order.Status}, []order.Status{order.Closed, order.Paid})
		f.stockIs("tea", order.StockCounts{Sold: 1})
	})
}

// decideThenWait decides a command on what is stored now, and writes only after between has run.
func (f fixture) decideThenWait(command order.Command, limits order.Limits, between func(), later ...order.Command) error {
	commands := append([]order.Command{command}, later...)
	return f.Update(f.Context(), order.Batch{Orders: order.WantedBy(commands), Limits: limits}, func(s order.Snapshot) order.Changes {
		results, changes := order.DecideAll(s, order.Settings{DefaultTimeout: time.Hour, Limits: limits}, commands, nil)
		if !results[0].Changed() {
			f.Errorf("%+v was refused: %v", command, results[0].Refusal)
		}
		between()
		return changes
	})
}

func TestAnInstanceThatDecidedOnOldStockLosesItsRace(t *testing.T) {
	onServers(t, func(t *testing.T, database testenv.Database) {
		slow, fast := instanceOn(t, database), instanceOn(t, database)
		for _, race := range []struct {
			name               string
			total, perCustomer int64
			limits             order.Limits
			rival              order.CustomerID
			loses              bool
		}{
			{"the last unit", 1, 0, order.Limits{}, "other", true},
			{"the customer's last unit", 9, 1, order.Limits{}, "", true},
			{"the customer's last order", 9, 0, order.Limits{PendingPerCustomer: 1}, "", true},
			{"enough for both", 2, 1, order.Limits{PendingPerCustomer: 1}, "another", false},
		} {
			fast.track(race.name, race.total, race.perCustomer)
			err := slow.decideThenWait(buy("slow "+race.name, order.CustomerID(race.name), race.name, 1), race.limits, func() {
				fast.commit(buy("fast "+race.name, order.CustomerID(race.name)+race.rival, race.name, 1))
			})
			if errors.Is(err, order.ErrContention) != race.loses || (err == nil) == race.loses {
				t.Errorf("%s: got %v", race.name, err)
			}
			fast.stockIs(race.name, order.StockCounts{Reserved: map[bool]int64{true: 1, false: 2}[race.loses]})
		}

		// The batch frees as much as it takes, but its first event would still be one too many.
		fast.track("swapped", 2, 0)
		fast.commit(buy("leaving", "", "swapped", 1))
		takeTheLast := func() { fast.commit(buy("rival", "", "swapped", 1)) }
		if err := slow.decideThenWait(buy("coming", "", "swapped", 1), order.Limits{}, takeTheLast, order.Cancel{ID: "leaving"}); !errors.Is(err, order.ErrContention) {
			t.Errorf("a create that only a later cancel makes room for: %v", err)
		}

		fast.track("lowered", 5, 0)
		fast.commit(buy("A", "", "lowered", 2), buy("B", "", "lowered", 2))
		if err := slow.decideThenWait(buy("C", "", "lowered", 1), order.Limits{}, func() { fast.track("lowered", 0, 0) }); !errors.Is(err, order.ErrContention) {
			t.Errorf("a create under a total that was just lowered: %v", err)
		}
		slow.commit(order.Pay{ID: "A", PaymentID: "p"})
		slow.commit(order.Cancel{ID: "B"})
		fast.stockIs("lowered", order.StockCounts{Sold: 2})
	})
}

func TestStockCostsOneRoundTripWhateverTheRows(t *testing.T) {
	acrossNetwork(t, func(f fixture, relay *testenv.Relay) {
		f.track("tea", 1_000_000, 0)
		for _, step := range []struct {
			most    int64
			command func(id string) order.Command
		}{{5, func(id string) order.Command { return buy(id, "ann", "tea", 1) }}, {6, func(id string) order.Command { return order.Pay{ID: id, PaymentID: "p"} }}} {
			if got := f.roundTrips(relay, func(try string) []order.Command {
				return each(300, func(id string) order.Command { return step.command(try + id) })
			}); got > step.most {
				f.Errorf("%T: %d round trips, want %d at most", step.command(""), got, step.most)
			}
		}
	})
}
