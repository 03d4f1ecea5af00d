package webhook

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/time/rate"

	"lapse/internal/notify"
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
	// giveWayPoll is how soon rounds return to their usual pace.
	giveWayPoll = 20 * time.Millisecond
	// outageGap is the gap between probes from which an open breaker is worth a warning.
	outageGap    = 100 * time.Millisecond
	roundTimeout = 10 * time.Second
	stopGrace    = 2 * time.Second
	logInterval  = 10 * time.Second
	// beforeAnyAttempt stands for the start of an outage that an earlier run may have seen.
	beforeAnyAttempt order.Time = 1
)

// dispatchLoop is the state of a running [Dispatcher]. One goroutine owns it.
type dispatchLoop struct {
	*Dispatcher
	breaker breaker

	finished chan *call
	// busy counts the calls under way, and retrying those of them that were tried before.
	busy, retrying int
	// unrecorded is kept until a round commits it.
	unrecorded notify.DeliveryRound
	lastRound  order.Time

	exhausted              int
	outageLogged           bool
	exhaustedLog, errorLog rate.Sometimes
}

func newDispatchLoop(d *Dispatcher) *dispatchLoop {
	return &dispatchLoop{
		Dispatcher: d, breaker: newBreaker(d.config.Retries), finished: make(chan *call, d.config.Concurrency),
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
	if l.givingWay(now) {
		return giveWayPoll, nil
	}
	round := l.capacity(now)
	if len(l.unrecorded.Results) == 0 {
		outlook, err := l.config.Outbox.DeliveryOutlook(ctx)
		if err != nil {
			return 0, err
		}
		if next := l.nextRound(outlook, round, now); next > now {
			return next.Sub(now), nil
		}
	}
	round.Results, round.OutageBegan = l.unrecorded.Results, l.unrecorded.OutageBegan
	assignments, err := l.config.Outbox.DeliveryRound(ctx, round)
	if err != nil {
		return 0, err
	}
	l.unrecorded, l.lastRound = notify.DeliveryRound{}, now
	if round.Probe != nil {
		if l.breaker.probed(now); len(assignments) == 0 {
			// Every delivery is under a Retry-After, or is being sent.
			l.breaker.nextProbe = now.Add(stalledRoundGap)
		}
	}
	for _, assignment := range assignments {
		l.launch(calls, &call{assignment: assignment})
	}
	return 0, nil
}

func (l *dispatchLoop) givingWay(now order.Time) bool {
	return now < l.lastRound.Add(stalledRoundGap) && l.config.GiveWay != nil && l.config.GiveWay()
}

func (l *dispatchLoop) launch(ctx context.Context, c *call) {
	l.count(c, +1)
	go func() {
		l.deliver(ctx, c)
		l.finished <- c
	}()
}

// capacity is a round that asks for as much as may be sent now.
func (l *dispatchLoop) capacity(now order.Time) notify.DeliveryRound {
	switch free := l.config.Concurrency - l.busy; {
	case !l.breaker.open:
		// Retries get half the workers at most, so those that hang leave room for new events.
		return notify.DeliveryRound{Workers: free, RetryWorkers: max(1, l.config.Concurrency/2) - l.retrying, Lease: deliveryLease}
	case free > 0 && now >= l.breaker.nextProbe:
		return notify.DeliveryRound{Workers: 1, Probe: &l.breaker.probe, Lease: deliveryLease}
	default:
		return notify.DeliveryRound{}
	}
}

// nextRound is when a round will have something to do, or the next poll.
func (l *dispatchLoop) nextRound(outlook notify.DeliveryOutlook, room notify.DeliveryRound, now order.Time) order.Time {
	next := now.Add(pollInterval)
	consider := func(applies bool, at order.Time) {
		if applies {
			next = min(next, at)
		}
	}
	if room.Workers == 0 {
		consider(l.breaker.nextProbe > now, l.breaker.nextProbe)
		consider(outlook.NewEvents, l.lastRound.Add(stalledRoundGap))
		return next
	}
	consider(outlook.NewEvents || outlook.Retry != 0 && room.Probe != nil, now)
	consider(outlook.Retry != 0 && room.RetryWorkers > 0, outlook.Retry)
	consider(outlook.Fresh != 0, outlook.Fresh)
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
			l.breaker.nextProbe = 0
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
	if l.busy += sign; c.assignment.Tried {
		l.retrying += sign
	}
}

// settle takes in a finished call.
func (l *dispatchLoop) settle(c *call) {
	l.count(c, -1)
	l.unrecorded.Results = append(l.unrecorded.Results, c.result)
	switch {
	case c.result.Attempt == nil:
	case c.result.Status != notify.DeliveryDelivered:
		l.countFailure(c)
	case l.succeeded.Add(1) == 1:
		l.unrecorded.OutageBegan = beforeAnyAttempt
	}
	l.updateBreaker(c, l.config.Outbox.Now())
}

func (l *dispatchLoop) updateBreaker(c *call, now order.Time) {
	switch c.endpoint {
	case endpointUnknown:
		l.breaker.nextProbe = 0
	case endpointAccepted:
		began := l.breaker.succeeded()
		l.unrecorded.OutageBegan = cmp.Or(l.unrecorded.OutageBegan, began)
		if l.outageLogged {
			l.outageLogged = false
			l.config.Log.Info("the webhook endpoint has recovered", "after", now.Sub(began).String())
		}
	default:
		l.breaker.failed(c, now)
		if l.breaker.open && l.breaker.gap >= min(outageGap, l.breaker.longestGap) && !l.outageLogged {
			l.outageLogged = true
			l.config.Log.Warn("the webhook endpoint is failing; events wait until it answers", "error", c.result.Attempt.Error)
		}
	}
}

func (l *dispatchLoop) countFailure(c *call) {
	l.failed.Add(1)
	if c.result.Status != notify.DeliveryFailed {
		return
	}
	l.exhausted++
	l.exhaustedLog.Do(func() {
		l.config.Log.Error("webhooks have failed for good and wait to be replayed",
			"count", l.exhausted, "order_id", c.assignment.Event.Order.ID, "type", c.assignment.Event.Type, "error", c.result.Attempt.Error)
		l.exhausted = 0
	})
}
