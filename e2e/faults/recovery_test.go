package faults

import (
	"fmt"
	"math"
	"net/http"
	"time"

	"lapse/e2e/faults/history"
	"lapse/e2e/harness"
)

const (
	// standingOrder stays pending throughout. At rest, its entry is all that Redis holds.
	standingOrder = "standing"
	// plenty is an item that never runs out.
	plenty              = "plenty"
	oldestOverdueMetric = "lapse_oldest_overdue_seconds"

	// Pools keep a few more connections, each with its buffers and statements.
	goroutineSlack = 5
	heapSlack      = 4 << 20
)

// createStandingOrder gives it a reminder that never goes stale, and so has to arrive.
func (r *rig) createStandingOrder() {
	const timeout = 365 * 24 * time.Hour
	r.insist(history.Request{Action: history.Create, OrderID: standingOrder, Terms: history.Terms{RemindBefore: timeout - 2*time.Second}}, timeout)
}

// restock puts a new scarce item on sale, while no traffic runs. The last release has no stock.
func (r *rig) restock() {
	if !r.traffic.onlyReleasedFeatures.Load() {
		r.traffic.scarce = fmt.Sprint("scarce-", r.traffic.orders.Load())
		r.client(0).SetStock(r.traffic.scarce, 1+*orderRate*r.weight()/5).Must(r.t)
		r.client(0).SetStock(plenty, 1_000_000_000).Must(r.t)
	}
}

// suffer injects one fault into running traffic, repairs it, and waits for Lapse to recover by itself.
func (r *rig) suffer(f fault) {
	r.restock()
	r.traffic.start()
	sleep(r.t.Context(), *leadIn)
	d := history.Disturbance{Fault: f.name, Harm: f.harm, Began: r.now()}
	r.t.Logf("%s: injecting", f.name)
	repair := f.inject(r)
	r.traffic.stop()
	if repair != nil {
		repair()
	}
	d.Repaired = r.now()
	r.awaitRest()
	d.Recovered = r.now()
	r.record(func(h *history.History) { h.Disturbances = append(h.Disturbances, d) })
	r.t.Logf("%s: lasted %.1f s, recovered in %.1f s", f.name, d.Repaired.Sub(d.Began).Seconds(), d.Recovered.Sub(d.Repaired).Seconds())

	for _, in := range r.instances {
		in.revive()
	}
	r.stock.Check(r.client(0))
	if r.queue != embedded {
		r.awaitStandingEntry()
	}
	r.awaitQueue(true)
	// The sweep could hide a queue that never came back.
	closedByQueue := func() (count int) {
		for _, in := range r.instances {
			count += in.API.Status().ClosedBy.Queue
		}
		return count
	}
	before := closedByQueue()
	r.await("the queue to close an order again", func() bool {
		r.expectClosing()
		return closedByQueue() > before
	})
}

// awaitRest waits until all orders, timers and refunds have ended, and the shop has heard of it. It
// sends Lapse nothing but a cancel for each order that waits for a person, and the notices of refunds made by hand.
func (r *rig) awaitRest() {
	r.t.Helper()
	r.traffic.finish()
	defer func() {
		if r.t.Failed() {
			r.t.Logf("closures: %+v", harness.Call[harness.Page[harness.Order]](r.t.Context(), r.client(0), http.MethodGet, "/v1/admin/closures?limit=5", nil).Value)
		}
	}()
	const counting = "orders WHERE status = 'pending' AND confirmed_at IS NULL AND id <> '" + standingOrder + "'"
	r.await("the end of all "+counting, func() bool {
		var held string
		if r.count(counting+" AND NOT in_doubt") == 0 && r.database.SQL.QueryRow("SELECT id FROM "+counting+" AND in_doubt").Scan(&held) == nil {
			r.call(r.client(0), history.Request{Action: history.Cancel, OrderID: held})
		}
		return r.count(counting) == 0
	})
	awaitEnd := func(table string) {
		r.await("the end of all "+table, func() bool { return r.count("%s WHERE due_at IS NOT NULL", table) == 0 })
	}
	awaitEnd("timers")
	awaitEnd("trades")
	r.providers.repeatRefundNotices()
	awaitEnd("trades")
	for _, rc := range r.shop.receivers {
		r.shop.awaitEvents(rc)
	}
}

