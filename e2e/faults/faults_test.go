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
	"lapse/internal/testenv/fakepay"
)

var (
	seedFlag   = flag.Uint64("seed", 0, "seed of the workload and of the faults' order; 0 picks one")
	operations = flag.Int("operations", 0, "repeat the faults until each deployment has had its share of this many calls")
	duration   = flag.Duration("duration", 0, "repeat the faults until each deployment has run this long")
	orderRate  = flag.Int("rate", 5, "new orders a second in each deployment, times its weight")
	timeToPay  = flag.Duration("time-to-pay", 1200*time.Millisecond, "the longest timeout of an order; raise it with the rate, as answers then take longer")
	leadIn     = flag.Duration("lead-in", 1200*time.Millisecond, "how long traffic runs before each fault")
	lateLimit  = flag.Duration("late", 20*time.Second, "how late an order may close; the default allows for a loaded machine")
)

func TestMain(m *testing.M) {
	harness.ParallelTests = 4 // A deployment is many processes.
	os.Exit(harness.Main(m))
}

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
	{"crashes", layout{skew: time.Minute, tapped: true, checkBatch: 20}, []fault{
		{"instance killed between lease and commit", history.Interrupts, killBeforeCommit},
		{"instance killed between commit and settle", history.Interrupts, killBeforeSettling},
		{"rolling restart", history.Interrupts, restartEachInTurn},
		{"instance clocks 60 s behind", history.Delays, expectSkew},
	}},
	// libfaketime shows PostgreSQL's signal handlers the real time, so set back, it fires its timeouts at random.
	{"redis", layout{skew: -time.Minute, databaseKind: testenv.MySQL, checkBatch: 20}, []fault{
		{"Redis flushed", history.Delays, flushRedis},
		{"Redis stopped", history.Delays, stopRedis},
		{"Redis silent", history.Delays, silenceRedis},
		{"Redis full", history.Delays, fillRedis},
		{"Redis scripts flushed", history.Delays, flushScripts},
		{"instance clocks 60 s ahead", history.Delays, expectSkew},
	}},
	{"database", layout{queue: withSentinel, tapped: true, checkBatch: 20}, []fault{
		{"database silent", history.Blocks, silenceDatabase},
		{"database restarted", history.Blocks, crashDatabase},
		{"reply to COMMIT lost", history.Interrupts, loseCommitReplies},
		{"Sentinel failover", history.Delays, failOverSentinel},
	}},
	{"stalls", layout{tapped: true}, []fault{
		{"instance frozen with a lease", history.Interrupts, freezeWithLease},
		{"instance frozen in a transaction", history.Interrupts, freezeInTransaction},
		{"a row that cannot be processed", history.Blocks, poisonRow},
		{"junk at the head of a set", history.Delays, addJunk},
	}},
	{"shop", layout{queue: withCluster, shopTapped: true}, []fault{
		{"Cluster master lost", history.Delays, loseClusterMaster},
		{"shop down", history.Interrupts, stopShop},
		{"shop slow", history.Interrupts, slowShop},
		{"shop answering nonsense", history.Interrupts, confuseShop},
		{"one endpoint down", history.Delays, stopOneEndpoint},
		{"order cancelled during its check", history.Delays, cancelDuringCheck},
	}},
	{"sqlite", layout{databaseKind: testenv.SQLite, checkBatch: 20}, []fault{
		{"SQLite on a full disk", history.Blocks, fillDisk},
		{"Redis flushed", history.Delays, flushRedis},
		{"shop slow", history.Interrupts, slowShop},
		{"notices lost", history.Delays, loseNotices},
	}},
	{"embedded", layout{databaseKind: testenv.SQLite, queue: embedded}, []fault{
		{"the only instance killed", history.Blocks, killTheOnlyInstance},
		{"providers down", history.Interrupts, failProviders(fakepay.Down)},
		{"providers' replies lost", history.Interrupts, loseProviderReplies},
		{"settings reloaded", history.Delays, reloadSettings},
	}},
	{"defaults", layout{databaseKind: testenv.SQLite, queue: embedded, defaults: true}, []fault{
		{"providers slow", history.Interrupts, slowProviders},
		{"notices lost", history.Delays, loseNotices},
		{"a pay call missed in an outage", history.Stops, missAPayCall},
	}},
	{"failover", layout{databaseKind: testenv.Postgres, standby: true}, []fault{
		{"database failover", history.Blocks, failOverDatabase},
		{"settings reloaded", history.Delays, reloadSettings},
		{"notices lost", history.Delays, loseNotices},
		{"notices repeated", history.Delays, repeatNotices},
	}},
	{"providers", layout{beginsReleased: true}, []fault{
		{"providers down", history.Interrupts, failProviders(fakepay.Down)},
		{"providers answering 429", history.Interrupts, failProviders(fakepay.Limited)},
		{"providers slow", history.Interrupts, slowProviders},
		{"providers' replies lost", history.Interrupts, loseProviderReplies},
	}},
}

// upgrade can strike a deployment only once, before all else.
var upgrade = fault{"upgrade from the last release", history.Blocks, upgradeFromRelease}

func TestFaults(t *testing.T) {
	seed := *seedFlag
	if seed == 0 {
		seed = 1 + rand.Uint64N(1_000_000)
	}
	if *orderRate < 1 || *timeToPay < time.Second {
		t.Fatal("-rate must be at least 1, and -time-to-pay at least 1s")
	}
	t.Logf("seed %d", seed)
	harness.Binary(t)
	summary := newSummary(seed)
	t.Cleanup(func() { t.Log(summary) })

	for i, deployment := range deployments {
		t.Run(deployment.name, func(t *testing.T) {
			if deployment.name != "embedded" && flag.Lookup("test.run").Value.String() == "" {
				t.Skip("it takes a minute; ask for it with -run TestFaults, as .ci/run does")
			}
			t.Parallel()
			defer summary.noteFailure(t)
			r := startRig(t, deployment.layout, seed+uint64(i))
			r.createStandingOrder()
			if r.instances[0].API.Released {
				r.suffer(upgrade)
			}
			baseline := r.warmUp(2*time.Second + *leadIn/2)

			faults, random := slices.Clone(deployment.faults), rand.New(rand.NewPCG(seed, uint64(i)))
			var growth footprint
			for first := true; (first || r.wantsMore()) && !t.Failed(); first = false {
				for _, f := range faults {
					if first || r.wantsMore() {
						r.suffer(f)
					}
				}
				growth = growth.max(r.awaitBaseline(baseline))
				random.Shuffle(len(faults), func(a, b int) { faults[a], faults[b] = faults[b], faults[a] })
			}

			h := r.finalHistory()
			report := history.Check(h, *lateLimit)
			summary.add(h, report, growth)
			t.Logf("%d operations, %d violations", len(h.Calls), len(report.Violations))
			for _, violation := range report.Violations[:min(20, len(report.Violations))] {
				t.Error(violation)
			}
		})
	}
}

// wantsMore reports whether the flags ask for more faults than the deployment has had.
func (r *rig) wantsMore() (wants bool) {
	weights := 0
	for _, deployment := range deployments {
		weights += deployment.weight()
	}
	r.record(func(h *history.History) {
		wants = len(h.Calls)*weights < *operations*r.weight() || r.now().Sub(h.Calls[0].Start) < *duration
	})
	return wants
}
