package redisq

import (
	"lapse/internal/delayq"

	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	upkeepGap = 10 * time.Second
	movePage  = 1000
)

// KeepUp implements [delayq.Upkeeper]. It repeats, because Redis may be away at first, a failover brings
// a new master, and in a rolling change other instances still write to their own number of shards.
// Hosted servers bill each command, so once the extra shards are empty it looks at one of them in each round.
func (q *Queue) KeepUp(ctx context.Context, topics []string, log *slog.Logger) {
	var warned sync.Map
	for round, tidy := 0, false; ; round++ {
		err := q.eachEvictingMaster(ctx, func(address, policy string) {
			if _, known := warned.LoadOrStore(address, true); !known {
				log.Warn("Redis may evict the queue, which would leave closing to the slower sweep; set maxmemory-policy to noeviction",
					"server", address, "policy", policy)
			}
		})
		first, end := q.shards, MaxShards
		if tidy && first < end {
			first += round % (end - first)
			end = first + 1
		}
		tidy = true
		for _, topic := range topics {
			found, failure := q.emptyShards(ctx, shardRange(topic, first, end))
			err, tidy = errors.Join(err, failure), tidy && !found && failure == nil
		}
		if err != nil && ctx.Err() == nil {
			// The checker warns of an outage, and once is enough.
			log.Debug("the queue's upkeep failed and will be retried", "error", q.describe("upkeep", err))
		}
		select {
		case <-time.After(upkeepGap):
		case <-ctx.Done():
			return
		}
	}
}

// eachEvictingMaster calls found, maybe concurrently, for masters whose policy can drop keys that have no expiry.
// It asks by INFO, since managed servers often forbid CONFIG.
func (q *Queue) eachEvictingMaster(ctx context.Context, found func(address, policy string)) error {
	ask := func(server redis.Cmdable, address string) error {
		ctx, cancel := context.WithTimeout(ctx, exchangeTimeout)
		defer cancel()
		info, err := server.Info(ctx, "memory").Result()
		for line := range strings.Lines(info) {
			if policy, ok := strings.CutPrefix(line, "maxmemory_policy:"); ok && strings.HasPrefix(policy, "allkeys-") {
				found(address, strings.TrimSpace(policy))
			}
		}
		return err
	}
	if q.masters.client == nil {
		return ask(q.client, q.address)
	}
	return q.masters.client.ForEachMaster(ctx, func(_ context.Context, master *redis.Client) error {
		return ask(master, master.Options().Addr)
	})
}

// emptyShards moves entries out of the sets that a higher number of shards left behind. Instances
// still on that number read the lower sets as well, so nothing is hidden from them, or moved back.
func (q *Queue) emptyShards(ctx context.Context, extra []shardID) (found bool, failure error) {
	sizes, failure := q.sizes(ctx, extra)
	for shard, size := range sizes {
		found = found || size.Val() > 0
		for left := size.Val(); left > 0 && ctx.Err() == nil; left -= movePage {
			if err := q.moveSome(ctx, shard); err != nil {
				failure = cmp.Or(failure, err)
				break
			}
		}
	}
	return found, failure
}

// moveSome adds before it removes, and removes only what is unchanged, so no failure or race loses an entry.
func (q *Queue) moveSome(ctx context.Context, from shardID) error {
	members, err := q.firstMembers(ctx, []shardID{from}, movePage)
	if err != nil {
		return err
	}
	var removals []any
	for _, member := range members {
		removals = append(removals, member.Member, member.Score)
	}
	err = q.write(ctx, "move", validEntries(from.topic, members), func(pipe redis.Pipeliner, key string, group []delayq.Entry) []*redis.IntCmd {
		added := make([]redis.Z, len(group))
		for i, entry := range group {
			added[i] = redis.Z{Score: float64(entry.Due), Member: entry.Key}
		}
		// Of two due times the earlier is safe: the handler puts off what is not due yet.
		return []*redis.IntCmd{pipe.ZAddLT(ctx, key, added...)}
	})
	if err != nil {
		return err
	}
	return q.pipeline(ctx, []shardID{from}, func(pipe redis.Pipeliner, shard shardID) {
		pipe.Eval(ctx, removeUnchangedScript, []string{q.key(shard)}, removals...)
	})
}
