package delayq

import (
	"context"
	"math"
	"sync"
)

// Embedded is a Queue in this process's memory. It never fails, and starts empty: the refill rebuilds it.
type Embedded struct {
	mu     sync.Mutex
	topics map[string]*sortedSet
}

// NewEmbedded returns an empty queue.
func NewEmbedded() *Embedded { return &Embedded{topics: map[string]*sortedSet{}} }

func (q *Embedded) set(topic string) *sortedSet {
	set := q.topics[topic]
	if set == nil {
		set = newSortedSet()
		q.topics[topic] = set
	}
	return set
}

// Schedule implements Queue.
func (q *Embedded) Schedule(_ context.Context, entries []Entry) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, entry := range entries {
		q.set(entry.Topic).put(entry.Key, float64(entry.Due))
	}
	return nil
}

// Restore implements Queue.
func (q *Embedded) Restore(_ context.Context, entries []Entry) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, entry := range entries {
		set := q.set(entry.Topic)
		if _, present := set.scores.Get(entry.Key); !present {
			set.put(entry.Key, float64(entry.Due))
		}
	}
	return nil
}

// Lease implements Queue.
func (q *Embedded) Lease(_ context.Context, request LeaseRequest) (Lease, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	set := q.set(request.Topic)
	lease := Lease{Topic: request.Topic, Until: request.Until}
	set.members.Ascend(member{score: math.Nextafter(float64(request.After), math.Inf(1))}, func(m member) bool {
		if len(lease.Entries) >= request.Limit || m.score > float64(request.Now) {
			lease.Next = DueOf(m.score)
			return false
		}
		lease.Entries = append(lease.Entries, Entry{request.Topic, m.key, DueOf(m.score)})
		return true
	})
	for _, entry := range lease.Entries {
		set.put(entry.Key, LeaseScore(request.Until))
		lease.Next = Sooner(lease.Next, DueOf(LeaseScore(request.Until)))
	}
	return lease, nil
}

// Settle implements Queue.
func (q *Embedded) Settle(_ context.Context, lease Lease, again []Entry) error {
	next := DueByKey(again)
	q.mu.Lock()
	defer q.mu.Unlock()
	set := q.set(lease.Topic)
	for _, entry := range lease.Entries {
		if score, _ := set.scores.Get(entry.Key); score == LeaseScore(lease.Until) {
			set.put(entry.Key, float64(next[entry.Key]))
		}
	}
	return nil
}

// Size implements Queue.
func (q *Embedded) Size(_ context.Context, topics ...string) (size int64, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, topic := range topics {
		size += int64(q.set(topic).members.Len())
	}
	return size, nil
}

// Peek implements Queue.
func (q *Embedded) Peek(_ context.Context, topic string, limit int) ([]Entry, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var entries []Entry
	for m := range q.set(topic).members.Scan {
		if len(entries) >= limit {
			break
		}
		entries = append(entries, Entry{topic, m.key, DueOf(m.score)})
	}
	return entries, nil
}

// Backend implements Queue.
func (*Embedded) Backend() string { return "embedded" }

// Close implements Queue.
func (*Embedded) Close() error { return nil }
