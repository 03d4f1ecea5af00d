// Package redisq is the delay queue in Redis: standalone, behind Sentinel, or on a Cluster.
package redisq

import (
	"lapse/internal/delayq"

	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/redis/go-redis/v9"
)

// Queue keeps entries in sorted sets: the member is the entry's key and the score its due time.
type Queue struct {
	client    redis.UniversalClient
	masters   *clusterMasters
	namespace string
	shards    int
	address   string
	secrets   secrets
}

type shardID struct {
	topic  string
	number int
}

func (q *Queue) key(shard shardID) string {
	return q.namespace + shard.topic + ":" + strconv.Itoa(shard.number)
}

// byShard groups entries, keeping their order. Every instance must hash alike.
func (q *Queue) byShard(entries []delayq.Entry) map[shardID][]delayq.Entry {
	groups := map[shardID][]delayq.Entry{}
	for _, entry := range entries {
		shard := shardID{entry.Topic, int(int64(crc32.ChecksumIEEE([]byte(entry.Key))) % int64(q.shards))}
		groups[shard] = append(groups[shard], entry)
	}
	return groups
}

// shardRange lists a topic's shards from first up to, but without, end.
func shardRange(topic string, first, end int) []shardID {
	var shards []shardID
	for number := first; number < end; number++ {
		shards = append(shards, shardID{topic, number})
	}
	return shards
}

const maxMemberBytes = 1024

// isValidMember tells a possible key from a stranger's junk, for which a database would reject a whole batch.
func isValidMember(member string) bool {
	return len(member) <= maxMemberBytes && utf8.ValidString(member) && !strings.ContainsRune(member, 0)
}

// Schedule implements [delayq.Queue]. A full Redis takes the removals and refuses the rest.
func (q *Queue) Schedule(ctx context.Context, entries []delayq.Entry) error {
	return q.write(ctx, "schedule", entries, func(pipe redis.Pipeliner, key string, group []delayq.Entry) []*redis.IntCmd {
		latest := make(map[string]int64, len(group))
		for _, entry := range group {
			latest[entry.Key] = entry.Due
		}
		var removed []any
		var added []redis.Z
		for member, due := range latest {
			if due == 0 {
				removed = append(removed, member)
			} else {
				added = append(added, redis.Z{Score: float64(due), Member: member})
			}
		}
		var commands []*redis.IntCmd
		if len(removed) > 0 {
			commands = append(commands, pipe.ZRem(ctx, key, removed...))
		}
		if len(added) > 0 {
			commands = append(commands, pipe.ZAdd(ctx, key, added...))
		}
		return commands
	})
}

// Restore implements [delayq.Queue].
func (q *Queue) Restore(ctx context.Context, entries []delayq.Entry) error {
	return q.write(ctx, "restore", entries, func(pipe redis.Pipeliner, key string, group []delayq.Entry) []*redis.IntCmd {
		added := make([]redis.Z, 0, len(group))
		seen := make(map[string]bool, len(group)) // Servers differ on a member named twice in one ZADD NX.
		for _, entry := range group {
			if entry.Due != 0 && !seen[entry.Key] {
				seen[entry.Key] = true
				added = append(added, redis.Z{Score: float64(entry.Due), Member: entry.Key})
			}
		}
		if len(added) == 0 {
			return nil
		}
		return []*redis.IntCmd{pipe.ZAddNX(ctx, key, added...)}
	})
}

// write sends each shard its commands, and tells which entries missed out when only some shards fail.
func (q *Queue) write(ctx context.Context, action string, entries []delayq.Entry,
	send func(pipe redis.Pipeliner, key string, group []delayq.Entry) []*redis.IntCmd,
) error {
	groups := q.byShard(entries)
	sent := make(map[shardID][]*redis.IntCmd, len(groups))
	err := q.describe(action, q.pipeline(ctx, slices.Collect(maps.Keys(groups)), func(pipe redis.Pipeliner, shard shardID) {
		sent[shard] = send(pipe, q.key(shard), groups[shard])
	}))
	var missed []delayq.Entry
	for shard, group := range groups {
		commands, tried := sent[shard]
		if !tried || slices.ContainsFunc(commands, func(command *redis.IntCmd) bool { return command.Err() != nil }) {
			missed = append(missed, group...)
		}
	}
	if err != nil && len(missed) > 0 {
		return &delayq.PartialWriteError{Cause: err, Unwritten: missed}
	}
	return err
}

// Lease implements [delayq.Queue]. It takes from the shard with the oldest entry first.
func (q *Queue) Lease(ctx context.Context, request delayq.LeaseRequest) (delayq.Lease, error) {
	lease := delayq.Lease{Topic: request.Topic, Until: request.Until, Shards: map[int][]delayq.Entry{}}
	heads, failure := q.heads(ctx, request)
	for _, head := range heads {
		if len(lease.Entries) < request.Limit && head.due <= request.Now {
			failure = cmp.Or(failure, q.leaseShard(ctx, head.shard, request, &lease))
		} else {
			lease.Next = delayq.Sooner(lease.Next, head.due)
		}
	}
	return lease, q.describe("lease", failure)
}

// lowestScore is where the request's range of scores begins, as ZRANGEBYSCORE takes it.
func lowestScore(request delayq.LeaseRequest) string {
	if request.After == 0 {
		return "-inf"
	}
	return "(" + strconv.FormatInt(request.After, 10)
}

type shardHead struct {
	shard shardID
	due   int64
}

