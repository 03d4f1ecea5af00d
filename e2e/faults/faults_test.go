// Package faults injects faults into real deployments under load, and checks
// the history of each against Lapse's promises. See docs/fault-testing.md.
package faults

import (
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"lapse/e2e/faults/history"
	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

var (
	seedFlag  = flag.Uint64("seed", 0, "seed of the workload and of the faults' order; 0 picks one")
	duration  = flag.Duration("duration", 0, "keep starting rounds of faults for this long; 0 is one round")
	orderRate = flag.Uint("rate", 5, "new orders a second, in each deployment")
	lateLimit = flag.Duration("late", 20*time.Second, "how late an order may close; the default allows for a loaded machine")
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

type fault struct {
	name string
	harm history.Harm
	// inject returns once it has proved that the fault struck. repair is nil if there is nothing to undo.
	inject func(r *rig) (repair func())
}

// deployments run side by side, as they mostly wait. Restarts and flushes are
// kept apart from the other faults, or come first, since they would hide a leak.
var deployments = []struct {
	name string
	layout
	faults []fault
}{
	{"crashes", layout{skew: time.Minute}, []fault{
		{"instance killed between lease and commit", history.Interrupts, killBeforeCommit},
		{"instance killed between commit and settle", history.Interrupts, killBeforeSettling},
		{"rolling restart", history.Interrupts, restartEachInTurn},
		{"instance clocks 60 s behind", history.Delays, expectSkew},
	}},
	// libfaketime shows PostgreSQL's signal handlers the real time, so set back, it fires its timeouts at random.
	{"redis", layout{skew: -time.Minute, databaseKind: testenv.MySQL}, []fault{
		{"Redis flushed", history.Delays, flushRedis},
		{"Redis stopped", history.Delays, stopRedis},
		{"Redis silent", history.Delays, silenceRedis},
		{"Redis full", history.Delays, fillRedis},
		{"Redis scripts flushed", history.Delays, flushScripts},
		{"instance clocks 60 s ahead", history.Delays, expectSkew},
	}},
	{"database", layout{queue: withSentinel}, []fault{
		{"database silent", history.Blocks, silenceDatabase},
		{"database restarted", history.Blocks, crashDatabase},
		{"reply to COMMIT lost", history.Interrupts, loseCommitReplies},
		{"Sentinel failover", history.Delays, failOverSentinel},
	}},
	{"stalls", layout{}, []fault{
		{"instance frozen with a lease", history.Interrupts, freezeWithLease},
		{"instance frozen in a transaction", history.Interrupts, freezeInTransaction},
		{"a row that cannot be processed", history.Blocks, poisonRow},
		{"junk at the head of a set", history.Delays, addJunk},
	}},
	{"shop", layout{queue: withCluster}, []fault{
		{"Cluster master lost", history.Delays, loseClusterMaster},
		{"shop down", history.Interrupts, stopShop},
		{"shop slow", history.Interrupts, slowShop},
		{"shop answering nonsense", history.Interrupts, confuseShop},
		{"order cancelled during its check", history.Delays, cancelDuringCheck},
	}},
	{"sqlite", layout{databaseKind: testenv.SQLite}, []fault{
		{"SQLite on a full disk", history.Blocks, fillDisk},
	}},
}

func TestFaults(t *testing.T) {
	seed := *seedFlag
	if seed == 0 {
		seed = 1 + rand.Uint64N(1_000_000)
	}
	if *orderRate == 0 {
		t.Fatal("-rate must be at least 1")
	}
	t.Logf("seed %d", seed)
	harness.Binary(t)
	summary := newSummary(seed)
	t.Cleanup(func() { t.Log(summary) })

	for i, deployment := range deployments {
		t.Run(deployment.name, func(t *testing.T) {
			t.Parallel()
			defer summary.noteFailure(t)
			r := startRig(t, deployment.layout, seed+uint64(i))
			r.insist(history.Request{Action: history.Create, OrderID: standingOrder}, 365*24*time.Hour)
			baseline := r.warmUp(3*time.Second + *duration/20)

			faults, random := slices.Clone(deployment.faults), rand.New(rand.NewPCG(seed, uint64(i)))
			var after footprint
			for more := true; more; more = time.Since(summary.began) < *duration && !t.Failed() {
				for _, f := range faults {
					r.suffer(f)
				}
				after = r.awaitBaseline(baseline)
				random.Shuffle(len(faults), func(a, b int) { faults[a], faults[b] = faults[b], faults[a] })
			}

			h := r.finalHistory()
			report := history.Check(h, *lateLimit)
			summary.add(h, report, baseline, after)
			for _, violation := range report.Violations[:min(20, len(report.Violations))] {
				t.Error(violation)
			}
		})
	}
}
