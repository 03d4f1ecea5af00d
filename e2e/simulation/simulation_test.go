// Package simulation runs the pure rules in a small world of buyers, a shop, support and providers, on a clock of its own.
// It judges by what happened to the buyers and at the providers, and never by Lapse's terms. See docs/fault-testing.md.
package simulation

import (
	"flag"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	steps     = flag.Int64("steps", 500_000, "run worlds until the rules have decided this many commands")
	goOn      = flag.Bool("go-on", false, "go on after a world that breaks a promise")
	firstSeed = flag.Uint64("seed", 1, "the first world's seed; each further world takes the next")
)

// mustHappen lists what a run has to meet, so that it cannot pass by doing nothing.
var mustHappen = []string{
	"order.paid", "order.closed", "order.held", "order.reopened", "payment.received", "payment.flagged", "payment.resolved", "payment.disputed",
	"trade.processing", "trade.failed", "refund.succeeded", "refund.failed", "out_of_stock", "refund_too_large",
	"capture", "adjusted total", "unmatched payment", "past max_hold", "lost reply", "lost notice", "crash", "undisturbed sale",
}

func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(2000)) // A world is small, and all of it soon garbage.
	var taken atomic.Int64
	var worlds atomic.Uint64
	var workers sync.WaitGroup
	var mu sync.Mutex
	happened := map[string]int{}
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			own := map[string]int{}
			for taken.Load() < *steps && (!t.Failed() || *goOn) {
				w := newWorld(*firstSeed+worlds.Add(1)-1, own)
				if w.run(); w.violation != nil {
					t.Error(explain(w))
				}
				taken.Add(w.steps)
			}
			mu.Lock()
			defer mu.Unlock()
			for what, count := range own {
				happened[what] += count
			}
		})
	}
	workers.Wait()
	t.Logf("%d steps in %d worlds", taken.Load(), worlds.Load())
	for _, what := range slices.Sorted(maps.Keys(happened)) {
		t.Logf("%10d %s", happened[what], what)
	}
	for _, what := range mustHappen {
		if happened[what] == 0 && !t.Failed() && *steps > 100_000 {
			t.Errorf("no world had %s", what)
		}
	}
}

// explain runs a world again, this time with its history, and keeps the last lines about the order in question.
func explain(failed *world) string {
	const shown = 40
	w := newWorld(failed.seed, map[string]int{})
	w.subject = failed.violation.orderID
	if w.run(); w.violation == nil || *w.violation != *failed.violation {
		return fmt.Sprintf("seed %d is not deterministic: %+v, and then %+v", w.seed, failed.violation, w.violation)
	}
	return fmt.Sprintf("broken: %s\n%s\nrepeat it with -seed %d -steps 1\n%s",
		w.violation.promise, w.violation.detail, w.seed, strings.Join(w.history[max(0, len(w.history)-shown):], "\n"))
}
