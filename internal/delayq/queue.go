// Package delayq runs delayed work on time. A Queue, in memory or in Redis (package redisq), indexes what is due when;
// a Checker drains it, and falls back on the caller's own records, which are the truth, when it cannot.
package delayq

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
)

// Entry is one piece of delayed work. A queue holds at most one entry per topic and key.
type Entry struct {
	Topic, Key string
	Due        int64 // Unix milliseconds
}

// LeaseRequest asks for up to Limit of a topic's entries that are due by Now, until the time Until.
type LeaseRequest struct {
	Topic      string
	Now, Until int64
	Limit      int
	// After, if set, passes over the entries that were due by then. They do not count for [Lease.Next] either.
	After int64
}

// Lease is a batch of one topic's entries, which one worker has to itself for a while.
type Lease struct {
	Topic   string
	Entries []Entry // with the due times they had before the lease
	Until   int64   // the entries are due again just after this, unless settled
	Next    int64   // the earliest due time left in the topic, leases included; 0 if it is empty

	// Shards is where a sharded queue found each entry. That is not where its key hashes to
	// if a stranger put it there or the number of shards has changed.
	Shards map[int][]Entry
}

// split makes leases of at most size entries, which can be settled one by one.
func (l Lease) split(size int) (parts []Lease) {
	if len(l.Entries) > 0 && len(l.Entries) <= size {
		return []Lease{l}
	}
	for entries := range slices.Chunk(l.Entries, size) {
		part := l
		part.Entries, part.Shards = entries, map[int][]Entry{}
		for shard, found := range l.Shards {
			for _, entry := range found {
				if slices.Contains(entries, entry) {
					part.Shards[shard] = append(part.Shards[shard], entry)
				}
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// Queue is a set of entries ordered by due time. It is safe for concurrent use, and every call is safe to repeat.
type Queue interface {
	// Schedule adds or moves entries, overriding any lease; Due 0 removes one. The last for a key wins.
	Schedule(ctx context.Context, entries []Entry) error
	// Restore adds the entries that are missing and leaves the rest alone. The first for a key wins.
	Restore(ctx context.Context, entries []Entry) error
	// Lease takes due entries. When only part of the queue fails, it returns what the rest gave as well as the error.
	Lease(ctx context.Context, request LeaseRequest) (Lease, error)
	// Settle ends a lease: entries in again move to their new due time, and its others are removed.
	// An entry that was scheduled or leased anew in the meantime is left alone.
	Settle(ctx context.Context, lease Lease, again []Entry) error
	// Size counts the topics' entries together, leased ones included, in one exchange with each server.
	Size(ctx context.Context, topics ...string) (int64, error)
	// Peek lists up to limit entries, soonest first. A leased entry shows when its lease is over.
	Peek(ctx context.Context, topic string, limit int) ([]Entry, error)
	// Backend is "redis" or "embedded".
	Backend() string
	Close() error
}

// Upkeeper is a Queue with background chores, which a Checker runs from Start until ctx ends.
type Upkeeper interface {
	KeepUp(ctx context.Context, topics []string, log *slog.Logger)
}

// PartialWriteError says that a Schedule or Restore wrote all but some of its entries.
type PartialWriteError struct {
	Cause     error
	Unwritten []Entry
}

func (e *PartialWriteError) Error() string { return e.Cause.Error() }

func (e *PartialWriteError) Unwrap() error { return e.Cause }

// Unwritten returns the entries that a write ending in err may have missed.
func Unwritten(entries []Entry, err error) []Entry {
	if err == nil {
		return nil
	}
	if partial, ok := errors.AsType[*PartialWriteError](err); ok {
		return partial.Unwritten
	}
	return entries
}

// LeaseScore is fractional, so that no real due time can be mistaken for a lease.
func LeaseScore(until int64) float64 { return float64(until) + 0.5 }

// DueOf returns the first millisecond at which a score is due. Whatever a stranger put in the set,
// the result neither overflows nor is 0, which would mean "none".
func DueOf(score float64) int64 { return int64(math.Ceil(min(max(score, 1), 1<<53))) }

// Sooner returns the earlier of two due times, where 0 means none.
func Sooner(a, b int64) int64 {
	if a == 0 || (b != 0 && b < a) {
		return b
	}
	return a
}

func soonest(entries []Entry) (due int64) {
	for _, entry := range entries {
		due = Sooner(due, entry.Due)
	}
	return due
}

// DueByKey gives each key its earliest due time.
func DueByKey(entries []Entry) map[string]int64 {
	due := make(map[string]int64, len(entries))
	for _, entry := range entries {
		due[entry.Key] = Sooner(due[entry.Key], entry.Due)
	}
	return due
}

type entryID struct{ topic, key string }

func (e Entry) id() entryID { return entryID{e.Topic, e.Key} }

// CompareEntries sorts by due time, and then by key.
func CompareEntries(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.Due, b.Due), cmp.Compare(a.Key, b.Key))
}
