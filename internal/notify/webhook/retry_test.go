package webhook

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"lapse/internal/notify"
	"lapse/internal/order"
)

func TestJitterAddsUpToAFifth(t *testing.T) {
	least, most := time.Hour, time.Duration(0)
	for range 1000 {
		gap := jittered(100 * time.Second)
		least, most = min(least, gap), max(most, gap)
	}
	if least < 100*time.Second || most > 120*time.Second || most-least < 10*time.Second {
		t.Errorf("gaps run from %s to %s", least, most)
	}
}

func TestRetryAfterIsReadAndCapped(t *testing.T) {
	now := order.TimeOf(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	for text, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "0": 0, "90": 90 * time.Second,
		"86401": 24 * time.Hour, "99999999999999999999999": 24 * time.Hour,
		"Tue, 01 Jan 2030 00:02:00 GMT": 2 * time.Minute,
		"Mon, 31 Dec 2029 00:00:00 GMT": 0,
		"Fri, 01 Jan 9999 00:00:00 GMT": 24 * time.Hour,
	} {
		if got := retryAfter(http.Header{"Retry-After": {text}}, now); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestProbeGapsGrowUpToTheirLimit(t *testing.T) {
	for firstRetry, want := range map[time.Duration][]order.Time{
		time.Hour:             {5, 8, 12, 17, 26, 38, 57, 86, 129, 193, 289, 433, 649, 974, 1460, 2190, 3285, 4927, 5000, 5000},
		20 * time.Millisecond: {5, 8, 12, 17, 20, 20},
		time.Millisecond:      {1, 1},
	} {
		b, now := newBreaker(schedule{firstRetry}), order.TimeOf(time.Now())
		b.failed(&call{endpoint: endpointUnreachable, result: notify.DeliveryResult{Attempt: &notify.Attempt{At: now}}}, now)
		var got []order.Time
		for range want {
			got, now = append(got, b.nextProbe-now), b.nextProbe
			b.probed(now)
		}
		if !slices.Equal(got, want) {
			t.Errorf("first retry after %s: got %d, want %d", firstRetry, got, want)
		}
	}
}
