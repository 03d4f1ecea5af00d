package harness

import (
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"lapse/internal/testenv"
)

// Shoppers is how many calls a test makes at once to put a server under load.
const Shoppers = 32

// CreateMany creates the orders <prefix>-0 and up, and returns their ids.
func (c *Client) CreateMany(prefix string, count int, timeout time.Duration) []string {
	c.t.Helper()
	ids := make([]string, count)
	var calls errgroup.Group
	calls.SetLimit(Shoppers)
	for i := range ids {
		ids[i] = fmt.Sprintf("%s-%d", prefix, i)
		calls.Go(func() error { return c.Create(Due(ids[i], timeout)).Err })
	}
	if err := calls.Wait(); err != nil {
		c.t.Fatal(err)
	}
	return ids
}

// BuildBacklog pauses closing and creates count orders, which are all due on return. Resume lets them close.
func (c *Client) BuildBacklog(prefix string, count int) []string {
	c.t.Helper()
	c.Pause()
	ids := c.CreateMany(prefix, count, time.Millisecond)
	c.AwaitStatus("the backlog to fall due", func(s Status) bool { return s.Overdue >= count })
	return ids
}

// AwaitStatus polls the admin status until cond holds, and returns that status.
func (c *Client) AwaitStatus(what string, cond func(Status) bool) Status {
	c.t.Helper()
	var status Status
	testenv.Eventually(c.t, what, func() bool {
		status = c.Status()
		return cond(status)
	})
	return status
}

// AwaitSweepPast waits until the checker has had its chance at all that was due by a time, even without Redis.
// The sweep takes only what is 2 s overdue, and has handed that over once its next run begins.
func (c *Client) AwaitSweepPast(due time.Time) {
	c.t.Helper()
	first := c.AwaitStatus("a sweep that covers the time", func(s Status) bool { return s.LastSweepRun.Sub(due) > 2*time.Second })
	c.AwaitStatus("the sweep after it", func(s Status) bool { return s.LastSweepRun.Sub(first.LastSweepRun) > time.Second/2 })
}

// AwaitOrder polls an order until cond holds, and returns it as it was then.
func (c *Client) AwaitOrder(id, what string, cond func(Order) bool) Order {
	c.t.Helper()
	var order Order
	testenv.Eventually(c.t, "order "+id+" "+what, func() bool {
		order = c.Get(id).Must(c.t)
		return cond(order)
	})
	return order
}

// AwaitEnd waits until an order is paid or closed.
func (c *Client) AwaitEnd(id string) Order {
	c.t.Helper()
	return c.AwaitOrder(id, "to end", func(o Order) bool { return o.Outcome() != Pending })
}

// AwaitHold waits for the payment check to hold an order, and fails the test if it ends instead.
func (c *Client) AwaitHold(id string) Order {
	c.t.Helper()
	order := c.AwaitOrder(id, "to be held", func(o Order) bool { return o.Held.Reason != "" || o.Outcome() != Pending })
	if order.Outcome() != Pending {
		c.t.Fatalf("want a hold, got %+v", order)
	}
	return order
}

// AwaitTimeout waits for an order to end, and fails the test unless it timed out, and not early.
func (c *Client) AwaitTimeout(id string) Order {
	c.t.Helper()
	order := c.AwaitEnd(id)
	if order.Outcome() != TimedOut || order.ClosedAt.Before(order.ClosesAt) {
		c.t.Fatalf("want a timeout at or after closes_at, got %+v", order)
	}
	return order
}

// AwaitPending waits until just count orders are pending. It watches the
// database, so that no request can be what makes the server close the others.
func (s *Server) AwaitPending(count int) {
	s.t.Helper()
	what := fmt.Sprintf("all but %d orders to end, with no traffic", count)
	testenv.Eventually(s.t, what, func() bool { return CountPending(s.t, s.DB) == count })
}

// Advance moves the clock of a server in test mode.
func (c *Client) Advance(by string) Reply[struct{}] {
	return Call[struct{}](c.t.Context(), c, http.MethodPost, "/v1/admin/test/advance", map[string]string{"by": by})
}
