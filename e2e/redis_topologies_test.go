package e2e

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

func TestRedisWithPasswordAndTLS(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE may not be read here")
	}
	const password, sentinelPassword = "data-hunter2", "sentinel-hunter2"
	certificate := testenv.NewCertificate(t)
	master := certificate.StartRedis(t, password)
	for name, url := range map[string]string{
		"standalone": "rediss://:" + password + "@" + master,
		"cluster":    "rediss+cluster://:" + password + "@" + certificate.StartCluster(t, password),
		"sentinel": "rediss+sentinel://:" + sentinelPassword + "@" + certificate.StartSentinel(t, sentinelPassword, master, password) +
			"/" + testenv.SentinelMaster + "?password=" + password,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Loading the system's roots can time the first handshake out, and only the first failure is logged at once.
			server := harness.Start(t, harness.Setting("REDIS_URL", url), harness.WithoutSweep(),
				harness.Env("SSL_CERT_FILE", testenv.NewCertificate(t).File), harness.Env("SSL_CERT_DIR", t.TempDir()))
			testenv.Eventually(t, "an unknown authority to be refused", func() bool {
				return strings.Contains(server.Log(), "certificate signed by unknown authority")
			})
			server.Restart(harness.Env("SSL_CERT_FILE", certificate.File))
			expectClosedByQueue(t, server.API, len(server.API.CreateMany("A", 40, 50*time.Millisecond)))
			if strings.Contains(server.Log(), "hunter2") {
				t.Errorf("a password is in the log: %s", server.Log())
			}
		})
	}
}

func TestTheQueueClosesOrdersAgainAfterAFailover(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) (url string, master *testenv.Redis){
		"sentinel": func(t *testing.T) (string, *testenv.Redis) {
			servers := testenv.StartSentinel(t)
			return servers.URL(), servers.Master()
		},
		"cluster": func(t *testing.T) (string, *testenv.Redis) {
			servers := testenv.StartCluster(t, 1)
			return servers.URL(), servers.Masters()[0]
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, master := start(t)
			api := harness.Start(t, harness.Setting("REDIS_URL", url), harness.WithoutSweep()).API
			before := api.BuildBacklog("before", 100)
			master.Stop()
			api.Resume()
			during := api.CreateMany("during", 100, 50*time.Millisecond)
			expectClosedByQueue(t, api, len(before)+len(during))
		})
	}
}

func TestARollingChangeOfShardsLosesNothing(t *testing.T) {
	t.Parallel()
	for name, shards := range map[string]struct{ from, to string }{"up": {"2", "8"}, "down": {"8", "2"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			redis := testenv.StartRedis(t)
			db := harness.WithDatabase(testenv.NewDatabase(t, testenv.Postgres))
			start := func(shards string) *harness.Server {
				return harness.Start(t, db, harness.WithRedis(redis), harness.WithoutSweep(), harness.Setting("REDIS_SHARDS", shards))
			}
			first, second := start(shards.from), start(shards.from)
			ids := first.API.BuildBacklog("before", 50)
			first.Restart(harness.Setting("REDIS_SHARDS", shards.to))
			ids = slices.Concat(ids, first.API.CreateMany("new", 50, time.Millisecond), second.API.CreateMany("old", 50, time.Millisecond))
			first.API.Resume()
			first.AwaitPending(0)

			first.API.Pause()
			ids = append(ids, second.API.CreateMany("last", 50, time.Millisecond)...)
			second.Kill()
			second.Start(harness.Setting("REDIS_SHARDS", shards.to))
			first.API.Resume()
			first.AwaitPending(0)
			first.API.Audit().Expect(t, harness.TimedOut, ids...)
			testenv.Eventually(t, "Redis to be empty", func() bool { return len(redisKeys(t, redis, "*")) == 0 })
		})
	}
}

func TestMovingToAnotherRedisLosesNothing(t *testing.T) {
	t.Parallel()
	from, to := testenv.StartRedis(t), testenv.StartRedis(t, "--maxmemory-policy", "allkeys-lru")
	server := harness.Start(t, harness.WithRedis(from), harness.WithoutSweep(), harness.Setting("REDIS_SHARDS", "4"))
	later := server.API.Create(harness.Due("later", time.Hour)).Must(t)
	ids := server.API.BuildBacklog("A", 100)
	testenv.Eventually(t, "four sets", func() bool { return len(redisKeys(t, from, "*")) == 4 })

	server.Restart(harness.WithRedis(to))
	server.API.Resume()
	server.AwaitPending(1)
	server.API.Audit().Expect(t, harness.TimedOut, ids...)
	awaitEntries(t, to, later)
	testenv.Eventually(t, "a warning of eviction", func() bool { return strings.Contains(server.Log(), "policy=allkeys-lru") })
}
