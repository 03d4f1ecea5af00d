package webhook

import (
	"cmp"
	"slices"

	"lapse/internal/order"
)

// probeRotation varies the probes of one streak of failures, so that no event,
// type or end of the backlog that always fails can hide a working endpoint.
type probeRotation struct {
	// after is where the sweep of the backlog stands.
	after int64
	// failures numbers the streak's failures, and lastFailure has each type's latest.
	failures    int
	lastFailure map[order.EventType]int
	turns       map[order.EventType]int
}

func newProbeRotation() probeRotation {
	return probeRotation{lastFailure: map[order.EventType]int{}, turns: map[order.EventType]int{}}
}

func (p *probeRotation) failed(eventType order.EventType) {
	p.failures++
	p.lastFailure[eventType] = p.failures
}

// choose returns the next probe's position, or zero. Its type is one that has
// not failed, or else the one that failed longest ago.
func (p *probeRotation) choose(found order.ProbeCandidates, mayRetry bool) int64 {
	p.after = found.Next
	candidates := slices.DeleteFunc(found.Deliveries, func(c order.ProbeCandidate) bool { return c.Tried && !mayRetry })
	if len(candidates) == 0 {
		return 0
	}
	eventType := slices.MinFunc(candidates, func(a, b order.ProbeCandidate) int {
		return cmp.Compare(p.lastFailure[a.Type], p.lastFailure[b.Type])
	}).Type
	candidates = slices.DeleteFunc(candidates, func(c order.ProbeCandidate) bool { return c.Type != eventType })
	preference := probePreferences[p.turns[eventType]%len(probePreferences)]
	p.turns[eventType]++
	return slices.MinFunc(candidates, preference).Position
}

// probePreferences take turns among the candidates of one type.
var probePreferences = []func(a, b order.ProbeCandidate) int{
	// The newest, untried if there is one.
	func(a, b order.ProbeCandidate) int {
		return cmp.Or(untriedFirst(a, b), cmp.Compare(b.Position, a.Position))
	},
	// The oldest untried, or else the one that has waited longest since its attempt.
	func(a, b order.ProbeCandidate) int { return cmp.Or(untriedFirst(a, b), longestWaiting(a, b)) },
	// A retry even if there are new events, which may be the ones at fault.
	func(a, b order.ProbeCandidate) int { return cmp.Or(untriedFirst(b, a), longestWaiting(a, b)) },
}

func untriedFirst(a, b order.ProbeCandidate) int {
	switch {
	case a.Tried == b.Tried:
		return 0
	case a.Tried:
		return +1
	}
	return -1
}

func longestWaiting(a, b order.ProbeCandidate) int {
	return cmp.Or(cmp.Compare(a.TriedAt, b.TriedAt), cmp.Compare(a.Position, b.Position))
}