func (r *rig) awaitStandingEntry() (found entry) {
	r.t.Helper()
	r.await("Redis to hold the standing order", func() bool {
		found = r.entries()[standingOrder]
		return found.key != ""
	})
	return found
}

// footprint is what one instance uses at rest.
type footprint struct{ goroutines, heap float64 }

// footprint reads metrics until that has caused a garbage collection, so that the heap's figure is a fresh one.
func (r *rig) footprint(in *instance) footprint {
	in.API.CloseIdleConnections()
	const collections = "go_gc_duration_seconds_count"
	before, goroutines := in.API.Metric(collections), math.Inf(1)
	r.await("a garbage collection", func() bool {
		// Work under way adds goroutines for a moment, so the least reading counts.
		goroutines = min(goroutines, in.API.Metric("go_goroutines"))
		return in.API.Metric(collections) > before
	})
	// The collector's next goal is what it found live, and GOGC percent more.
	return footprint{goroutines, in.API.Metric("go_memstats_next_gc_bytes") / (1 + in.API.Metric("go_gc_gogc_percent")/100)}
}

// hangUp closes the instances' idle connections to the shop and the providers, as each has goroutines.
// It also drops those servers' records of calls, which the history does not need.
func (r *rig) hangUp() {
	for _, d := range r.shop.doors() {
		d.endpoint.Reset()
	}
	for _, p := range r.providers.each() {
		p.HangUp()
		p.Reset()
	}
}

// warmUp runs traffic with no fault, and returns the largest instance's footprint afterwards.
func (r *rig) warmUp(duration time.Duration) (baseline footprint) {
	r.traffic.start()
	sleep(r.t.Context(), duration)
	r.awaitRest()
	r.hangUp()
	for _, in := range r.instances {
		baseline = baseline.max(r.footprint(in))
	}
	return baseline
}

func (f footprint) max(other footprint) footprint {
	return footprint{max(f.goroutines, other.goroutines), max(f.heap, other.heap)}
}

// awaitBaseline waits until the faults have left nothing behind, and returns the most that an instance has grown.
func (r *rig) awaitBaseline(baseline footprint) (growth footprint) {
	r.client(0).AwaitNoBacklog()
	var entries map[string]entry
	var now footprint
	defer func() {
		if r.t.Failed() {
			r.t.Logf("Redis holds %.1000s; the footprint is %+v, from %+v", fmt.Sprint(entries), now, baseline)
		}
	}()
	r.await("the queue to hold nothing but the standing order", func() bool {
		if r.queue == embedded {
			return r.client(0).Status().Queue.Size == 1
		}
		entries = r.entries()
		return len(entries) == 1 && entries[standingOrder].key != ""
	})
	r.hangUp()
	for _, in := range r.instances {
		r.await("goroutines and memory to return to their baseline", func() bool {
			now = r.footprint(in)
			return now.goroutines <= baseline.goroutines+goroutineSlack && now.heap <= baseline.heap+heapSlack
		})
		growth = growth.max(footprint{now.goroutines - baseline.goroutines, now.heap - baseline.heap})
	}
	return growth
}

// finalHistory cancels the orders that would never end, and adds all that Lapse and the providers have on record.
func (r *rig) finalHistory() (final history.History) {
	client := r.client(0)
	for _, o := range append(client.ConfirmedOrders(), harness.Order{ID: standingOrder}) {
		r.insist(history.Request{Action: history.Cancel, OrderID: o.ID}, 0)
	}
	r.awaitRest()
	r.await("Redis to be empty", func() bool { return len(r.entries()) == 0 })
	client.AwaitNoBacklog()
	r.await("the end of the feed", func() bool { return r.traffic.follow(r.t.Context(), client, "1ms") })
	r.record(func(h *history.History) {
		final = *h
		for _, rc := range r.shop.receivers {
			final.Endpoints = append(final.Endpoints, rc.Endpoint)
		}
	})
	r.stock.Check(client)
	final.Orders, final.Events, final.Payments, final.Trades = client.Orders(), client.Events(), client.Payments(), r.providers.trades()
	final.Ledger = client.Movements()
	return final
}
