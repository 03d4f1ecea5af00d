package faults

import (
	"fmt"
	"math"
	"strings"
	"syscall"

	"github.com/redis/go-redis/v9"

	"lapse/internal/jobs"
)

func (r *rig) tellRedis(command ...any) {
	r.t.Helper()
	must(r.t, r.redis.Client().Do(r.t.Context(), command...).Err())
}

func (r *rig) redisInfoHas(section, text string) bool {
	r.t.Helper()
	info, err := r.redis.Client().Info(r.t.Context(), section).Result()
	must(r.t, err)
	return strings.Contains(info, text)
}

// awaitQueue waits until every instance says that it can, or cannot, reach the queue.
func (r *rig) awaitQueue(reachable bool) {
	r.t.Helper()
	for _, in := range r.instances {
		r.await(fmt.Sprint("status to show queue.reachable as ", reachable), func() bool {
			reply := r.status(in.API)
			return reply.Err == nil && reply.Value.Queue.Reachable == reachable
		})
	}
}

func flushRedis(r *rig) (repair func()) {
	for aim := range aims {
		id := r.probe(2 * probeTimeout << aim)
		r.await(id+" to be scheduled", func() bool { return r.entries()[id].key != "" || r.timedOut(id) })
		r.tellRedis("flushall")
		if !r.leased(id) && r.is(id, fmt.Sprint("closes_at > ", r.now().UnixMilli())) {
			return nil
		}
	}
	r.t.Fatal("no flush came before its probe was due")
	return nil
}

func stopRedis(r *rig) (repair func()) {
	r.redis.Stop()
	r.awaitQueue(false)
	r.expectClosing()
	return func() { must(r.t, r.redis.Start()) }
}

func fillRedis(r *rig) (repair func()) {
	r.tellRedis("config", "resetstat")
	r.tellRedis("config", "set", "maxmemory", 1)
	r.await("Redis to refuse a write", func() bool { return r.redisInfoHas("errorstats", "errorstat_OOM") })
	r.expectClosing()
	return func() { r.tellRedis("config", "set", "maxmemory", 0) }
}

func silenceRedis(r *rig) (repair func()) {
	must(r.t, syscall.Kill(r.redis.Pid(), syscall.SIGSTOP))
	r.awaitQueue(false)
	r.expectClosing()
	return func() { must(r.t, syscall.Kill(r.redis.Pid(), syscall.SIGCONT)) }
}

func flushScripts(r *rig) (repair func()) {
	cached := func() bool { return !r.redisInfoHas("memory", "number_of_cached_scripts:0") }
	r.await("Redis to have scripts to lose", cached)
	r.tellRedis("script", "flush")
	r.await("Lapse to send its scripts again", cached)
	r.expectClosing()
	return nil
}

// addJunk puts members that are no order's, and some that could not be, ahead of all real ones.
func addJunk(r *rig) (repair func()) {
	junk := []redis.Z{{Member: ""}, {Member: "nul\x00"}, {Member: "not UTF-8 \xff"}, {Member: strings.Repeat("long", 1000)}, {Score: math.Inf(-1), Member: "first"}}
	for i := range 2*jobs.CloseBatch + 1 {
		junk = append(junk, redis.Z{Score: float64(i + 1), Member: fmt.Sprint("junk-", i)})
	}
	must(r.t, r.redis.Client().ZAdd(r.t.Context(), r.awaitStandingEntry().key, junk...).Err())
	r.expectClosing()
	r.await("the junk to be cleared away", func() bool {
		entries := r.entries()
		for _, member := range junk {
			if _, left := entries[member.Member.(string)]; left {
				return false
			}
		}
		return true
	})
	return nil
}

func failOverSentinel(r *rig) (repair func()) {
	r.sentinel.AwaitHealthy()
	master := r.sentinel.Master()
	master.Stop()
	r.expectClosing()
	r.sentinel.AwaitFailover(master)
	r.awaitQueue(true)
	return func() { must(r.t, master.Start()) }
}

func loseClusterMaster(r *rig) (repair func()) {
	r.cluster.AwaitHealthy()
	master := r.awaitStandingEntry().server
	master.Stop()
	r.expectClosing()
	r.cluster.AwaitHealthy()
	r.awaitQueue(true)
	return func() {
		must(r.t, master.Start())
		r.cluster.AwaitHealthy()
	}
}
