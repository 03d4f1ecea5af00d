package webhook

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/time/rate"

	"lapse/internal/order"
)

const (
	// pollInterval finds what other instances left, and paces retries after an error.
	pollInterval = time.Second
	// gatherTime lets calls that end close together share a transaction.
	gatherTime = 2 * time.Millisecond
	// stalledRoundGap paces the rounds that only take in events, so that a
	// receiver which is down or busy costs closing next to nothing.
	stalledRoundGap = 250 * time.Millisecond
	roundTimeout    = 10 * time.Second
	stopGrace       = 2 * time.Second
	logInterval     = 10 * time.Second
	// beforeAnyAttempt stands for the start of an outage that an earlier run may have seen.
	beforeAnyAttempt order.Time = 1
)

// dispatchLoop is the state of a running [Dispatcher]. One goroutine owns it.
type dispatchLoop struct {
	*Dispatcher
	backoff backoff

	finished chan *call
	// busy counts the calls under way; retrying and freshProbes are among them.
	busy, retrying, freshProbes int
	// unrecorded is kept until a round commits it.
	unrecorded order.DeliveryRound
	lastRound  order.Time

	exhausted              int
	exhaustedLog, errorLog rate.Sometimes
}

func newDispatchLoop(d *Dispatcher) *dispatchLoop {
	return &dispatchLoop{
		Dispatcher: d, backoff: newBackoff(d.config.Retries), finished: make(chan *call, d.config.Concurrency),
		exhaustedLog: rate.Sometimes{Interval: logInterval}, errorLog: rate.Sometimes{Interval: logInterval},
	}
}

func (l *dispatchLoop) run(ctx context.Context) {
	// Calls outlive ctx by stopGrace.
	calls, cancelCalls := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelCalls()
	for ctx.Err() == nil {
		// Taken before the look at the outbox, so that no event slips between the two.
		_, grown := l.config.Feed.Head()
		pause, err := l.step(ctx, calls)
		if err != nil && ctx.Err() == nil {
			l.errorLog.Do(func() { l.config.Log.Error("webhooks are waiting for the database", "error", err) })
			pause = pollInterval
		}
		if err != nil || l.capacity(l.config.Outbox.Now()).Workers == 0 {
			grown = nil
		}
		l.wait(ctx, pause, grown)
	}

	l.gather(stopGrace)
	cancelCalls()
	for l.busy > 0 {
		l.settle(<-l.finished)
	}
	if len(l.unrecorded.Results) > 0 {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
		defer cancel()
		if _, err := l.config.Outbox.DeliveryRound(last, l.unrecorded); err != nil {
			l.config.Log.Warn("webhook attempts were not recorded and will be repeated", "count", len(l.unrecorded.Results), "error", err)
		}
	}
}

// step runs a round if there is anything to do, or else says how long to wait.
func (l *dispatchLoop) step(ctx, calls context.Context) (pause time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	now := l.config.Outbox.Now()
	round := l.capacity(now)
	// A round that records or takes in deliveries may leave something new to probe with.
	backlogChanges := len(l.unrecorded.Results) > 0
	if !backlogChanges {
		outlook, err := l.config.Outbox.DeliveryOutlook(ctx)
		if err != nil {
			return 0, err
		}
		if next := l.nextRound(outlook, round, now); next > now {
			return next.Sub(now), nil
		}
		backlogChanges = outlook.Owed
	}
	probing := l.backoff.failing && round.Workers > 0
	if probing {
		found, err := l.config.Outbox.ProbeCandidates(ctx, l.backoff.rotation.after)
		if err != nil {
			return 0, err
		}
		round = order.DeliveryRound{Probe: l.backoff.rotation.choose(found, round.RetryWorkers > 0), Lease: round.Lease}
	}

	round.Results, round.OutageBegan = l.unrecorded.Results, l.unrecorded.OutageBegan
	claims, err := l.config.Outbox.DeliveryRound(ctx, round)
	if err != nil {
		return 0, err
	}
	l.unrecorded, l.lastRound = order.DeliveryRound{}, now
	if probing && len(claims) > 0 {
		l.backoff.probed(now)
	} else if probing && !backlogChanges {
		// Every delivery looked at is under a Retry-After or with another instance.
		l.backoff.nextProbe = now.Add(max(l.backoff.gap, stalledRoundGap))
	}
	for i := range claims {
		l.launch(calls, &call{claim: claims[i], probe: probing})
	}
	return 0, nil
}

