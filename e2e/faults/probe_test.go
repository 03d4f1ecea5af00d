package faults

import (
	"fmt"
	"math"
	"net/http"
	"sync"
	"time"

	"lapse/e2e/faults/history"
)

// A probe is an order that the workload leaves alone, with which a fault takes aim and proves that it struck.

const (
	probeTimeout = 500 * time.Millisecond
	// aims is how many probes a fault may use. On a loaded machine, one can fall due before its trap is set.
	aims = 6
)

// probeID has a fixed length, so that no probe's id is part of another's.
func (r *rig) probeID() string {
	r.probes++
	return fmt.Sprintf("probe-%06d", r.probes)
}

// insist sends a request until it succeeds, each time with a deadline further off.
func (r *rig) insist(request history.Request, timeout time.Duration) history.Call {
	r.t.Helper()
	var call history.Call
	turn := r.probes
	request.ExpiresAt = r.deadline(timeout)
	r.await(fmt.Sprintf("a %s of %s to succeed", request.Action, request.OrderID), func() bool {
		if call.Status == http.StatusUnprocessableEntity {
			if timeout *= 2; request.Action == history.Create {
				request.OrderID = r.probeID()
			}
			request.ExpiresAt = r.deadline(timeout)
		}
		if turn++; r.instances[turn%len(r.instances)].frozen {
			return false
		}
		call = r.call(r.client(turn), request)
		return call.Succeeded()
	})
	return call
}

// probe creates an order that has no payment check, and returns its id.
func (r *rig) probe(timeout time.Duration) string {
	r.t.Helper()
	return r.insist(history.Request{Action: history.Create, OrderID: r.probeID()}, timeout).OrderID
}

func (r *rig) is(id, condition string) bool {
	return r.count("orders WHERE id = '%s' AND %s", id, condition) == 1
}

func (r *rig) timedOut(id string) bool { return r.is(id, "close_reason = 'timeout'") }

func (r *rig) awaitTimeout(id string) {
	r.t.Helper()
	r.await(id+" to time out", func() bool { return r.timedOut(id) })
}

// expectClosing proves that orders are taken and closed in spite of the fault.
func (r *rig) expectClosing() {
	r.t.Helper()
	r.awaitTimeout(r.probe(probeTimeout))
}

// leased reports whether a worker has leased the order's entry, and not settled it.
func (r *rig) leased(id string) bool {
	_, fraction := math.Modf(r.entries()[id].score)
	return fraction == 0.5
}

// The moments of a close at which a trap can spring, as words of its request to the database.
// A transaction sends its events with its COMMIT.
func beforeLocking(id string) []string { return []string{id} }
func beforeCommit(id string) []string  { return []string{id, "order.closed"} }

// ambush calls spring on whichever instance closes a new probe, at the given
// moment. It tries again until struck confirms that the moment was the right one.
func (r *rig) ambush(moment func(id string) []string, spring func(*instance), struck func(id string) bool) (victim *instance, id string) {
	r.t.Helper()
	for aim := range aims {
		id = r.probe(probeTimeout << aim)
		caught := make(chan *instance, 1)
		var once sync.Once
		for _, in := range r.instances {
			in.databaseLink.setTrap(&trap{moment(id), func() { once.Do(func() { spring(in); caught <- in }) }})
		}
		r.await(id+" to fall due", func() bool { return len(caught) > 0 || r.timedOut(id) })
		once.Do(func() {})
		if len(caught) > 0 && struck(id) {
			return <-caught, id
		}
		r.t.Logf("missed %s; aiming again", id)
		for _, in := range r.instances {
			in.restoreLinks()
		}
	}
	r.t.Fatalf("the fault missed its moment %d times", aims)
	return nil, ""
}
