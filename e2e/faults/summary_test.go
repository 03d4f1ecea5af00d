package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	"lapse/e2e/faults/history"
	"lapse/e2e/harness"
)

// summary adds up the deployments' histories.
type summary struct {
	seed  uint64
	began time.Time

	mu                                  sync.Mutex
	unknown, orders, trades, violations int
	overdueSamples, partRefunds         int
	kept                                int64
	calls                               tally[history.Action]
	events                              tally[string]
	money                               tally[history.Ending]
	recoveries, lateness                map[string][]time.Duration // by fault
	growth                              footprint
	failed                              []string
}

// tally counts things by their kind.
type tally[K ~string] map[K]int

func (t tally[K]) String() string {
	var total int
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(t)) {
		total, kinds = total+t[kind], append(kinds, fmt.Sprintf("%s %d", kind, t[kind]))
	}
	return fmt.Sprintf("%d (%s)", total, strings.Join(kinds, ", "))
}

func newSummary(seed uint64) *summary {
	return &summary{
		seed: seed, began: time.Now(), calls: tally[history.Action]{}, events: tally[string]{}, money: tally[history.Ending]{},
		recoveries: map[string][]time.Duration{}, lateness: map[string][]time.Duration{},
	}
}

func (s *summary) add(h history.History, report history.Report, growth footprint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.orders += len(h.Orders)
	s.trades += len(h.Trades)
	s.violations += len(report.Violations)
	s.overdueSamples += report.OverdueSamples
	s.partRefunds += report.PartRefunds
	s.kept += report.Kept
	s.growth = s.growth.max(growth)
	for _, call := range h.Calls {
		if s.calls[call.Action]++; call.Unknown() {
			s.unknown++
		}
	}
	for _, event := range h.Events {
		s.events[event.Type]++
	}
	for ending, count := range report.Money {
		s.money[ending] += count
	}
	for _, d := range h.Disturbances {
		s.recoveries[d.Fault] = append(s.recoveries[d.Fault], d.Recovered.Sub(d.Repaired))
	}
	for fault, lateness := range report.Lateness {
		s.lateness[fault] = append(s.lateness[fault], lateness...)
	}
}

// noteFailure keeps a deployment that never got as far as its history from reading as "0 violations".
func (s *summary) noteFailure(t *testing.T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.Failed() {
		s.failed = append(s.failed, t.Name())
	}
}

func percentile(durations []time.Duration, percent int) string {
	if len(durations) == 0 {
		return "-"
	}
	return slices.Sorted(slices.Values(durations))[(len(durations)-1)*percent/100].Round(time.Millisecond).String()
}

func (s *summary) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nfault\ttimes\tworst recovery\tlatest close")
	var recoveries []time.Duration
	for _, name := range slices.Sorted(maps.Keys(s.recoveries)) {
		own := s.recoveries[name]
		recoveries = append(recoveries, own...)
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", name, len(own), percentile(own, 100), percentile(s.lateness[name], 100))
	}
	_ = table.Flush() // A strings.Builder takes everything.
	calm := s.lateness[""]
	fmt.Fprintf(&text, "\nseed %d, %s, %s\n", s.seed, harness.SharedKind(), time.Since(s.began).Round(time.Second))
	fmt.Fprintf(&text, "operations: %s\n", s.calls)
	fmt.Fprintf(&text, "with an unknown outcome: %d\n", s.unknown)
	fmt.Fprintf(&text, "orders: %d, with %d trades\n", s.orders, s.trades)
	fmt.Fprintf(&text, "events: %s\n", s.events)
	fmt.Fprintf(&text, "payments that providers took: %s\n", s.money)
	fmt.Fprintf(&text, "refunds of a part: %d; kept by the providers, and so in the ledger: %d\n", s.partRefunds, s.kept)
	fmt.Fprintf(&text, "faults: %d, worst recovery %s\n", len(recoveries), percentile(recoveries, 100))
	fmt.Fprintf(&text, "lateness of %d closes between faults: median %s, p99 %s, worst %s\n",
		len(calm), percentile(calm, 50), percentile(calm, 99), percentile(calm, 100))
	fmt.Fprintf(&text, "overdue orders looked for in status: %d\n", s.overdueSamples)
	fmt.Fprintf(&text, "most growth of an instance at rest: %.0f goroutines, %.1f MiB of live heap\n", s.growth.goroutines, s.growth.heap/(1<<20))
	fmt.Fprintf(&text, "violations: %d", s.violations)
	if len(s.failed) > 0 {
		fmt.Fprintf(&text, "\nFAILED, and perhaps not counted above: %s", strings.Join(s.failed, ", "))
	}
	return text.String()
}
