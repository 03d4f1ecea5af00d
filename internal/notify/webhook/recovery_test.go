package webhook

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"lapse/internal/order"
)

// quickProbes has probes 20 ms apart, and no retry within a test but the first.
func quickProbes() DispatcherConfig { return retrying(20*time.Millisecond, time.Hour, time.Hour) }

func failingCreated(status int) answer {
	return func(w http.ResponseWriter, r *http.Request, _ string) {
		var event struct{ Type order.EventType }
		if json.NewDecoder(r.Body).Decode(&event) != nil || event.Type == order.OrderCreated {
			w.WriteHeader(status)
		}
	}
}

func (r *rig) awaitSuccess(d *Dispatcher) {
	r.Helper()
	r.eventually("a success", func() bool {
		succeeded, _ := d.Attempts()
		return succeeded > 0
	})
}

func TestRejectedEventsDoNotCountAgainstTheEndpoint(t *testing.T) {
	t.Parallel()
	for _, status := range []int{400, 409, 413, 422} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			r := newRig(t, answerWith(status))
			r.create("o", 30)
			r.start(retrying(time.Hour))
			r.eventually("every event's attempt", func() bool { return len(r.received("")) >= 30 || r.logged("is failing") > 0 })
			if r.logged("is failing") > 0 {
				t.Error("the endpoint was backed off")
			}
		})
	}
}

func TestProbesFindTheTypeThatTheReceiverAccepts(t *testing.T) {
	t.Parallel()
	r := newRig(t, failingCreated(http.StatusInternalServerError), order.OrderCreated, order.OrderClosed)
	// Too deep in the backlog for one look from either end.
	r.create("before", 1100)
	r.do(order.Cancel{ID: "before0"})
	r.create("after", 1100)
	r.awaitSuccess(r.start(quickProbes()))
	if got := len(r.received("after")); got > 100 {
		t.Errorf("%d newer events went first", got)
	}
}

func TestProbesReturnToATypeThatFailedInTheOutage(t *testing.T) {
	t.Parallel()
	r := newRig(t, answerWith(http.StatusBadGateway), order.OrderCreated, order.OrderClosed)
	r.create("o", 1)
	r.do(order.Cancel{ID: "o0"})
	r.create("after", 900)
	d := r.start(quickProbes())
	r.awaitAttempts("o0", 1)
	r.eventually("the back-off", func() bool { return r.logged("is failing") == 1 })
	r.answerFromNow(failingCreated(http.StatusInternalServerError))
	r.awaitSuccess(d)
}

func TestARejectedEventDoesNotEndAnOutage(t *testing.T) {
	t.Parallel()
	rejectingOne := func(others int) answer {
		return func(w http.ResponseWriter, _ *http.Request, orderID string) {
			w.WriteHeader(map[bool]int{true: http.StatusUnprocessableEntity, false: others}[orderID == "bad0"])
		}
	}
	r := newRig(t, rejectingOne(http.StatusServiceUnavailable))
	r.create("bad", 1)
	r.create("o", 7)
	r.start(retrying(200*time.Millisecond, time.Hour, time.Hour))
	r.awaitAttempts("bad0", 3)
	r.create("late", 100)
	r.eventually("the warning, and then three more probes", func() bool { return r.logged("is failing") == 1 && len(r.received("late")) >= 3 })
	if got := len(r.received("late")); got > 50 || r.logged("has recovered") != 0 {
		t.Errorf("%d calls to an endpoint that is down, and the log is\n%s", got, &r.log)
	}
	r.answerFromNow(rejectingOne(http.StatusOK))
	r.awaitCounts(1, 0)
}

func TestATypeThatAlwaysFailsDelaysNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t, failingCreated(http.StatusInternalServerError), order.OrderCreated, order.OrderClosed)
	r.waitLimit = manyRoundsWait
	const runs, length = 30, 20
	for run := range runs {
		prefix := fmt.Sprint(run, "-")
		r.create(prefix, length)
		r.do(order.Cancel{ID: prefix + "0"})
	}
	r.start(retrying(time.Hour))
	r.awaitCounts(runs*length, 0)
}

func TestProbesReachAnOldEventBehindNewOnesThatFail(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request, orderID string) {
		if !strings.HasPrefix(orderID, "good") {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	r.create("before", 12)
	r.create("good", 1)
	r.create("after", 900)
	r.awaitSuccess(r.start(quickProbes()))
}

func TestOneBadEventDoesNotProlongAnOutage(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusBadRequest, http.StatusInternalServerError} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			r := newRig(t, answerWith(http.StatusBadGateway))
			r.create("o", 6)
			r.start(quickProbes())
			for i := range 6 {
				r.eventually("a retry an hour away", func() bool {
					return r.awaitAttempts("o"+strconv.Itoa(i), 2).NextAttemptAt > r.db.Now().Add(30*time.Minute)
				})
			}
			var first sync.Once
			var bad string
			r.answerFromNow(func(w http.ResponseWriter, _ *http.Request, orderID string) {
				if first.Do(func() { bad = orderID }); orderID == bad {
					w.WriteHeader(status)
				}
			})
			r.awaitCounts(1, 0)
		})
	}
}

func TestTheFirstSuccessAfterAStartBringsRetriesForwardOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request, orderID string) {
		if orderID == "busy0" {
			w.Header().Set("Retry-After", "600")
		}
		w.WriteHeader(http.StatusUnauthorized)
	})
	d := r.start(retrying(time.Hour))
	for _, prefix := range []string{"good", "bad", "busy"} {
		r.create(prefix, 1)
		r.awaitAttempts(prefix+"0", 1)
	}
	d.Stop()
	scheduled := r.awaitAttempts("bad0", 1).NextAttemptAt

	r.answerFromNow(func(w http.ResponseWriter, _ *http.Request, orderID string) {
		if orderID == "bad0" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	r.start(retrying(time.Hour))
	r.create("new", 1)
	r.awaitCounts(2, 0)
	r.awaitAttempts("bad0", 2)
	r.create("later", 1)
	r.awaitCounts(2, 0)
	if got := r.awaitAttempts("bad0", 2); len(got.Attempts) != 2 || got.NextAttemptAt != scheduled || len(r.received("busy")) != 1 {
		t.Errorf("got %+v, scheduled for %v, and %d calls in spite of Retry-After", got, scheduled, len(r.received("busy"))-1)
	}
}
