package redisq

import (
	"lapse/internal/delayq"

	"math"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"lapse/internal/testenv"
)

func TestRedisKeysAndScores(t *testing.T) {
	server := testenv.StartRedis(t)
	q := openRedis(t, server.URL(), 0)
	wantScore := func(want float64) {
		t.Helper()
		if got, err := server.Client().ZScore(t.Context(), "lapse:"+t.Name()+":close:0", "A-1").Result(); got != want {
			t.Fatalf("score = %f, %v; want %f", got, err, want)
		}
	}
	must(t, q.Schedule(t.Context(), []delayq.Entry{at("A-1", 0)}))
	wantScore(float64(epoch))
	leaseAt(t, q, 0, 1)
	wantScore(float64(epoch) + 1000.5)
}

func TestRedisDrainsWhenFullAndAfterScriptFlush(t *testing.T) {
	server := testenv.StartRedis(t)
	q := openRedis(t, server.URL(), 0)
	must(t, q.Schedule(t.Context(), []delayq.Entry{at("a", 0), at("b", 0), at("c", 99)}))
	must(t, server.Client().ConfigSet(t.Context(), "maxmemory", "1").Err())

	err := q.Schedule(t.Context(), []delayq.Entry{at("new", 0), {Topic: topic, Key: "c", Due: 0}})
	if err == nil || !strings.Contains(err.Error(), "OOM") {
		t.Fatalf("adding to a full Redis: %v", err)
	}
	for _, again := range [][]delayq.Entry{{at("a", 0), at("b", 0)}, {at("b", 5)}} {
		must(t, server.Client().ScriptFlush(t.Context()).Err())
		lease := leaseAt(t, q, 0, 10)
		wantLease(t, lease, epoch+1001, at("a", 0), at("b", 0))
		must(t, q.Settle(t.Context(), lease, again))
	}
	wantContents(t, q, at("b", 5))
}

func TestRedisJunkIsHarmless(t *testing.T) {
	server := testenv.StartRedis(t)
	for _, shards := range []int{1, 4} {
		q := openRedis(t, server.URL(), shards)
		must(t, server.Client().ZAdd(t.Context(), q.key(shardID{topic, 0}),
			redis.Z{Member: "-inf", Score: math.Inf(-1)}, redis.Z{Member: "negative", Score: -5}, redis.Z{Member: ""},
			redis.Z{Member: "fraction", Score: 7.25}, redis.Z{Member: "inf", Score: math.Inf(1)}).Err())
		lease := leaseAt(t, q, 0, 10)
		wantLease(t, lease, epoch+1001,
			delayq.Entry{Topic: topic, Key: "", Due: 1}, delayq.Entry{Topic: topic, Key: "-inf", Due: 1}, delayq.Entry{Topic: topic, Key: "negative", Due: 1}, delayq.Entry{Topic: topic, Key: "fraction", Due: 8})
		must(t, q.Settle(t.Context(), lease, nil))
		wantLease(t, leaseAt(t, q, 0, 10), 1<<53)
		wantContents(t, q, delayq.Entry{Topic: topic, Key: "inf", Due: 1 << 53})
	}
}

func TestRedisFailingShardStopsNoOther(t *testing.T) {
	server := testenv.StartRedis(t)
	q := openRedis(t, server.URL(), 4)
	broken := shardID{topic, 0}
	must(t, server.Client().Set(t.Context(), q.key(broken), "not a sorted set", 0).Err())
	entries := numbered(100, epoch)
	lost := len(q.byShard(entries)[broken])

	if missed := delayq.Unwritten(entries, q.Schedule(t.Context(), entries)); len(missed) != lost || lost == 0 {
		t.Fatalf("%d entries were reported as unwritten, want %d", len(missed), lost)
	}
	lease, err := q.Lease(t.Context(), delayq.LeaseRequest{Topic: topic, Now: epoch, Until: epoch + 1000, Limit: 100})
	if err == nil || len(lease.Entries) != 100-lost {
		t.Fatalf("leased %d with error %v, want %d and an error", len(lease.Entries), err, 100-lost)
	}
	must(t, q.Settle(t.Context(), lease, nil))
	if size, err := q.Size(t.Context(), topic); err == nil {
		t.Fatalf("Size = %d without an error, though a shard is unreadable", size)
	}
}

func TestRedisGivesUpOnASilentServer(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { must(t, silent.Close()) }()
	began := time.Now()
	_, err = openRedis(t, "redis://"+silent.Addr().String(), 0).Lease(t.Context(), delayq.LeaseRequest{Topic: topic, Now: epoch, Until: epoch + 1, Limit: 1})
	if took := time.Since(began); err == nil || took > 4*exchangeTimeout {
		t.Fatalf("Lease returned %v after %s", err, took)
	}
}

func TestRedisNeverShowsThePassword(t *testing.T) {
	for _, url := range []string{
		"", "hunter2", "http://:hunter2@host", "redis://:hunter2@", "redis://:hunter2@host:port", "redis://:hunter2@host/db",
		"redis://:hunter2%zz@host", "redis://u:1/hunter2@host", "redis://u:1?hunter2@host", "redis://u:1#hunter2@host",
		"redis://host?password=hunter2", "redis://:hunter2@a,b", "redis+cluster://:hunter2@a,b/1", "redis+cluster://:hunter2@a,",
		"redis+cluster://:hunter2@a?read_only=true", "redis+sentinel://:hunter2@a", "redis+sentinel://a/m/db?password=hunter2",
		"redis+sentinel://a/m?password=x&hunter2", "redis+sentinel://a/m?password=x#hunter2", "redis+sentinel://a/m?password=hunter2%zz",
		"redis+sentinel://a/m?password=hunter2&route_randomly=true", "redis+cluster://a:99999", "redis+cluster://u:1,hunter2/@a",
	} {
		if _, err := New(Config{URL: url}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("New(%q) = %v", url, err)
		}
	}

	for name, args := range map[string][]string{
		"wrong password":     {"--requirepass", "other"},
		"server quotes AUTH": {"--rename-command", "AUTH", "", "--rename-command", "HELLO", ""},
	} {
		q := openRedis(t, "redis://:hunter2@"+testenv.StartRedis(t, args...).Addr(), 0)
		entries := []delayq.Entry{at("a", 0)}
		err := q.Schedule(t.Context(), entries)
		if len(delayq.Unwritten(entries, err)) != 1 || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: Schedule = %v", name, err)
		}
	}
}
