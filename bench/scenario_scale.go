package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
)

const (
	// smallScale is how many times fewer orders the small store has.
	smallScale = 100
	// statusGap is wide because the status route counts every pending order.
	statusGap = 250 * time.Millisecond
	// flushMargin is from the flush to the next deadline.
	flushMargin = 100 * time.Millisecond
)

// scaleScenario sets a large store against a small one.
func scaleScenario(name string, c contender) scenario {
	return scenario{
		name: name,
		title: func(opts options) string {
			return fmt.Sprintf("%s at scale: at rest, then with %d closes, %d creates and %[3]d pays a second", c.title, opts.rate, opts.buyers)
		},
		columns: func(opts options) (columns []contender) {
			for _, pending := range []int{opts.pending / smallScale, opts.pending} {
				columns = append(columns, contender{
					name: c.name, title: grouped(float64(pending), 0) + " pending", role: roleLapse,
					start: func(ctx context.Context, r *rig, dir string) (system, error) {
						return startOnSeededStore(ctx, r, dir, pending, c.name == lapseRedis.name)
					},
				})
			}
			return columns
		},
		run: scale,
	}
}

// crowded is Lapse on a seeded store. Its figures grow as a run goes through its steps.
type crowded struct {
	*lapse
	store   *seededStore
	figures []figure
}

func startOnSeededStore(ctx context.Context, r *rig, dir string, pending int, withRedis bool) (system, error) {
	store, err := r.seeded(ctx, pending)
	if err != nil {
		return nil, err
	}
	l, err := startLapse(ctx, r, dir, withRedis, store.setting())
	return &crowded{lapse: l, store: store}, err
}

func scale(ctx context.Context, r *rig, c contender) (figures []figure, err error) {
	err = r.with(ctx, c, func(sys system) error {
		run := sys.(*crowded)
		for _, step := range []func(context.Context, options) error{run.restart, run.rest, run.trade, run.flush} {
			if err := step(ctx, r.options); err != nil {
				return err
			}
		}
		err := run.noteMemory(ctx, "Resident memory, after the work")
		figures = run.figures
		return errors.Join(err, run.store.verify(ctx, run.lapse))
	})
	return figures, err
}

func (c *crowded) note(name, unit string, decimals int, value float64) {
	c.figures = append(c.figures, figure{metric{name: name, unit: unit, decimals: decimals}, value})
}

func (c *crowded) noteMemory(ctx context.Context, name string) error {
	megabytes, err := c.server.residentMB(ctx)
	c.note(name, "MB", 0, megabytes)
	return err
}

// restart counts from the start of the process, whose queue begins empty.
func (c *crowded) restart(ctx context.Context, _ options) error {
	if _, err := get[storedOrder](ctx, c.api, "/v1/orders/"+makeOrder(0, time.Time{}).ID); err != nil {
		return err
	}
	c.note("Restart to first reply", "ms", 0, millis(time.Since(c.server.spawned)))
	return c.noteRefill(ctx, "Restart to full queue", c.server.spawned)
}

func (c *crowded) noteRefill(ctx context.Context, name string, since time.Time) error {
	gap := statusGap
	if c.redis != nil {
		gap = 10 * pollGap
	}
	full, err := awaitQueued(ctx, c, c.store.pending, gap)
	c.note(name, "s", 1, full.Sub(since).Seconds())
	return err
}

func (c *crowded) rest(ctx context.Context, opts options) error {
	share, err := c.cpuShare(ctx, opts.duration)
	if err != nil {
		return err
	}
	c.note("Idle, share of a core", "%", 2, share)
	return c.noteMemory(ctx, "Resident memory, idle")
}

// loadAhead adds n orders, the first of which is at least margin away when it returns.
// Orders that took too long to load are left to close, and others take their place.
func (c *crowded) loadAhead(ctx context.Context, n int, gap, margin time.Duration) ([]order, error) {
	for allowance := time.Second/2 + time.Duration(n)*200*time.Microsecond; ; allowance *= 2 {
		orders := c.store.take(n, time.Now().Add(allowance+margin), gap)
		if _, err := c.load(ctx, orders); err != nil || time.Until(orders[0].ExpiresAt) > margin {
			return orders, err
		}
		if _, err := awaitDrained(ctx, c, orders); err != nil {
			return nil, err
		}
	}
}

// trade times closes, creates and pays that go on together.
func (c *crowded) trade(ctx context.Context, opts options) error {
	closing, err := c.loadAhead(ctx, opts.steadyOrders(), time.Second/time.Duration(opts.rate), payDelay)
	if err != nil {
		return err
	}
	from := closing[0].ExpiresAt
	shop := &buyers{api: c.api}
	var end time.Time
	err = shop.during(ctx, from.Add(-payDelay), opts.buyers, c.store.used, func(ctx context.Context) (err error) {
		end, err = awaitDrained(ctx, c, closing)
		return err
	})
	c.store.used += len(shop.orders)
	if err != nil {
		return err
	}
	calls, err := shop.figures(from, end)
	if err != nil {
		return err
	}
	closed, err := c.verifiedCloses(ctx, closing)
	if err != nil {
		return err
	}
	paid, err := getEach[storedOrder](ctx, c.api, shop.orders, "")
	if err != nil {
		return err
	}
	c.figures = slices.Concat(calls, latenessFigures(closed), c.figures)
	return errors.Join(eachOnce(shop.orders, paid, inStatus("paid")), c.checkQueue(ctx))
}

// flush empties Redis under a live shop: the loss shows when an order that was in the queue falls due.
func (c *crowded) flush(ctx context.Context, _ options) error {
	if c.redis == nil {
		return nil
	}
	lost, err := c.loadAhead(ctx, 3, time.Second/2, flushMargin)
	if err != nil {
		return err
	}
	if err := sleepUntil(ctx, lost[0].ExpiresAt.Add(-flushMargin)); err != nil {
		return err
	}
	full, err := c.redisBytes(ctx)
	if err != nil {
		return err
	}
	if err := c.redis.Client().FlushAll(ctx).Err(); err != nil {
		return err
	}
	flushed := time.Now()
	empty, err := c.redisBytes(ctx)
	if err != nil {
		return err
	}
	c.note("Redis memory an order", "bytes", 0, (full-empty)/float64(c.store.pending+len(lost)))
	if _, err := awaitDrained(ctx, c, lost); err != nil {
		return err
	}
	if err := c.noteRefill(ctx, "Redis flushed to full queue", flushed); err != nil {
		return err
	}
	_, err = c.verifiedCloses(ctx, lost)
	return err
}

func (c *crowded) redisBytes(ctx context.Context) (float64, error) {
	info := c.redis.Client().InfoMap(ctx, "memory")
	if err := info.Err(); err != nil {
		return 0, err
	}
	return strconv.ParseFloat(info.Item("Memory", "used_memory"), 64)
}

// verifiedCloses reads only the given orders and their timelines, not the whole store.
func (c *crowded) verifiedCloses(ctx context.Context, given []order) (_ []storedOrder, err error) {
	var state finalState
	if state.orders, err = getEach[storedOrder](ctx, c.api, given, ""); err != nil {
		return nil, err
	}
	timelines, err := getEach[page[event]](ctx, c.api, given, "/events")
	if err != nil {
		return nil, err
	}
	for _, timeline := range timelines {
		for _, e := range timeline.Data {
			if e.Type == "order.closed" {
				state.closeEvents = append(state.closeEvents, e.Data.Order)
			}
		}
	}
	return state.orders, state.verify(given)
}
