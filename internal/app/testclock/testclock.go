// Package testclock is the clock of test mode. It runs like the real one, and can be moved ahead.
package testclock

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"lapse/internal/delayq"
	"lapse/internal/order"
)

// poll is the wait for work that is due, or under way.
const poll = time.Millisecond

// Clock watches all work that falls due, so that it never jumps past any.
type Clock struct {
	// Wake makes every worker look at the time again.
	Wake func()
	// AfterAdvance runs at the end of an advance.
	AfterAdvance func(context.Context) error

	offset    atomic.Int64 // a time.Duration
	advancing sync.Mutex
	// work is read-locked by each piece of work. A jump in the middle of one would end its lease, and it would be done twice.
	work    sync.RWMutex
	sources []source
}

// source is one kind of work. Its methods are called while no work is running.
type source interface {
	// next is the earliest due time up to dueBy, or zero. Work that is under way counts as due.
	next(ctx context.Context, dueBy order.Time) (order.Time, error)
	// reset gives work that could not go on in the last advance another chance.
	reset()
}

// Now is the real time, plus all advances.
func (c *Clock) Now() time.Time { return time.Now().Add(time.Duration(c.offset.Load())) }

// Advance moves the clock in steps. It stops at each time at which something is due, until that is done.
func (c *Clock) Advance(ctx context.Context, by time.Duration) (order.Time, error) {
	c.advancing.Lock()
	defer c.advancing.Unlock()
	target := time.Duration(c.offset.Load()) + by
	if target > maxOffset {
		return 0, order.Invalid("by", "would put the clock over 100 years ahead")
	}
	c.work.Lock()
	for _, s := range c.sources {
		s.reset()
	}
	c.work.Unlock()

	for {
		arrived, err := c.step(ctx, target)
		if c.Wake(); err != nil {
			return 0, fmt.Errorf("the clock has stopped short, at %s: %w", order.TimeOf(c.Now()), err)
		}
		if arrived {
			return order.TimeOf(c.Now()), c.AfterAdvance(ctx)
		}
		time.Sleep(poll)
	}
}

const maxOffset = 100 * 365 * 24 * time.Hour

// step jumps to the next due time, or to the target offset if nothing is due before then.
func (c *Clock) step(ctx context.Context, target time.Duration) (arrived bool, err error) {
	c.work.Lock()
	defer c.work.Unlock()
	end := order.TimeOf(time.Now().Add(target))
	var earliest int64
	for _, s := range c.sources {
		due, err := s.next(ctx, end)
		if err != nil {
			return false, err
		}
		earliest = delayq.Sooner(earliest, int64(due))
	}
	if arrived = earliest == 0; !arrived {
		target = min(target, time.Until(time.UnixMilli(earliest)))
	}
	c.offset.Store(max(c.offset.Load(), int64(target)))
	return arrived, nil
}
