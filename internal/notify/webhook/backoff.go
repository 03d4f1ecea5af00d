package webhook

import (
	"time"

	"lapse/internal/order"
)

const (
	firstProbeGap   = 250 * time.Millisecond
	longestProbeGap = 5 * time.Second

	// This many new events failing in a row mean that the endpoint is at fault.
	// If it fails again soon after a success, a run of bad events is the likelier
	// cause, and the number doubles so that the run is got through quickly.
	leastTolerance = 5
	mostTolerance  = 640
	relapseWindow  = time.Minute
)

// backoff tells an endpoint that fails everything from events that fail alone,
// and paces the probes while it does. A stock circuit breaker would count both
// alike and probe with whatever comes next, so a few bad events could hold back all others.
type backoff struct {
	longestGap time.Duration

	failing   bool
	gap       time.Duration
	nextProbe order.Time
	rotation  probeRotation

	streak    int        // new events that failed since the last success
	began     order.Time // when the earliest of those attempts began
	tolerance int
	recovered order.Time
}

func newBackoff(retries schedule) backoff {
	b := backoff{longestGap: firstProbeGap, tolerance: leastTolerance, rotation: newProbeRotation()}
	if len(retries) > 0 {
		b.longestGap = min(longestProbeGap, retries[0])
	}
	return b
}

// succeeded returns when the outage began, if this success ends one.
func (b *backoff) succeeded(now order.Time) (outageBegan order.Time) {
	if b.failing {
		outageBegan, b.recovered = b.began, now
	}
	if b.rotation.failures > 0 {
		b.rotation = newProbeRotation()
	}
	b.failing, b.streak, b.began = false, 0, 0
	return outageBegan
}

func (b *backoff) failed(c *call, now order.Time) {
	began := c.result.Attempt.At
	if began < b.recovered {
		return // The call is from an outage that is over.
	}
	b.rotation.failed(c.claim.Event.Type)
	switch {
	case c.rejected && (!c.probe || !c.claim.Tried):
		// It says nothing against the endpoint. Only early retries stay paced, as they never run out.
		if c.probe {
			b.nextProbe = 0
		}
	case b.failing:
		b.began = min(b.began, began)
		if c.probe {
			b.gap = min(2*b.gap, b.longestGap)
			b.probed(now)
		}
	case c.unreachable || !c.claim.Tried:
		if tooLong := b.extendStreak(began, now); tooLong || c.unreachable {
			b.failing, b.gap = true, min(firstProbeGap, b.longestGap)
			b.probed(now)
		}
	}
}

// extendStreak counts a failure, and reports whether the endpoint is now taken to be at fault.
func (b *backoff) extendStreak(began, now order.Time) bool {
	b.streak++
	if b.streak == 1 || began < b.began {
		b.began = began
	}
	if now.Sub(b.recovered) > relapseWindow {
		b.tolerance = leastTolerance
	}
	if b.streak < b.tolerance {
		return false
	}
	b.tolerance = min(2*b.tolerance, mostTolerance)
	return true
}

func (b *backoff) probed(now order.Time) { b.nextProbe = now.Add(b.gap) }
