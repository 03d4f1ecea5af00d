package order

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// heartbeatGap keeps transactions running on an idle instance, so that a gap between two means an outage.
	heartbeatGap = time.Second
	// outageGap is long enough for a shop's pay call to have timed out.
	outageGap = 3 * time.Second
)

// CatchUp spares the orders that were due by StartedAt, when an outage ended. They wait until Until,
// so that the shop's retried pay calls can land first.
type CatchUp struct{ StartedAt, Until Time }

// outageWatch starts a catch-up after every stretch in which this instance may have missed payments: before
// its start, while the database failed or was silent, while it turned pay calls away, or while it was frozen.
type outageWatch struct {
	delay time.Duration
	log   *slog.Logger

	mu         sync.Mutex
	catchUp    CatchUp
	missed     bool
	lastAnswer Time
	logged     rate.Sometimes
}

func (s *Service) watchForOutages() {
	var ctx context.Context
	if ctx, s.stopHeartbeat = context.WithCancel(context.Background()); s.CatchUpDelay == 0 {
		return
	}
	now := s.Store.Now()
	s.outages = outageWatch{
		delay: s.CatchUpDelay, log: s.Log, logged: rate.Sometimes{Interval: time.Minute},
		catchUp: CatchUp{now, now.Add(s.CatchUpDelay)}, lastAnswer: now,
	}
	s.running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(heartbeatGap):
				_, _, _ = s.commit(ctx, job{}, nil) // It reports to the watch, as every transaction does.
			}
		}
	})
}

func (w *outageWatch) paymentsMayBeMissed() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.missed = true
}

// databaseAnswered comes before each batch is decided, so the first batch after an outage already spares its orders.
func (w *outageWatch) databaseAnswered(now Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	silence := now.Sub(w.lastAnswer)
	// A small step back is two transactions that overlap. A large one is another server's clock, after a failover.
	if silence > 0 || silence <= -outageGap {
		w.lastAnswer = now
	}
	if w.delay == 0 || !w.missed && silence.Abs() < outageGap {
		return
	}
	w.missed, w.catchUp = false, CatchUp{w.lastAnswer, w.lastAnswer.Add(w.delay)}
	w.logged.Do(func() {
		w.log.Warn("Payments may have been missed, so orders that are already due wait for the catch-up delay", "delay", w.delay.String())
	})
}
