package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// withWebhooks returns a rig whose Lapse posts to url.
func (r *rig) withWebhooks(url string, settings ...string) *rig {
	return r.calling(append(settings, "LAPSE_WEBHOOK_URL="+url)...)
}

// calling returns a rig whose Lapse has these settings, and a secret to sign its calls.
func (r *rig) calling(settings ...string) *rig {
	with := *r
	with.settings = append([]string{"LAPSE_WEBHOOK_SECRETS=whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()))}, settings...)
	return &with
}

// receiver answers webhooks at once. It shares the machine with the server, so it decodes them only afterwards.
type receiver struct {
	want     int
	complete chan struct{}

	mu       sync.Mutex
	arrivals map[string]arrival // the first of each event id
}

type arrival struct {
	at   time.Time
	body []byte
}

func newReceiver(want int) *receiver {
	return &receiver{want: want, complete: make(chan struct{}), arrivals: make(map[string]arrival, want)}
}

func (rc *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	at, id := time.Now(), r.Header.Get("webhook-id")
	rc.mu.Lock()
	defer rc.mu.Unlock()
	if _, repeat := rc.arrivals[id]; repeat {
		return
	}
	if rc.arrivals[id] = (arrival{at, body}); len(rc.arrivals) == rc.want {
		close(rc.complete)
	}
}

// heard returns when each order's close arrived, and fails unless each came under one id and whole.
func (rc *receiver) heard(orders []order) (map[string]time.Time, error) {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	times := make(map[string]time.Time, len(orders))
	var told []storedOrder
	for id, a := range rc.arrivals {
		var e event
		if err := json.Unmarshal(a.body, &e); err != nil {
			return nil, fmt.Errorf("webhook %s: %w", id, err)
		}
		times[e.Data.Order.ID], told = a.at, append(told, e.Data.Order)
	}
	if err := eachClosedOnce(orders, told); err != nil {
		return nil, fmt.Errorf("webhooks: %w", err)
	}
	return times, nil
}

// delays waits for the last webhook, and returns the milliseconds from each deadline to its own.
func (rc *receiver) delays(ctx context.Context, orders []order) ([]float64, error) {
	select {
	case <-rc.complete:
	case <-ctx.Done():
		return nil, fmt.Errorf("wait for the last webhook: %w", ctx.Err())
	}
	heard, err := rc.heard(orders)
	if err != nil {
		return nil, err
	}
	return hearingDelays(orders, heard)
}

// webhookDelays closes n orders, gap apart, and returns the milliseconds from each deadline to its webhook.
func (r *rig) webhookDelays(ctx context.Context, c contender, n int, gap time.Duration) (delays []float64, err error) {
	shop := newReceiver(n)
	server := httptest.NewServer(shop)
	defer server.Close()
	hooked := r.withWebhooks(server.URL, "LAPSE_WEBHOOK_EVENTS=order.closed")
	err = hooked.withOrders(ctx, c, n, gap, func(sys system, orders []order) error {
		if delays, err = shop.delays(ctx, orders); err == nil {
			_, err = verifiedState(ctx, sys, orders)
		}
		return err
	})
	return delays, err
}
