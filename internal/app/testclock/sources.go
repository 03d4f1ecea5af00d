package testclock

import (
	"context"
	"errors"
	"sync/atomic"

	"lapse/internal/delayq"
	"lapse/internal/notify"
	"lapse/internal/notify/webhook"
	"lapse/internal/order"
)

type topic struct {
	delayq.Topic
	// declined is true while closing is paused. Its work then stays due, and is not waited for.
	declined atomic.Bool
}

// WatchTopics returns the topics for the checker to run.
func (c *Clock) WatchTopics(topics []delayq.Topic) []delayq.Topic {
	for i := range topics {
		t := &topic{Topic: topics[i]}
		c.sources = append(c.sources, t)
		topics[i].Handle = func(ctx context.Context, from delayq.Source, keys []string) (delayq.Outcome, error) {
			c.work.RLock()
			defer c.work.RUnlock()
			outcome, err := t.Handle(ctx, from, keys)
			t.declined.Store(errors.Is(err, delayq.ErrNotNow))
			return outcome, err
		}
	}
	return topics
}

func (t *topic) next(ctx context.Context, dueBy order.Time) (order.Time, error) {
	first, err := t.Stored(ctx, delayq.Entry{}, int64(dueBy), 1)
	if len(first) == 0 || t.declined.Load() {
		return 0, err
	}
	return order.Time(first[0].Due), err
}

func (t *topic) reset() { t.declined.Store(false) }

// maxFailures in a row end the wait for an endpoint, unless they only reject their events. It is more than one webhook's default retries.
const maxFailures = 25

// outbox has one dispatcher, whose rounds do not overlap.
type outbox struct {
	webhook.Outbox
	clock              *Clock
	underWay, failures int
}

// WatchOutbox returns the outbox for a dispatcher to use.
func (c *Clock) WatchOutbox(stored webhook.Outbox) webhook.Outbox {
	o := &outbox{Outbox: stored, clock: c}
	c.sources = append(c.sources, o)
	return o
}

func (o *outbox) DeliveryRound(ctx context.Context, round notify.DeliveryRound) ([]notify.Assignment, error) {
	o.clock.work.RLock()
	defer o.clock.work.RUnlock()
	assignments, err := o.Outbox.DeliveryRound(ctx, round)
	if err != nil {
		return nil, err
	}
	o.underWay += len(assignments) - len(round.Results)
	for _, result := range round.Results {
		attempt := result.Attempt
		if o.failures++; attempt == nil || attempt.Error == "" || attempt.Status != nil && webhook.IsRejection(*attempt.Status) {
			o.failures = 0
		}
	}
	return assignments, nil
}

func (o *outbox) next(ctx context.Context, dueBy order.Time) (order.Time, error) {
	if o.failures >= maxFailures {
		return 0, nil
	}
	outlook, err := o.DeliveryOutlook(ctx)
	switch due := order.Time(delayq.Sooner(int64(outlook.Fresh), int64(outlook.Retry))); {
	case o.underWay > 0 || outlook.NewEvents:
		return o.Now(), err
	case due <= dueBy:
		return due, err
	}
	return 0, err
}

func (o *outbox) reset() { o.failures = 0 }
