package payment

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Both leave room for calls that the network bunches up. The pace leaves more, so steady calls never find the window full.
const (
	paceShare  = 0.95
	rateWindow = 1025 * time.Millisecond
)

// rateLimit spreads a provider's calls evenly, and lets no second have more than the limit.
type rateLimit struct {
	pace *rate.Limiter

	mu       sync.Mutex
	lastSent []time.Time // as many as the limit, oldest first
}

func newRateLimit(callsPerSecond int) *rateLimit {
	return &rateLimit{
		pace:     rate.NewLimiter(rate.Limit(paceShare*float64(callsPerSecond)), 1),
		lastSent: make([]time.Time, callsPerSecond),
	}
}

// wait returns when a call may leave. The pace alone is not enough: it hands out turns in advance,
// so after the process stalls, all the turns that passed meanwhile come at once.
func (l *rateLimit) wait(ctx context.Context) error {
	for {
		if err := l.pace.Wait(ctx); err != nil || l.countAsSent() {
			return err
		}
	}
}

// countAsSent reports false, and counts nothing, if the window is full.
func (l *rateLimit) countAsSent() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if now.Sub(l.lastSent[0]) < rateWindow {
		return false
	}
	l.lastSent = append(l.lastSent[1:], now)
	return true
}
