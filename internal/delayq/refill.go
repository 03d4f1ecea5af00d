package delayq

import (
	"cmp"
	"context"
	"math"
	"time"
)

const (
	refillUser = "(refill)"
	refillPage = 5000
	// The rest after a refill is a multiple of its duration, so refills take a bounded share of the database.
	refillRestFactor = 4
	minRefillRest    = time.Second
	maxRefillBackoff = 8 * time.Second
)

// requestRefill asks for a refill that begins after this call.
func (c *Checker) requestRefill(topics ...*runner) {
	for _, r := range topics {
		r.refillRequested.Store(true)
	}
	c.refillWanted.raise()
}

// refillLoop copies stored work into the queue whenever that is requested, and retries until it succeeds.
func (c *Checker) refillLoop() {
	backoff := minRefillRest
	for c.await(c.refillWanted) {
		began := time.Now()
		var failure error
		for _, r := range c.topics {
			if !r.refillRequested.Swap(false) {
				continue
			}
			if err := r.refill(); err != nil {
				failure = err
				c.requestRefill(r)
			}
		}
		if failure == nil {
			backoff = minRefillRest
			c.queueAlarm.report(refillUser, nil)
		}
		if !c.sleep(max(backoff, refillRestFactor*time.Since(began))) {
			return
		}
		if failure != nil {
			backoff = min(2*backoff, maxRefillBackoff)
		}
	}
}

// refill restores all of a topic's stored work, soonest first. It goes on while any shard accepts entries.
func (r *runner) refill() error {
	var failure error
	err := r.eachStoredPage("refill", Entry{}, math.MaxInt64, refillPage, func(page []Entry) bool {
		err := r.checker.callQueue(refillUser, func() error {
			err := r.checker.queue.Restore(context.Background(), page)
			r.wakeUp.arm(soonest(page))
			return err
		})
		failure = cmp.Or(failure, err)
		return len(Unwritten(page, err)) < len(page)
	})
	return cmp.Or(err, failure)
}
