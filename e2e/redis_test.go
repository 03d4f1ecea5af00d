package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

func redisKeys(t *testing.T, redis *testenv.Redis, pattern string) []string {
	t.Helper()
	keys, err := redis.Client().Keys(t.Context(), pattern).Result()
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

// closeEntries reads the close queue as redis-cli would show it: order ids and their scores.
func closeEntries(t *testing.T, redis *testenv.Redis) map[string]int64 {
	t.Helper()
	entries := map[string]int64{}
	for _, key := range redisKeys(t, redis, "*:close:*") {
		members, err := redis.Client().ZRangeWithScores(t.Context(), key, 0, -1).Result()
		if err != nil {
			t.Fatal(err)
		}
		for _, member := range members {
			entries[fmt.Sprint(member.Member)] = int64(member.Score)
		}
	}
	return entries
}

// awaitEntries waits until the close queue holds just these orders, each scored with its closes_at.
func awaitEntries(t *testing.T, redis *testenv.Redis, orders ...harness.Order) {
	t.Helper()
	want := map[string]int64{}
	for _, order := range orders {
		want[order.ID] = order.ClosesAt.UnixMilli()
	}
	testenv.Eventually(t, fmt.Sprint("Redis to hold ", want), func() bool { return maps.Equal(closeEntries(t, redis), want) })
}

func TestTheRedisScoreIsClosesAt(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	api := harness.Start(t, harness.WithRedis(redis), harness.WithoutSweep(), harness.Setting("REDIS_PREFIX", "shop")).API
	request := harness.Due("A-1001", time.Hour)
	request.Grace = "90s"
	order := api.Create(request).Must(t)
	if got := order.ClosesAt.Sub(order.ExpiresAt); got != 90*time.Second {
		t.Errorf("closes_at is %s after expires_at, want the grace", got)
	}
	awaitEntries(t, redis, order)

	if keys := redisKeys(t, redis, "*"); len(keys) != 1 || !regexp.MustCompile(`^shop:[^:]+:close:0$`).MatchString(keys[0]) {
		t.Errorf("keys are %q, want one shop:<deployment>:close:0", keys)
	}

	moved := api.MoveDeadline(order.ID, time.Minute).Must(t)
	awaitEntries(t, redis, moved)

	api.Create(harness.Due("short", time.Millisecond)).Must(t)
	api.AwaitTimeout("short")
	awaitEntries(t, redis, moved)
}

func TestTwoDeploymentsShareOneRedis(t *testing.T) {
	t.Parallel()
	shared := harness.WithRedis(testenv.StartRedis(t))
	first := harness.Start(t, shared, harness.WithoutSweep()).API
	second := harness.Start(t, shared, harness.WithoutSweep()).API
	ids := first.CreateMany("A", 20, 500*time.Millisecond)
	second.CreateMany("A", 20, time.Hour)

	expectClosedByQueue(t, first, len(ids))
	second.Audit().Expect(t, harness.Pending, ids...)
}

func TestOrdersEndRightAfterFLUSHALL(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	server := harness.Start(t, harness.WithRedis(redis))
	api := server.API
	later := api.Create(harness.Due("later", time.Hour)).Must(t)
	ids := api.BuildBacklog("A", 200)
	testenv.Eventually(t, "every order to reach Redis", func() bool { return len(closeEntries(t, redis)) == len(ids)+1 })
	if err := redis.Client().FlushAll(t.Context()).Err(); err != nil {
		t.Fatal(err)
	}
	api.Pay(ids[0], "P-1").Must(t)
	api.Resume()

	server.AwaitPending(1)
	ledger := api.Audit()
	ledger.Expect(t, harness.Paid, ids[0])
	ledger.Expect(t, harness.TimedOut, ids[1:]...)
	awaitEntries(t, redis, later)
}

func TestOrdersEndRightWhileRedisIsStopped(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	server := harness.Start(t, harness.WithRedis(redis))
	api := server.API
	before := api.BuildBacklog("before", 100)
	redis.Stop()
	api.Resume()

	during := api.CreateMany("during", 100, 500*time.Millisecond)
	later := api.Create(harness.Due("later", time.Hour)).Must(t)
	api.Create(harness.Due("paid", time.Hour)).Must(t)
	api.Pay("paid", "P-1").Must(t)
	api.Ready().Must(t)

	server.AwaitPending(1)
	ledger := api.Audit()
	ledger.Expect(t, harness.TimedOut, before...)
	ledger.Expect(t, harness.TimedOut, during...)
	ledger.Expect(t, harness.Paid, "paid")
	api.AwaitStatus("status to show Redis down, and the sweep at work", func(s harness.Status) bool {
		return !s.Queue.Reachable && s.ClosedBy == harness.ClosedBy{Sweep: len(before) + len(during)}
	})

	// Redis comes back empty, and takes up its work with no restart.
	if err := redis.Start(); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the refill", func() bool { return closeEntries(t, redis)[later.ID] == later.ClosesAt.UnixMilli() })
	testenv.Eventually(t, "a close by the queue", func() bool {
		api.AwaitTimeout(api.Create(harness.Due("", 100*time.Millisecond)).Must(t).ID)
		status := api.Status()
		return status.Queue.Reachable && status.ClosedBy.Queue > 0
	})
}

func TestUnreachableRedisAtStartIsAWarning(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Setting("REDIS_URL", "redis://"+holdPort(t)))
	warning := regexp.MustCompile(`level=WARN .*redis://`)
	testenv.Eventually(t, "a warning about Redis", func() bool { return warning.MatchString(server.Log()) })

	server.API.Ready().Must(t)
	server.API.Create(harness.Due("A", time.Millisecond)).Must(t)
	server.API.AwaitTimeout("A")
	if queue := server.API.Status().Queue; queue.Backend != "redis" || queue.Reachable {
		t.Errorf("status shows the queue as %+v, want an unreachable redis", queue)
	}
}

func TestAnIdleInstanceSendsRedisUnderTenCommandsASecond(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	server, _ := startWithCheck(t, harness.WithRedis(redis))
	server.API.Create(harness.Due("A", time.Hour)).Must(t)
	server.API.AwaitSweepPast(server.API.Status().ServerTime) // and so past the start's own work
	commands := func() int {
		count, _ := strconv.Atoi(redis.Client().InfoMap(t.Context(), "stats").Item("Stats", "total_commands_processed"))
		return count
	}
	const seconds = 12
	before, began := commands(), time.Now()
	time.Sleep(seconds * time.Second) // the time that is measured
	if sent := commands() - before; sent < seconds || float64(sent) >= 10*time.Since(began).Seconds() {
		t.Errorf("%d commands in %s, those inside scripts included", sent, time.Since(began))
	}
}
