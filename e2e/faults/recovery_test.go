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
	standingOrder       = "standing"
	oldestOverdueMetric = "lapse_oldest_overdue_seconds"

	// Pools keep a few more connections, each with its buffers and statements.
	goroutineSlack = 5
	heapSlack      = 4 << 20
)

// suffer injects one fault into running traffic, repairs it, and waits for Lapse to recover by itself.
func (r *rig) suffer(f fault) {
	r.traffic.start()
	sleep(r.t.Context(), longestTimeout)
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
	r.awaitStandingEntry()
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

// awaitRest sends Lapse nothing, and waits until all orders have ended and the shop has heard of it.
func (r *rig) awaitRest() {
	r.t.Helper()
	r.traffic.finish()
	defer func() {
		if r.t.Failed() {
			r.t.Logf("closures: %+v", harness.Call[harness.Page[harness.Order]](r.t.Context(), r.client(0), http.MethodGet, "/v1/admin/closures?limit=5", nil).Value)
		}
	}()
	r.await("every order to end, with no traffic", func() bool {
		return r.count("orders WHERE status = 'pending' AND id <> '%s'", standingOrder) == 0
	})
	r.await("every event to reach the shop, with no traffic", func() bool { return r.count("events") == r.shop.acceptedEvents() })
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
	// The collector's next goal is twice what it found live.
	return footprint{goroutines, in.API.Metric("go_memstats_next_gc_bytes") / 2}
}

// warmUp runs traffic with no fault, and returns the largest instance's footprint afterwards.
func (r *rig) warmUp(duration time.Duration) (baseline footprint) {
	r.traffic.start()
	sleep(r.t.Context(), duration)
	r.awaitRest()
	r.shop.hangUp()
	for _, in := range r.instances {
		baseline = baseline.max(r.footprint(in))
	}
	return baseline
}

func (f footprint) max(other footprint) footprint {
	return footprint{max(f.goroutines, other.goroutines), max(f.heap, other.heap)}
}

// awaitBaseline waits until the faults have left nothing behind, and returns the largest footprint.
func (r *rig) awaitBaseline(baseline footprint) (largest footprint) {
	r.client(0).AwaitNoBacklog()
	var entries map[string]entry
	var now footprint
	defer func() {
		if r.t.Failed() {
			r.t.Logf("Redis holds %.1000s; the footprint is %+v, from %+v", fmt.Sprint(entries), now, baseline)
		}
	}()
	r.await("Redis to hold nothing but the standing order", func() bool {
		entries = r.entries()
		return len(entries) == 1 && entries[standingOrder].key != ""
	})
	r.shop.hangUp()
	for _, in := range r.instances {
		r.await("goroutines and memory to return to their baseline", func() bool {
			now = r.footprint(in)
			return now.goroutines <= baseline.goroutines+goroutineSlack && now.heap <= baseline.heap+heapSlack
		})
		largest = largest.max(now)
	}
	return largest
}

// finalHistory ends the standing order, and adds all that Lapse has on record.
func (r *rig) finalHistory() (final history.History) {
	r.insist(history.Request{Action: history.Cancel, OrderID: standingOrder}, 0)
	r.awaitRest()
	r.await("Redis to be empty", func() bool { return len(r.entries()) == 0 })
	client := r.client(0)
	r.await("the end of the feed", func() bool { return r.traffic.follow(r.t.Context(), client, "1ms") })
	r.record(func(h *history.History) { final = *h })
	final.Orders, final.Events, final.Payments = client.Orders(), client.Events(), client.Payments()
	return final
}
