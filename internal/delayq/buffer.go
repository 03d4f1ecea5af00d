package delayq

import (
	"context"
	"sync"
	"time"
)

const (
	writeUser       = "(schedule)"
	bufferLimit     = 100_000
	writeBatch      = 5000
	minWriteBackoff = 25 * time.Millisecond
	maxWriteBackoff = time.Second
	flushTimeout    = 500 * time.Millisecond
)

// Schedule adds or moves entries, or removes those with Due 0. It never blocks or fails: they are written
// in the background, the latest for each key, and what does not fit the buffer is left to a refill.
func (c *Checker) Schedule(entries []Entry) {
	if len(entries) == 0 {
		return
	}
	if !c.buffer.add(entries) {
		c.requestRefill(c.topics...)
	}
	c.buffer.filled.raise()
}

// writeLoop is the only writer of schedules, so that two for one key cannot overtake each other.
// Missed entries wait out their backoff aside, so that a failing shard delays no entry of another.
func (c *Checker) writeLoop() {
	backoff := minWriteBackoff
	var retry <-chan time.Time // nil while no entry is missed
	for !isClosed(c.stopWriter) {
		select {
		case <-c.stopWriter:
		case <-c.buffer.filled:
			taken, missed := c.writeSome(context.Background(), c.buffer)
			if taken == writeBatch {
				c.buffer.filled.raise()
			}
			if missed > 0 && retry == nil {
				retry = time.After(backoff)
			}
		case <-retry:
			taken, missed := c.writeSome(context.Background(), c.missed)
			switch {
			case taken == 0:
				retry, backoff = nil, minWriteBackoff
			case missed == 0:
				retry = time.After(0)
			case missed < taken:
				retry = time.After(minWriteBackoff)
			default:
				backoff = min(2*backoff, maxWriteBackoff)
				retry = time.After(backoff)
			}
		}
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// flush is a last, short try. What it misses is restored by the next start's refill.
func (c *Checker) flush() {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	for _, from := range []*scheduleBuffer{c.buffer, c.missed} {
		for ctx.Err() == nil {
			if taken, missed := c.writeSome(ctx, from); taken == missed {
				break
			}
		}
	}
}

// writeSome moves one batch from a buffer to the queue, and arms the wake-ups for it.
func (c *Checker) writeSome(ctx context.Context, from *scheduleBuffer) (taken, missed int) {
	entries := from.take()
	if len(entries) == 0 {
		return 0, 0
	}
	c.missed.update(entries)
	err := c.callQueue(writeUser, func() error {
		err := c.queue.Schedule(ctx, entries)
		if len(Unwritten(entries, err)) < len(entries) {
			c.armFor(entries)
		}
		return err
	})
	left := Unwritten(entries, err)
	if !c.missed.add(left) {
		c.requestRefill(c.topics...)
	}
	return len(entries), len(left)
}

func (c *Checker) armFor(entries []Entry) {
	for _, r := range c.topics {
		var due int64
		for _, entry := range entries {
			if entry.Topic == r.Name {
				due = Sooner(due, entry.Due)
			}
		}
		r.wakeUp.arm(due)
	}
}

// scheduleBuffer holds the latest unwritten due time of each key.
type scheduleBuffer struct {
	filled signal

	mu    sync.Mutex
	due   map[entryID]int64
	order []entryID // the keys of due, longest waiting first
}

func newScheduleBuffer() *scheduleBuffer {
	return &scheduleBuffer{filled: newSignal(), due: map[entryID]int64{}}
}

// add returns false if it had to drop an entry.
func (b *scheduleBuffer) add(entries []Entry) (fitted bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	fitted = true
	for _, entry := range entries {
		if _, waiting := b.due[entry.id()]; !waiting {
			if len(b.order) >= bufferLimit {
				fitted = false
				continue
			}
			b.order = append(b.order, entry.id())
		}
		b.due[entry.id()] = entry.Due
	}
	return fitted
}

func (b *scheduleBuffer) take() []Entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	entries := make([]Entry, min(len(b.order), writeBatch))
	for i := range entries {
		id := b.order[i]
		entries[i] = Entry{id.topic, id.key, b.due[id]}
		delete(b.due, id)
	}
	b.order = b.order[len(entries):]
	if len(entries) > 0 && len(b.order) == 0 {
		// A map keeps its largest size for ever.
		b.due, b.order = map[entryID]int64{}, nil
	}
	return entries
}

// update gives waiting keys their newer due times, so that a retry cannot bring back an old one.
func (b *scheduleBuffer) update(entries []Entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, entry := range entries {
		if _, waiting := b.due[entry.id()]; waiting {
			b.due[entry.id()] = entry.Due
		}
	}
}
