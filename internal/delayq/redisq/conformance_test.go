package redisq

import (
	"lapse/internal/delayq"

	"fmt"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"go.uber.org/goleak"

	"lapse/internal/testenv"
)

func TestMain(m *testing.M) {
	// After failed dials go-redis probes once a second, and notices only then that it was closed.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/redis/go-redis/v9/internal/pool.(*ConnPool).tryDial"))
}

const (
	topic = "close"
	// epoch has as many digits as a real due time, which Lua would mangle if it ever formatted one.
	epoch int64 = 1_800_000_000_123
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func at(key string, offset int64) delayq.Entry {
	return delayq.Entry{Topic: topic, Key: key, Due: epoch + offset}
}

func numbered(count int, due int64) []delayq.Entry {
	entries := make([]delayq.Entry, count)
	for i := range entries {
		entries[i] = delayq.Entry{Topic: topic, Key: fmt.Sprintf("order-%010d", i), Due: due}
	}
	return entries
}

func openRedis(t *testing.T, url string, shards int) *Queue {
	t.Helper()
	q, err := New(Config{URL: url, Prefix: "lapse", Deployment: t.Name(), Shards: shards})
	must(t, err)
	t.Cleanup(func() { must(t, q.Close()) })
	return q
}

func leaseAt(t *testing.T, q delayq.Queue, offset int64, limit int) delayq.Lease {
	t.Helper()
	lease, err := q.Lease(t.Context(), delayq.LeaseRequest{Topic: topic, Now: epoch + offset, Until: epoch + offset + 1000, Limit: limit})
	must(t, err)
	return lease
}

func wantLease(t *testing.T, lease delayq.Lease, next int64, want ...delayq.Entry) {
	t.Helper()
	got := slices.SortedFunc(slices.Values(lease.Entries), delayq.CompareEntries)
	if !slices.Equal(got, want) || lease.Next != next {
		t.Fatalf("leased %v with next %d, want %v with next %d", got, lease.Next, want, next)
	}
}

func wantContents(t *testing.T, q delayq.Queue, want ...delayq.Entry) {
	t.Helper()
	got, err := q.Peek(t.Context(), topic, len(want)+1)
	must(t, err)
	size, err := q.Size(t.Context(), topic)
	must(t, err)
	if !slices.Equal(got, want) || size != int64(len(want)) {
		t.Fatalf("the queue holds %d: %v, want %d: %v", size, got[:min(len(got), 10)], len(want), want[:min(len(want), 10)])
	}
}

var conformance = map[string]func(*testing.T, delayq.Queue){
	"empty": func(t *testing.T, q delayq.Queue) {
		must(t, q.Schedule(t.Context(), nil))
		must(t, q.Restore(t.Context(), []delayq.Entry{{Topic: topic, Key: "never", Due: 0}}))
		wantLease(t, leaseAt(t, q, 0, 10), 0)
		wantContents(t, q)
	},
	"the last schedule wins": func(t *testing.T, q delayq.Queue) {
		must(t, q.Schedule(t.Context(), []delayq.Entry{at("a", 1), at("b", 2), at("c", 3), {Topic: "timer", Key: "a", Due: 5}}))
		must(t, q.Schedule(t.Context(), []delayq.Entry{at("a", 9), at("b", 4), {Topic: topic, Key: "b", Due: 0}, {Topic: topic, Key: "c", Due: 0}, at("c", 7)}))
		wantContents(t, q, at("c", 7), at("a", 9))
	},
	"restore only adds": func(t *testing.T, q delayq.Queue) {
		must(t, q.Schedule(t.Context(), []delayq.Entry{at("leased", 0), at("kept", 50)}))
		leaseAt(t, q, 0, 1)
		must(t, q.Restore(t.Context(), []delayq.Entry{at("leased", 0), at("kept", 1), at("new", 2), at("new", 3)}))
		wantContents(t, q, at("new", 2), at("kept", 50), at("leased", 1001))
	},
	"never early": func(t *testing.T, q delayq.Queue) {
		must(t, q.Schedule(t.Context(), []delayq.Entry{at("订单 #1", 0), at("b", 1)}))
		wantLease(t, leaseAt(t, q, -1, 10), epoch)
		wantLease(t, leaseAt(t, q, 0, 10), epoch+1, at("订单 #1", 0))
	},
	"the limit leaves the later ones": func(t *testing.T, q delayq.Queue) {
		must(t, q.Schedule(t.Context(), []delayq.Entry{at("a", 2), at("b", 1), at("c", 3)}))
		wantLease(t, leaseAt(t, q, 5, 1), epoch+2, at("b", 1))
		got, err := q.Peek(t.Context(), topic, 1)
		if err != nil || !slices.Equal(got, []delayq.Entry{at("a", 2)}) {
			t.Fatalf("Peek = %v, %v", got, err)
		}
	},
	"spared entries are passed over": func(t *testing.T, q delayq.Queue) {
		must(t, q.Schedule(t.Context(), []delayq.Entry{at("spared", 0), at("just spared", 1), at("due", 2), at("later", 9)}))
		lease, err := q.Lease(t.Context(), delayq.LeaseRequest{Topic: topic, Now: epoch + 5, Until: epoch + 1000, Limit: 9, After: epoch + 1})
		must(t, err)
		wantLease(t, lease, epoch+9, at("due", 2))
	},
	"a lease runs out": func(t *testing.T, q delayq.Queue) {
		must(t, q.Schedule(t.Context(), []delayq.Entry{at("a", 0)}))
		stale := leaseAt(t, q, 0, 10)
		wantLease(t, leaseAt(t, q, 1000, 10), epoch+1001)
		wantLease(t, leaseAt(t, q, 1001, 10), epoch+2002, at("a", 1001))
		must(t, q.Settle(t.Context(), stale, nil))
		wantContents(t, q, at("a", 2002))
	},
	"settle touches only what is still leased": func(t *testing.T, q delayq.Queue) {
		must(t, q.Schedule(t.Context(), []delayq.Entry{at("done", 0), at("again", 0), at("moved", 0), at("removed", 0)}))
		lease := leaseAt(t, q, 0, 10)
		must(t, q.Schedule(t.Context(), []delayq.Entry{{Topic: topic, Key: "moved", Due: lease.Until}, {Topic: topic, Key: "removed", Due: 0}}))
		for range 2 {
			must(t, q.Settle(t.Context(), lease, []delayq.Entry{at("again", 7), at("again", 8), at("removed", 9), at("stranger", 9)}))
			wantContents(t, q, at("again", 7), at("moved", 1000))
		}
	},
	"batches past the unpack limit": func(t *testing.T, q delayq.Queue) {
		must(t, q.Schedule(t.Context(), numbered(8001, epoch)))
		lease := leaseAt(t, q, 0, 9000)
		must(t, q.Settle(t.Context(), lease, numbered(4001, epoch+5)))
		wantContents(t, q, numbered(4001, epoch+5)...)
	},
	"concurrent leases share nothing": func(t *testing.T, q delayq.Queue) {
		all := numbered(300, epoch)
		must(t, q.Schedule(t.Context(), all))
		var shares [4][]delayq.Entry
		var workers sync.WaitGroup
		for i := range shares {
			workers.Go(func() {
				for next := epoch; next == epoch; {
					lease, err := q.Lease(t.Context(), delayq.LeaseRequest{Topic: topic, Now: epoch, Until: epoch + 1000, Limit: 7})
					if err != nil {
						t.Error(err)
					}
					shares[i], next = append(shares[i], lease.Entries...), lease.Next
				}
			})
		}
		workers.Wait()
		wantLease(t, delayq.Lease{Entries: slices.Concat(shares[:]...)}, 0, all...)
	},
}

func TestConformance(t *testing.T) {
	var url string
	if _, err := exec.LookPath("redis-server"); err != nil && !testenv.InCI() {
		url = "redis://" + miniredis.RunT(t).Addr()
	} else {
		url = testenv.StartRedis(t).URL()
	}
	for name, test := range conformance {
		t.Run("embedded/"+name, func(t *testing.T) { test(t, delayq.NewEmbedded()) })
		t.Run("redis/"+name, func(t *testing.T) { test(t, openRedis(t, url, 0)) })
		t.Run("sharded/"+name, func(t *testing.T) { test(t, openRedis(t, url, 4)) })
	}
}
