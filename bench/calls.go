package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// statusError is a reply with a status other than the one wanted.
type statusError struct {
	status int
	text   string
}

func (e *statusError) Error() string { return e.text }

func hasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*statusError](err)
	return ok && refusal.status == status
}

// burst is what came of many calls.
type burst struct {
	took              time.Duration
	done, unavailable int
}

func (b burst) rate() float64 { return float64(b.done) / b.took.Seconds() }

// callMany makes n calls from so many callers. A 503 is counted, and any other failure ends them all.
func callMany(ctx context.Context, n, callers int, call func(ctx context.Context, i int) error) (burst, error) {
	var taken, unavailable atomic.Int64
	workers, ctx := errgroup.WithContext(ctx)
	began := time.Now()
	for range min(n, callers) {
		workers.Go(func() error {
			for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
				if err := call(ctx, i); hasStatus(err, http.StatusServiceUnavailable) {
					unavailable.Add(1)
				} else if err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := workers.Wait()
	return burst{time.Since(began), n - int(unavailable.Load()), int(unavailable.Load())}, err
}

// mustCallMany is callMany for setting up, where a 503 is a failure too.
func mustCallMany(ctx context.Context, n, callers int, call func(ctx context.Context, i int) error) error {
	result, err := callMany(ctx, n, callers, call)
	if err == nil && result.unavailable > 0 {
		return fmt.Errorf("%d of %d calls got 503", result.unavailable, n)
	}
	return err
}

func (c client) send(ctx context.Context, method, path, body string) error {
	_, err := c.call(ctx, method, path, []byte(body), http.StatusOK)
	return err
}

// pay gives each payment a time of its own, as a provider does.
func (c client) pay(ctx context.Context, orderID string, serial int) error {
	paidAt := time.Date(2026, 1, 1, 0, 0, serial, 0, time.UTC).Format(time.RFC3339)
	return c.send(ctx, http.MethodPost, "/v1/orders/"+orderID+"/pay", fmt.Sprintf(`{"payment_id": "pay-%d", "paid_at": %q}`, serial, paidAt))
}

// awaitStatus polls until the status is as wanted.
func (l *lapse) awaitStatus(ctx context.Context, what string, wanted func(lapseStatus) bool) error {
	_, err := await(ctx, what, statusGap, func(ctx context.Context) (bool, error) {
		status, err := l.status(ctx)
		return wanted(status), err
	})
	return err
}

// worstLateness lets n new orders fall due, gap apart. One that is still open after limit counts as that late.
func (l *lapse) worstLateness(ctx context.Context, serial, n int, gap, limit time.Duration) (worst time.Duration, err error) {
	orders := makeOrdersFrom(serial, n, time.Now().Add(time.Second), gap)
	if _, err := l.importAll(ctx, orders); err != nil {
		return 0, err
	}
	for _, o := range orders {
		_, err := await(ctx, "a close", 10*pollGap, func(ctx context.Context) (bool, error) {
			stored, err := get[storedOrder](ctx, l.api, "/v1/orders/"+o.ID)
			if stored.Status == "closed" {
				worst = max(worst, stored.ClosedAt.Sub(o.ExpiresAt))
			} else if time.Since(o.ExpiresAt) > limit || worst >= limit {
				worst = limit
			}
			return stored.Status == "closed" || worst >= limit, err
		})
		if err != nil {
			return 0, err
		}
	}
	return min(worst, limit), nil
}
