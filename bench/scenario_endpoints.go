package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"time"
)

func endpointsTitle(opts options) string {
	return fmt.Sprintf("Three endpoints: %s closes/s for %s, and %s orders due at one instant",
		grouped(float64(opts.rate), 0), opts.duration, grouped(float64(opts.orders), 0))
}

// thirdEndpoints is how the third endpoint behaves. The other two always answer at once.
var thirdEndpoints = []struct {
	name   string
	handle http.HandlerFunc
}{
	{"healthy", func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }},
	{"dead", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
	{"hanging", func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice a caller that leaves.
		<-r.Context().Done()
	}},
}

func threeEndpoints(ctx context.Context, r *rig, c contender) ([]figure, error) {
	without, err := r.drainRate(ctx, c, 0)
	figures := []figure{{metric{name: "No endpoints: closes per second"}, without}}
	for i := 0; i < len(thirdEndpoints) && err == nil; i++ {
		var delays []float64
		var rate float64
		third := httptest.NewServer(thirdEndpoints[i].handle)
		if delays, _, err = r.besideEndpoint(ctx, c, third.URL, r.steadyOrders(), time.Second/time.Duration(r.rate)); err == nil {
			_, rate, err = r.besideEndpoint(ctx, c, third.URL, r.orders, 0)
		}
		if third.Close(); err == nil {
			name := "Third " + thirdEndpoints[i].name
			figures = slices.Concat(figures, spread(name+": the others' webhooks after `closes_at`", 1, delays)[:2], []figure{
				{metric{name: name + ": closes per second"}, rate},
				{metric{name: name + ": against no endpoints", unit: "%"}, 100 * rate / without},
			})
		}
	}
	return figures, err
}

// besideEndpoint closes n orders, gap apart, with two receivers beside the one at url. It returns the
// milliseconds from each deadline to its webhooks at those two, and the closes per second.
func (r *rig) besideEndpoint(ctx context.Context, c contender, url string, n int, gap time.Duration) (delays []float64, rate float64, err error) {
	receivers, urls := []*receiver{newReceiver(n), newReceiver(n)}, []string{url}
	for _, shop := range receivers {
		server := httptest.NewServer(shop)
		defer server.Close()
		urls = append(urls, server.URL)
	}
	config, path := []byte("endpoints:\n"), filepath.Join(r.dir, "endpoints.yaml")
	for i, url := range urls {
		config = fmt.Appendf(config, "  e%d: {url: %q, secrets: \"${LAPSE_WEBHOOK_SECRETS}\", events: order.closed}\n", i, url)
	}
	if err := os.WriteFile(path, config, 0o600); err != nil {
		return nil, 0, err
	}
	defer os.Remove(path)
	err = r.calling("LAPSE_CONFIG="+path).withOrders(ctx, c, n, gap, func(sys system, orders []order) error {
		end, err := awaitDrained(ctx, sys, orders)
		rate = float64(n) / end.Sub(orders[0].ExpiresAt).Seconds()
		for i := 0; i < len(receivers) && err == nil; i++ {
			var more []float64
			more, err = receivers[i].delays(ctx, orders)
			delays = append(delays, more...)
		}
		if err == nil {
			_, err = verifiedState(ctx, sys, orders)
		}
		return err
	})
	return delays, rate, err
}