// heads lists the shards that answer and hold something, soonest first.
// A lone shard is taken to be due, since asking would cost as much as leasing.
func (q *Queue) heads(ctx context.Context, request delayq.LeaseRequest) ([]shardHead, error) {
	if q.shards == 1 {
		return []shardHead{{shardID{request.Topic, 0}, request.Now}}, nil
	}
	replies := make(map[shardID]*redis.Cmd, q.shards)
	failure := q.pipeline(ctx, shardRange(request.Topic, 0, q.shards), func(pipe redis.Pipeliner, shard shardID) {
		replies[shard] = pipe.Eval(ctx, headScript, []string{q.key(shard)}, lowestScore(request))
	})
	var heads []shardHead
	for shard, reply := range replies {
		score, err := reply.Text()
		if err != nil || score == "" {
			continue
		}
		due, err := parseDue(score)
		failure = cmp.Or(failure, err)
		heads = append(heads, shardHead{shard, due})
	}
	slices.SortFunc(heads, func(a, b shardHead) int { return cmp.Compare(a.due, b.due) })
	return heads, failure
}

// leaseShard adds one shard's due entries to lease, and drops the junk among them.
func (q *Queue) leaseShard(ctx context.Context, shard shardID, request delayq.LeaseRequest, lease *delayq.Lease) error {
	var command *redis.Cmd
	if err := q.pipeline(ctx, []shardID{shard}, func(pipe redis.Pipeliner, _ shardID) {
		command = pipe.Eval(ctx, leaseScript, []string{q.key(shard)},
			lowestScore(request), request.Now, request.Limit-len(lease.Entries), delayq.LeaseScore(lease.Until), maxMemberBytes)
	}); err != nil {
		return err
	}
	reply, err := command.StringSlice()
	if err != nil {
		return err
	}
	first := len(lease.Entries)
	var junk []any
	for ; len(reply) > 1; reply = reply[2:] {
		if !isValidMember(reply[0]) {
			junk = append(junk, reply[0])
			continue
		}
		due, err := parseDue(reply[1])
		if err != nil {
			return err
		}
		lease.Entries = append(lease.Entries, delayq.Entry{Topic: shard.topic, Key: reply[0], Due: due})
		lease.Shards[shard.number] = lease.Entries[first:]
	}
	if len(reply) == 1 && reply[0] != "" {
		next, err := parseDue(reply[0])
		if err != nil {
			return err
		}
		lease.Next = delayq.Sooner(lease.Next, next)
	}
	if len(junk) == 0 {
		return nil
	}
	return q.pipeline(ctx, []shardID{shard}, func(pipe redis.Pipeliner, _ shardID) { pipe.ZRem(ctx, q.key(shard), junk...) })
}

func parseDue(score string) (int64, error) {
	value, err := strconv.ParseFloat(score, 64)
	if err != nil {
		return 0, fmt.Errorf("read a score: %w", err)
	}
	return delayq.DueOf(value), nil
}

// Settle implements [delayq.Queue].
func (q *Queue) Settle(ctx context.Context, lease delayq.Lease, again []delayq.Entry) error {
	next := delayq.DueByKey(again)
	var shards []shardID
	for number := range lease.Shards {
		shards = append(shards, shardID{lease.Topic, number})
	}
	return q.describe("settle", q.pipeline(ctx, shards, func(pipe redis.Pipeliner, shard shardID) {
		group := lease.Shards[shard.number]
		args := append(make([]any, 0, 1+2*len(group)), delayq.LeaseScore(lease.Until))
		for _, entry := range group {
			args = append(args, entry.Key, next[entry.Key])
		}
		pipe.Eval(ctx, settleScript, []string{q.key(shard)}, args...)
	}))
}

// Size implements [delayq.Queue].
func (q *Queue) Size(ctx context.Context, topics ...string) (int64, error) {
	var shards []shardID
	for _, topic := range topics {
		shards = append(shards, shardRange(topic, 0, q.shards)...)
	}
	replies, err := q.sizesByScript(ctx, shards)
	if err != nil {
		return 0, q.describe("count", err)
	}
	var size int64
	for _, reply := range replies {
		size += reply.Val()
	}
	return size, nil
}

func (q *Queue) sizes(ctx context.Context, shards []shardID) (map[shardID]*redis.IntCmd, error) {
	replies := make(map[shardID]*redis.IntCmd, len(shards))
	err := q.pipeline(ctx, shards, func(pipe redis.Pipeliner, shard shardID) { replies[shard] = pipe.ZCard(ctx, q.key(shard)) })
	return replies, err
}

// Peek implements [delayq.Queue].
func (q *Queue) Peek(ctx context.Context, topic string, limit int) ([]delayq.Entry, error) {
	if limit <= 0 {
		return nil, nil
	}
	members, err := q.firstMembers(ctx, shardRange(topic, 0, q.shards), limit)
	if err != nil {
		return nil, q.describe("peek", err)
	}
	entries := validEntries(topic, members)
	slices.SortFunc(entries, delayq.CompareEntries)
	return entries[:min(limit, len(entries))], nil
}

// firstMembers reads up to limit members of each shard.
func (q *Queue) firstMembers(ctx context.Context, shards []shardID, limit int) ([]redis.Z, error) {
	var replies []*redis.ZSliceCmd
	err := q.pipeline(ctx, shards, func(pipe redis.Pipeliner, shard shardID) {
		replies = append(replies, pipe.ZRangeWithScores(ctx, q.key(shard), 0, int64(limit)-1))
	})
	var members []redis.Z
	for _, reply := range replies {
		members = append(members, reply.Val()...)
	}
	return members, err
}

func validEntries(topic string, members []redis.Z) (entries []delayq.Entry) {
	for _, member := range members {
		if key := fmt.Sprint(member.Member); isValidMember(key) {
			entries = append(entries, delayq.Entry{Topic: topic, Key: key, Due: delayq.DueOf(member.Score)})
		}
	}
	return entries
}
