package delayq

import (
	"context"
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
		q.set(entry.Topic).schedule(entry.Key, entry.Due)
	}
	return nil
}

// Restore implements Queue.
func (q *Embedded) Restore(_ context.Context, entries []Entry) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, entry := range entries {
		set := q.set(entry.Topic)
		if _, present := set.score(entry.Key); !present {
			set.schedule(entry.Key, entry.Due)
		}
	}
	return nil
}

// Claim implements Queue.
func (q *Embedded) Claim(_ context.Context, topic string, now, until int64, limit int) (Claim, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	set := q.set(topic)
	claim := Claim{Topic: topic, Until: until}
	for set.Len() > 0 {
		key, score := set.first()
		if len(claim.Entries) >= limit || score > float64(now) {
			claim.Next = dueOf(score)
			break
		}
		claim.Entries = append(claim.Entries, Entry{topic, key, dueOf(score)})
		set.put(key, leaseScore(until))
	}
	return claim, nil
}

// Settle implements Queue.
func (q *Embedded) Settle(_ context.Context, claim Claim, again []Entry) error {
	next := dueByKey(again)
	q.mu.Lock()
	defer q.mu.Unlock()
	set := q.set(claim.Topic)
	for _, entry := range claim.Entries {
		if score, _ := set.score(entry.Key); score == leaseScore(claim.Until) {
			set.schedule(entry.Key, next[entry.Key])
		}
	}
	return nil
}

// Size implements Queue.
func (q *Embedded) Size(_ context.Context, topic string) (int64, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return int64(q.set(topic).Len()), nil
}

// Peek implements Queue.
func (q *Embedded) Peek(_ context.Context, topic string, limit int) ([]Entry, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	set := q.set(topic)
	var entries []Entry
	for len(entries) < limit && set.Len() > 0 {
		key, score := set.first()
		entries = append(entries, Entry{topic, key, dueOf(score)})
		set.remove(key)
		defer set.put(key, score) // a heap shows only its first member
	}
	return entries, nil
}

// Backend implements Queue.
func (*Embedded) Backend() string { return "embedded" }

// Close implements Queue.
func (*Embedded) Close() error { return nil }

// schedule adds or moves a key, or removes it if due is 0.
func (s *sortedSet) schedule(key string, due int64) {
	if due == 0 {
		s.remove(key)
	} else {
		s.put(key, float64(due))
	}
}
