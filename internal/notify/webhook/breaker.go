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
// as the last. The first sign of life closes it.
//
// The gaps start very short, so a run of bad events that opens it by mistake costs the others only
// milliseconds. Probes take turns between the newest event, of a type that has not failed if there is
// one, and a walk through the backlog. So no bad event or type can hide a working endpoint.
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

// failed counts an attempt that may be the endpoint's fault.
func (b *breaker) failed(c *call, now order.Time) {
	if began := c.result.Attempt.At; b.since == 0 || began < b.since {
		b.since = began
	}
	if kind := c.assignment.Event.Type; !slices.Contains(b.probe.FailedTypes, kind) {
		b.probe.FailedTypes = append(b.probe.FailedTypes, kind)
	}
	if b.failures++; !b.open && (c.endpoint == endpointUnreachable || b.failures >= failuresToOpen) {
		b.open, b.gap, b.probe.Newest = true, min(firstProbeGap, b.longestGap), true
		b.nextProbe = now.Add(b.gap)
	}
}

// probed sets up the next probe, after one has been assigned.
func (b *breaker) probed(assigned *notify.Assignment, now order.Time) {
	if !b.probe.Newest || assigned.Tried {
		b.probe.After = assigned.Position
	}
	b.probe.Newest = !b.probe.Newest
	b.gap = min(b.gap*3/2, b.longestGap)
	b.nextProbe = now.Add(b.gap)
}

// answered closes the breaker. If it was open, it returns when the outage began.
func (b *breaker) answered() (outageBegan order.Time) {
	if b.open {
		outageBegan = b.since
	}
	*b = breaker{longestGap: b.longestGap}
	return outageBegan
}
