package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

func bytesTitle(options) string { return "Large data: each on a server of its own" }

func largeData(ctx context.Context, r *rig, c contender) (figures []figure, err error) {
	for _, load := range []struct {
		name string
		run  func(context.Context, *rig, *lapse) ([]figure, error)
	}{
		{"orders of 241 KB, created and listed", listOf(1000, 241, (*lapse).createAll)},
		{"orders of 960 KB, imported and listed", listOf(250, 960, (*lapse).importEach)},
		{"timers of 8 KB", largeTimers},
		{"payments on one order", manyPayments},
	} {
		err := r.with(ctx, c, func(sys system) error {
			l := sys.(*lapse)
			own, err := load.run(ctx, r, l)
			figures = append(figures, own...)
			if megabytes, known := l.server.peakMB(); known {
				figures = append(figures, figure{metric{name: "Peak memory, " + load.name, unit: "MB"}, megabytes})
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", load.name, err)
		}
	}
	return figures, nil
}

func (l *lapse) importEach(ctx context.Context, orders []order) (int, error) {
	for some := range slices.Chunk(orders, 50) {
		if err := l.api.importOrders(ctx, some); err != nil {
			return 0, err
		}
	}
	return len(orders), nil
}

// listOf stores n large orders, and reads the feed and the list of orders with the largest limit.
func listOf(n, kilobytes int, store func(*lapse, context.Context, []order) (int, error)) func(context.Context, *rig, *lapse) ([]figure, error) {
	return func(ctx context.Context, r *rig, l *lapse) ([]figure, error) {
		orders := makeOrders(r.scaled(n), time.Now().Add(farOff), time.Millisecond)
		items := slices.Repeat([]item{{SKU: "sku", Name: strings.Repeat("n", kilobytes-55), Quantity: 1, UnitAmount: 1}}, 1000)
		for i := range orders {
			orders[i].Items = items
		}
		if _, err := store(l, ctx, orders); err != nil {
			return nil, err
		}
		for _, list := range []string{"/v1/events?limit=1000", "/v1/orders?limit=1000"} {
			if rows, err := getAll[struct{}](ctx, l.api, list); err != nil || len(rows) != len(orders) {
				return nil, errors.Join(err, fmt.Errorf("%s gave %d of %d", list, len(rows), len(orders)))
			}
		}
		return nil, nil
	}
}

// largeTimers times checkout while 50 timers on each of 200 orders fall due together.
func largeTimers(ctx context.Context, r *rig, l *lapse) ([]figure, error) {
	const timers = 50
	orders := makeOrders(r.scaled(200), time.Now().Add(farOff), time.Millisecond)
	if _, err := l.load(ctx, orders); err != nil {
		return nil, err
	}
	due := time.Now().Add(2*time.Second + r.scaledTime(40*time.Second))
	body := fmt.Sprintf(`{"at": %q, "payload": %q}`, due.Format(time.RFC3339Nano), strings.Repeat("p", 8000))
	err := mustCallMany(ctx, timers*len(orders), connections, func(ctx context.Context, i int) error {
		return l.api.send(ctx, http.MethodPut, fmt.Sprint("/v1/orders/", orders[i/timers].ID, "/timers/", i), body)
	})
	if err != nil || time.Now().After(due) {
		return nil, errors.Join(err, errLoadOverran)
	}
	shop := &buyers{api: l.api}
	var end time.Time
	err = shop.during(ctx, due.Add(-payDelay), r.buyers, len(orders), func(ctx context.Context) (err error) {
		end, err = await(ctx, "the last timer", 20*pollGap, func(ctx context.Context) (bool, error) {
			last, err := get[page[storedOrder]](ctx, l.api, "/v1/orders/"+orders[len(orders)-1].ID+"/timers?limit=1")
			return err == nil && last.Data[0].Status == "fired", err
		})
		return err
	})
	var slowest time.Duration
	for _, call := range slices.Concat(shop.creates, shop.pays) {
		slowest = max(slowest, call.took)
	}
	return []figure{
		{metric{name: "Timers: until the last has fired", unit: "ms"}, millis(end.Sub(due))},
		{metric{"Timers: slowest checkout call meanwhile", "ms", 0, timesAsLow}, millis(slowest)},
	}, err
}

// manyPayments reports 10,000 payments for one order, and then 500 at once.
func manyPayments(ctx context.Context, r *rig, l *lapse) ([]figure, error) {
	o, earlier, together := makeOrder(0, time.Now().Add(farOff)), r.scaled(10_000), r.scaled(500)
	payFrom := func(first int) func(context.Context, int) error {
		return func(ctx context.Context, i int) error {
			if err := l.api.pay(ctx, o.ID, first+i); !hasStatus(err, http.StatusConflict) {
				return err
			}
			return nil // flagged
		}
	}
	if err := errors.Join(l.api.create(ctx, o), mustCallMany(ctx, earlier, connections, payFrom(0))); err != nil {
		return nil, err
	}
	paid, err := callMany(ctx, together, together, payFrom(earlier))
	status, statusErr := l.status(ctx)
	if status.Flagged < earlier+paid.done-1 {
		err = errors.Join(err, fmt.Errorf("only %d payments are flagged", status.Flagged))
	}
	return []figure{{metric{"Payments: time for the last ones, all at once", "ms", 0, timesAsLow}, millis(paid.took)}}, errors.Join(err, statusErr)
}
