package redisq

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"lapse/internal/delayq"
	"lapse/internal/testenv"
)

// rig is a checker on a Redis queue, whose handler finishes every key.
type rig struct {
	*delayq.Checker
	t *testing.T

	mu      sync.Mutex
	handled []string
	log     strings.Builder
}

// startChecker gives the refill these stored entries, none of which may be due.
func startChecker(t *testing.T, q *Queue, stored ...delayq.Entry) *rig {
	r := &rig{t: t}
	r.Checker = delayq.NewChecker(delayq.Config{Queue: q, Log: slog.New(slog.NewTextHandler(r, nil)), Topics: []delayq.Topic{{
		Name: topic, Batch: 100,
		Handle: func(_ context.Context, _ delayq.Source, keys []string) (delayq.Outcome, error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.handled = append(r.handled, keys...)
			return delayq.Outcome{Worked: len(keys)}, nil
		},
		Stored: func(_ context.Context, _ delayq.Entry, dueBy int64, _ int) ([]delayq.Entry, error) {
			return slices.DeleteFunc(slices.Clone(stored), func(e delayq.Entry) bool { return e.Due > dueBy }), nil
		},
	}}})
	r.Start()
	t.Cleanup(r.Stop)
	return r
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *rig) await(what string, done func() bool) {
	r.t.Helper()
	testenv.Eventually(r.t, what, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return done()
	})
}

func (r *rig) awaitLog(fragment string) {
	r.t.Helper()
	r.await("the log to say "+fragment, func() bool { return strings.Contains(r.log.String(), fragment) })
}

func (r *rig) awaitHandled(count int) {
	r.t.Helper()
	r.await("the entries to be handled", func() bool { return len(r.handled) == count })
}

func dueIn(key string, delay time.Duration) delayq.Entry {
	return delayq.Entry{Topic: topic, Key: key, Due: time.Now().Add(delay).UnixMilli()}
}

func TestCheckerRefillsARestartedRedis(t *testing.T) {
	server := testenv.StartRedis(t)
	q := openRedis(t, server.URL(), 2)
	r := startChecker(t, q, dueIn("later", time.Hour))
	refilled := func() bool {
		r.Wake()
		size, err := q.Size(t.Context(), topic)
		return err == nil && size == 1
	}
	testenv.Eventually(t, "the first refill", refilled)

	server.Stop()
	testenv.Eventually(t, "the outage to show", func() bool {
		r.Wake()
		return r.Status().QueueErr != nil
	})
	must(t, server.Start())
	testenv.Eventually(t, "the refill after the outage", refilled)
	r.Schedule([]delayq.Entry{dueIn("soon", 20*time.Millisecond)})
	r.awaitHandled(1)
}

func TestEvictionIsWarnedOfOnceRedisIsReachable(t *testing.T) {
	t.Parallel()
	server := testenv.StartRedis(t, "--maxmemory-policy", "allkeys-lru", "--rename-command", "CONFIG", "")
	server.Stop()
	r := startChecker(t, openRedis(t, server.URL(), 0))
	r.awaitLog("the queue is failing")
	must(t, server.Start())
	r.awaitLog("policy=allkeys-lru")

	safe := openRedis(t, testenv.StartRedis(t, "--maxmemory-policy", "volatile-lru").URL(), 0)
	must(t, safe.eachEvictingMaster(t.Context(), func(_, policy string) { t.Errorf("%s spares keys with no expiry", policy) }))
}

type exchangeCounter struct{ atomic.Int64 }

func (*exchangeCounter) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (*exchangeCounter) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }
func (c *exchangeCounter) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		c.Add(1)
		return next(ctx, commands)
	}
}

func TestAKeyOfTheWrongTypeIsAnErrorAndNoSpin(t *testing.T) {
	server := testenv.StartRedis(t)
	for _, shards := range []int{1, 4} {
		q := openRedis(t, server.URL(), shards)
		key := q.key(shardID{topic, 0})
		must(t, server.Client().Set(t.Context(), key, "text", 0).Err())
		var exchanges exchangeCounter
		q.client.AddHook(&exchanges)
		began := time.Now()
		r := startChecker(t, q)
		r.Schedule(numbered(20, began.UnixMilli()))
		r.awaitLog("the key " + key + " is not a sorted set")
		// The next cron tick is the end of the time in which a spin would show.
		failing := r.Status().LastRun
		testenv.Eventually(t, "a later run", func() bool { return r.Status().LastRun.Sub(failing) > 300*time.Millisecond })
		if got, most := exchanges.Load(), 30+int64(time.Since(began)/(25*time.Millisecond)); got == 0 || got > most {
			t.Errorf("%d exchanges with Redis, want %d at most", got, most)
		}
		must(t, server.Client().Del(t.Context(), key).Err())
		r.awaitHandled(20)
		r.Stop()
	}
}

func TestInvalidMembersReachNoHandler(t *testing.T) {
	server := testenv.StartRedis(t)
	for _, shards := range []int{1, 4} {
		q := openRedis(t, server.URL(), shards)
		var junk []redis.Z
		for _, entry := range numbered(25, 0) {
			for _, tail := range []string{"\xff", "\x00", strings.Repeat("x", maxMemberBytes)} {
				junk = append(junk, redis.Z{Member: entry.Key + tail, Score: 1})
			}
		}
		must(t, server.Client().ZAdd(t.Context(), q.key(shardID{topic, 0}), junk...).Err())
		if shown, err := q.Peek(t.Context(), topic, 10); err != nil || len(shown) != 0 {
			t.Errorf("Peek = %v, %v", shown, err)
		}
		longest := strings.Repeat("é", maxMemberBytes/2)
		r := startChecker(t, q)
		r.Schedule([]delayq.Entry{dueIn(longest, 0)})
		r.await("the real entry to be handled, and the junk to go", func() bool {
			size, err := q.Size(t.Context(), topic)
			return len(r.handled) > 0 && err == nil && size == 0
		})
		if r.Stop(); !slices.Equal(r.handled, []string{longest}) {
			t.Errorf("the handler got %q", r.handled)
		}
	}
}
