package redisq

import (
	"lapse/internal/delayq"

	"math"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"

	"lapse/internal/testenv"
)

func TestFewerShardsLeaveNoKeyBehind(t *testing.T) {
	server := testenv.StartRedis(t)
	many, few := openRedis(t, server.URL(), MaxShards), openRedis(t, server.URL(), 2)
	entries := numbered(3000, epoch)
	must(t, many.Schedule(t.Context(), entries))
	last := many.key(shardID{topic, MaxShards - 1})
	for _, entry := range numbered(2*movePage, epoch) {
		must(t, server.Client().ZAddNX(t.Context(), last, redis.Z{Member: entry.Key, Score: float64(epoch + 7)}).Err())
	}
	must(t, server.Client().ZAdd(t.Context(), last,
		redis.Z{Member: "\xff", Score: math.Inf(-1)}, redis.Z{Member: "\x00", Score: math.Inf(1)}, redis.Z{Member: "leased", Score: delayq.LeaseScore(epoch)}).Err())

	must(t, server.Client().ConfigSet(t.Context(), "maxmemory", "1").Err())
	if _, err := few.emptyShards(t.Context(), shardRange(topic, 2, MaxShards)); err == nil {
		t.Fatal("a full Redis took the moved entries")
	}
	must(t, server.Client().ConfigSet(t.Context(), "maxmemory", "0").Err())
	_, err := few.emptyShards(t.Context(), shardRange(topic, 2, MaxShards))
	must(t, err)

	if keys := server.Client().Keys(t.Context(), "*").Val(); len(keys) != 2 {
		t.Errorf("the keys are %q, want two", keys)
	}
	for _, q := range []*Queue{few, many} {
		wantContents(t, q, append(slices.Clone(entries), at("leased", 1))...)
	}
}

func TestAMoveKeepsAnEntryThatChangedMeanwhile(t *testing.T) {
	client := testenv.StartRedis(t).Client()
	must(t, client.ZAdd(t.Context(), "set", redis.Z{Member: "same", Score: 1.5}, redis.Z{Member: "changed", Score: 2}).Err())
	must(t, client.Eval(t.Context(), removeUnchangedScript, []string{"set"}, "same", 1.5, "changed", 3, "gone", 4).Err())
	if left := client.ZRange(t.Context(), "set", 0, -1).Val(); !slices.Equal(left, []string{"changed"}) {
		t.Errorf("%q are left", left)
	}
}