func (l *dispatchLoop) launch(ctx context.Context, c *call) {
	l.count(c, +1)
	go func() {
		l.deliver(ctx, c)
		l.finished <- c
	}()
}

// capacity is a round that claims as much as may be sent now.
func (l *dispatchLoop) capacity(now order.Time) order.DeliveryRound {
	// Retries get half the workers at most, so those that hang leave room for new events.
	round := order.DeliveryRound{
		Workers: l.config.Concurrency - l.busy, RetryWorkers: max(1, l.config.Concurrency/2) - l.retrying, Lease: deliveryLease,
	}
	if !l.backoff.failing {
		return round
	}
	if round.Workers == 0 || l.freshProbes > 0 || now < l.backoff.nextProbe {
		return order.DeliveryRound{}
	}
	// A known-bad event that hangs must not keep a new one from probing.
	round.Workers, round.RetryWorkers = 1, 1-l.retrying
	return round
}

// nextRound is when a round will have something to do, or the next poll.
func (l *dispatchLoop) nextRound(outlook order.DeliveryOutlook, room order.DeliveryRound, now order.Time) order.Time {
	next := now.Add(pollInterval)
	if l.backoff.failing && l.backoff.nextProbe > now {
		next = min(next, l.backoff.nextProbe)
	}
	if room.Workers == 0 {
		if outlook.Owed {
			next = min(next, l.lastRound.Add(stalledRoundGap))
		}
		return next
	}
	retries := outlook.Retry != 0 && room.RetryWorkers > 0
	if outlook.Owed || retries && l.backoff.failing {
		return now
	}
	if retries {
		next = min(next, outlook.Retry)
	}
	if outlook.Fresh != 0 {
		next = min(next, outlook.Fresh)
	}
	return next
}

func (l *dispatchLoop) wait(ctx context.Context, pause time.Duration, grown <-chan struct{}) {
	if pause > 0 {
		timer := time.NewTimer(pause)
		defer timer.Stop()
		select {
		case c := <-l.finished:
			l.settle(c)
		case <-l.wake:
			l.backoff.nextProbe = 0
			return
		case <-grown:
			return
		case <-timer.C:
			return
		case <-ctx.Done():
			return
		}
	}
	l.gather(gatherTime)
}

// gather settles calls until none is under way or the time is up.
func (l *dispatchLoop) gather(limit time.Duration) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for l.busy > 0 {
		select {
		case c := <-l.finished:
			l.settle(c)
		case <-timer.C:
			for len(l.finished) > 0 {
				l.settle(<-l.finished)
			}
			return
		}
	}
}

func (l *dispatchLoop) count(c *call, sign int) {
	l.busy += sign
	if c.claim.Tried {
		l.retrying += sign
	} else if c.probe {
		l.freshProbes += sign
	}
}

// settle takes in a finished call.
func (l *dispatchLoop) settle(c *call) {
	l.count(c, -1)
	l.unrecorded.Results = append(l.unrecorded.Results, c.result)
	now := l.config.Outbox.Now()
	if c.probe && !c.posted {
		l.backoff.nextProbe = 0 // nothing was learned
	}
	switch {
	case c.result.Attempt == nil:
	case c.result.Status == order.DeliveryDelivered:
		l.settleSuccess(now)
	default:
		l.settleFailure(c, now)
	}
}

func (l *dispatchLoop) settleSuccess(now order.Time) {
	if l.succeeded.Add(1) == 1 {
		l.unrecorded.OutageBegan = beforeAnyAttempt
	}
	if began := l.backoff.succeeded(now); began != 0 {
		l.unrecorded.OutageBegan = cmp.Or(l.unrecorded.OutageBegan, began)
		l.config.Log.Info("the webhook endpoint has recovered", "after", now.Sub(began).String())
	}
}

func (l *dispatchLoop) settleFailure(c *call, now order.Time) {
	l.failed.Add(1)
	problem := c.result.Attempt.Error
	if c.posted {
		wasFailing := l.backoff.failing
		l.backoff.failed(c, now)
		if l.backoff.failing && !wasFailing {
			l.config.Log.Warn("the webhook endpoint is failing; events wait until it answers", "error", problem)
		}
	}
	if c.result.Status == order.DeliveryFailed {
		l.exhausted++
		l.exhaustedLog.Do(func() {
			l.config.Log.Error("webhooks have failed for good and wait to be replayed",
				"count", l.exhausted, "order_id", c.claim.Event.Order.ID, "type", c.claim.Event.Type, "error", problem)
			l.exhausted = 0
		})
	}
}
