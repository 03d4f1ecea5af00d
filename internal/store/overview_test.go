package store_test

import (
	"math/big"
	"sync/atomic"
	"testing"
	"time"

	"lapse/internal/order"
	"lapse/internal/store"
	"lapse/internal/store/storetest"
)

func (f fixture) overviewTotals() (closing int64, atStake map[string]*big.Int, day store.ActivityHour, lateness store.Lateness) {
	f.Helper()
	overview, err := f.Overview(f.Context())
	f.must(err)
	atStake = map[string]*big.Int{}
	for _, minute := range overview.Closing {
		closing += minute.Orders
		for currency, amount := range minute.AtStake {
			if atStake[currency] == nil {
				atStake[currency] = new(big.Int)
			}
			atStake[currency].Add(atStake[currency], amount)
		}
	}
	for _, hour := range overview.Activity {
		day = store.ActivityHour{Created: day.Created + hour.Created, Paid: day.Paid + hour.Paid, Closed: day.Closed + hour.Closed}
	}
	return closing, atStake, day, overview.Lateness
}

func TestOverviewKeepsExactTotals(t *testing.T) {
	conform(t, func(f fixture) {
		const most = 1<<53 - 1
		f.commit(each(1100, func(id string) order.Command {
			return order.Create{ID: id, Amount: most, Currency: "EUR", Terms: order.Terms{Expires: order.When{After: 30 * time.Minute}}}
		})...)
		due := f.commit(order.Create{ID: "soon", Currency: "EUR", Terms: order.Terms{Expires: order.When{After: time.Millisecond}}},
			order.Create{ID: "yen", Amount: 5, Currency: "JPY", Terms: order.Terms{Expires: order.When{After: time.Minute}}})[0].Order.ClosesAt
		f.waitUntil(due)
		f.commit(order.Expire{ID: "soon"}, order.Pay{ID: "o000", PaymentID: "p"}, order.Cancel{ID: "o001"},
			order.MoveDeadline{ID: "o002", Terms: order.Terms{Expires: order.When{After: 2 * time.Hour}}}, order.Patch{ID: "yen", Amount: new(int64(7))})

		closing, atStake, day, lateness := f.overviewTotals()
		f.sameJSON(atStake, map[string]*big.Int{"EUR": new(big.Int).Mul(big.NewInt(most), big.NewInt(1097)), "JPY": big.NewInt(7)})
		if closing != 1098 || day != (store.ActivityHour{Created: 1102, Paid: 1, Closed: 2}) || lateness.Count() != 1 {
			f.Errorf("%d closing, %+v, lateness %v", closing, day, lateness)
		}
	})
}

func TestOverviewCoversADay(t *testing.T) {
	var now atomic.Int64
	now.Store(1_800_000_000_000)
	f := newFixture(t, storetest.OpenAt(t, func() time.Time { return time.UnixMilli(now.Load()) }))
	expire := func(id string) order.Command { return order.Expire{ID: id} }
	f.commit(each(101, func(id string) order.Command { return create(id) })...)
	now.Add(time.Hour.Milliseconds() + 3)
	f.commit(each(99, expire)...)
	now.Add(897)
	f.commit(each(100, expire)...)

	now.Add((23*time.Hour + 30*time.Minute).Milliseconds())
	closing, _, day, lateness := f.overviewTotals()
	p99, _ := lateness.Percentile(99)
	worst, _ := lateness.Percentile(100)
	if closing != 1 || day != (store.ActivityHour{Closed: 100}) || p99 != 3*time.Millisecond || worst != 1024*time.Millisecond {
		t.Errorf("%d closing, %+v, p99 %v, worst %v", closing, day, p99, worst)
	}
	now.Add(time.Hour.Milliseconds())
	if _, _, _, lateness := f.overviewTotals(); len(lateness) > 0 {
		t.Errorf("after a day, lateness is still %v", lateness)
	}
}
