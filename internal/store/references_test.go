package store_test

import (
	"testing"
	"time"

	"lapse/internal/engine"
	"lapse/internal/order"
)

func TestAReferenceIsFoundAtEveryProvider(t *testing.T) {
	conform(t, func(f fixture) {
		add := func(id string, provider order.Provider, reference string) order.Command {
			return order.AddTrade{ID: id, NewTrade: order.NewTrade{TradeKey: order.TradeKey{Provider: provider, Reference: reference}}}
		}
		f.orders = engine.New(engine.Config{
			Store: f.Store, Committed: func([]order.Entry, []*order.Event) {},
			Settings: order.Settings{DefaultTimeout: time.Hour, Providers: map[order.Provider]order.ProviderRules{"one": {}, "two": {}}},
		})
		f.Cleanup(f.orders.Stop)
		f.commit(order.Create{ID: "a"}, order.Create{ID: "b"}, add("a", "one", "shared"), add("a", "two", "other"), add("b", "two", "shared"))
		stray := order.Charge{ChargeKey: order.ChargeKey{Provider: "one", PaymentID: "paid"}, Reference: "stray", OrderID: "b"}
		f.commit(order.KeepUnmatched{Report: order.TradeReport{Charge: stray}})

		for reference, want := range map[string][2]int{"shared": {2, 0}, "SHARED": {}, "other": {1, 0}, "stray": {0, 1}, "paid": {0, 1}} {
			trades, err := f.TradesByReference(f.Context(), reference)
			f.must(err)
			charges, err := f.UnmatchedByReference(f.Context(), reference, 9)
			f.must(err)
			if got := [2]int{len(trades), len(charges)}; got != want {
				f.Errorf("%s finds %v trades and unmatched payments, want %v", reference, got, want)
			}
		}
		providers, err := f.ProvidersInPlay(f.Context(), []string{"b", "none"})
		f.must(err)
		f.sameJSON(providers, map[string][]order.Provider{"b": {"one", "two"}})
	})
}

func TestAPauseKeepsWhoBeganIt(t *testing.T) {
	conform(t, func(f fixture) {
		for _, step := range []struct {
			paused   bool
			by, want order.ActorName
		}{{true, "小李", "小李"}, {true, "second", "小李"}, {false, "third", ""}, {true, "", ""}} {
			f.must(f.SetPaused(f.Context(), step.paused, step.by))
			totals, err := f.Totals(f.Context())
			if f.must(err); totals.PausedBy != step.want || (totals.PausedAt != 0) != step.paused {
				f.Errorf("after %+v: %+v", step, totals)
			}
		}
	})
}
