package webhook

import (
	"slices"
	"time"

	"lapse/internal/notify"
	"lapse/internal/order"
)

const (
	failuresToOpen  = 5
	firstProbeGap   = 5 * time.Millisecond
	longestProbeGap = 5 * time.Second
)

// breaker is an endpoint's circuit breaker. It opens when the endpoint cannot be reached, or when
// five new events fail in a row. While it is open only probes go out, each gap half as long again
// as the last. The first success closes it.
//
// The gaps start very short, so a run of bad events that opens it by mistake costs the others only
// milliseconds. [notify.Probe] varies the probes, so that bad events cannot hide a working endpoint.
type breaker struct {
	longestGap time.Duration

	failures int        // in a row
	since    order.Time // when the earliest of those attempts began

	open      bool
	gap       time.Duration
	nextProbe order.Time
	probe     notify.Probe
}

// newBreaker probes no less often than the first retry would come.
func newBreaker(retries schedule) breaker {
	if len(retries) == 0 {
		return breaker{longestGap: longestProbeGap}
	}
	return breaker{longestGap: min(longestProbeGap, retries[0])}
}

// failed takes in an attempt that did not succeed.
func (b *breaker) failed(c *call, now order.Time) {
	kind := c.assignment.Event.Type
	b.probe.FailedTypes = append(slices.DeleteFunc(b.probe.FailedTypes, func(t order.EventType) bool { return t == kind }), kind)
	// A rejection, or a retry that fails by itself, says more about its event than about the endpoint.
	if c.endpoint == endpointRejected || c.assignment.Tried && !b.open && c.endpoint != endpointUnreachable {
		return
	}
	if began := c.result.Attempt.At; b.since == 0 || began < b.since {
		b.since = began
	}
	if b.failures++; !b.open && (c.endpoint == endpointUnreachable || b.failures >= failuresToOpen) {
		b.open, b.gap, b.probe.Newest = true, min(firstProbeGap, b.longestGap), true
		b.nextProbe = now.Add(b.gap)
	}
}

// probed sets up the next probe.
func (b *breaker) probed(now order.Time) {
	b.probe.Newest = !b.probe.Newest
	b.gap = min(b.gap*3/2, b.longestGap)
	b.nextProbe = now.Add(b.gap)
}

// succeeded closes the breaker. If it was open, it returns when the outage began.
func (b *breaker) succeeded() (outageBegan order.Time) {
	if b.open {
		outageBegan = b.since
	}
	*b = breaker{longestGap: b.longestGap}
	return outageBegan
}
