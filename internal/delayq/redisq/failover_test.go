//go:build unix

package redisq

import (
	"lapse/internal/delayq"

	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"lapse/internal/testenv"
)

func freeze(t *testing.T, server *testenv.Redis) {
	must(t, syscall.Kill(server.Pid(), syscall.SIGSTOP))
}

// awaitService waits until every shard takes entries and gives them back.
func awaitService(t *testing.T, q *Queue) {
	t.Helper()
	entries := numbered(200, epoch)
	testenv.Eventually(t, "every shard to serve", func() bool {
		if q.Schedule(t.Context(), entries) != nil {
			return false
		}
		lease, err := q.Lease(t.Context(), delayq.LeaseRequest{Topic: topic, Now: epoch, Until: epoch + 1000, Limit: 1000})
		return err == nil && len(lease.Entries) == len(entries) && q.Settle(t.Context(), lease, nil) == nil
	})
}

func TestSentinelFailoverWithTheMachineOfAMasterAndASentinelHung(t *testing.T) {
	t.Parallel()
	servers := testenv.StartSentinel(t)
	q := openRedis(t, servers.URL(), 0)
	awaitService(t, q)
	var inUse *testenv.Redis
	testenv.Eventually(t, "the client to follow a sentinel", func() bool {
		for _, watcher := range servers.Sentinels() {
			if strings.Contains(watcher.Client().ClientList(t.Context()).Val(), "flags=P") {
				inUse = watcher
			}
		}
		return inUse != nil
	})
	master := servers.Master()
	freeze(t, inUse)
	freeze(t, master)
	awaitService(t, q)
	if servers.Master() == master {
		t.Error("the queue works, but the frozen server is still the master")
	}
}

func TestClusterConformanceAndSpread(t *testing.T) {
	t.Parallel()
	servers := testenv.StartCluster(t, 0)
	for name, test := range conformance {
		t.Run(name, func(t *testing.T) { test(t, openRedis(t, servers.URL(), 0)) })
	}

	q := openRedis(t, servers.URL(), 0)
	must(t, q.Schedule(t.Context(), numbered(1000, epoch)))
	var sets []int
	for _, master := range servers.Masters() {
		sets = append(sets, len(master.Client().Keys(t.Context(), q.namespace+"*").Val()))
	}
	if len(sets) != 3 || slices.Contains(sets, 0) || sets[0]+sets[1]+sets[2] != defaultClusterShards {
		t.Errorf("the masters hold %v sets, want 16 in all and some on each", sets)
	}

	want := map[string]string{}
	for _, master := range servers.Masters()[1:] {
		must(t, master.Client().ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lfu").Err())
		want[master.Addr()] = "allkeys-lfu"
	}
	found := make(chan [2]string, 3)
	must(t, q.eachEvictingMaster(t.Context(), func(address, policy string) { found <- [2]string{address, policy} }))
	if len(found) != 2 {
		t.Fatalf("found %d evicting masters, want 2", len(found))
	}
	for range 2 {
		if got := <-found; want[got[0]] != got[1] {
			t.Errorf("found %v, want one of %v", got, want)
		}
	}
}

func TestClusterServesAroundAFailingMaster(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]struct {
		begin, end func(*testing.T, *testenv.Redis)
	}{
		"hung": {freeze, func(t *testing.T, r *testenv.Redis) { must(t, syscall.Kill(r.Pid(), syscall.SIGCONT)) }},
		"lost": {func(_ *testing.T, r *testenv.Redis) { r.Stop() }, func(t *testing.T, r *testenv.Redis) { must(t, r.Start()) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			servers := testenv.StartCluster(t, 0)
			q := openRedis(t, servers.URL(), 0)
			awaitService(t, q)
			victim, entries := servers.Masters()[0], numbered(200, epoch)
			var healthy []delayq.Entry
			for shard, group := range q.byShard(entries) {
				if master, _ := q.masters.find(t.Context(), q.key(shard)); master != victim.Addr() {
					healthy = append(healthy, group...)
				}
			}
			fault.begin(t, victim)

			// The first call finds the fault, and later ones must not wait for it again.
			const rounds = 20
			began := time.Now()
			for range rounds {
				if missed := delayq.Unwritten(entries, q.Schedule(t.Context(), entries)); len(missed) != len(entries)-len(healthy) {
					t.Fatalf("%d entries were not written, want %d", len(missed), len(entries)-len(healthy))
				}
				must(t, q.Schedule(t.Context(), healthy))
				lease, err := q.Lease(t.Context(), delayq.LeaseRequest{Topic: topic, Now: epoch, Until: epoch + 1000, Limit: 1000})
				if err == nil || !strings.Contains(err.Error(), victim.Addr()) || len(lease.Entries) != len(healthy) {
					t.Fatalf("leased %d with error %v, want %d and an error naming the master", len(lease.Entries), err, len(healthy))
				}
				must(t, q.Settle(t.Context(), lease, nil))
			}
			if took := time.Since(began); took > rounds*exchangeTimeout/2 {
				t.Errorf("%d rounds took %s", rounds, took)
			}
			fault.end(t, victim)
			awaitService(t, q)
		})
	}
}

func TestClusterFindsAPromotedReplica(t *testing.T) {
	t.Parallel()
	servers := testenv.StartCluster(t, 1)
	q := openRedis(t, servers.URL(), 0)
	awaitService(t, q)
	freeze(t, servers.Masters()[0])
	_ = q.Schedule(t.Context(), numbered(200, epoch)) // Fails, unless the failover was quicker.
	servers.AwaitHealthy()
	promoted := time.Now()
	awaitService(t, q)
	// By itself, go-redis looks once a minute.
	took := time.Since(promoted)
	t.Logf("served %s after the cluster was healthy", took)
	if took > 20*time.Second {
		t.Error("that is too slow")
	}
}
