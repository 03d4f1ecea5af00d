package feed

import (
	"context"
	"slices"
	"time"
)

const (
	// maxCatchUp bounds one read. From further behind, it is cheaper to have
	// every watcher look at its own order.
	maxCatchUp = 50_000
	retryDelay = 250 * time.Millisecond
)

// Watch signals after each event of one order, once [Feed.Start] has been
// called. Signals merge, and some are spurious. To miss nothing, call Watch
// first, then read the order, and read it again after each signal.
func (f *Feed) Watch(orderID string) (changed <-chan struct{}, stop func()) {
	signal := make(chan struct{}, 1)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.watchers[orderID] = append(f.watchers[orderID], signal)
	return signal, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.watchers[orderID] = slices.DeleteFunc(f.watchers[orderID], func(other chan struct{}) bool { return other == signal })
		if len(f.watchers[orderID]) == 0 {
			delete(f.watchers, orderID)
		}
	}
}

// Start runs the instance's one reader until [Feed.Close]; call it once. If
// poll is above zero, the reader also asks for the stored head that often,
// which is how it learns of other instances' events.
func (f *Feed) Start(poll time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.life.Err() == nil {
		f.reader.Go(func() { f.follow(poll) })
	}
}

func (f *Feed) follow(poll time.Duration) {
	ticks := time.Tick(poll) // nil, and so silent, without a poll
	var seen int64
	for {
		head, grown := f.Head()
		var retry <-chan time.Time
		if err := f.signalChanges(f.life, seen, head); err != nil {
			f.report(err)
			grown, retry = nil, time.After(retryDelay)
		} else {
			seen = head
		}
		select {
		case <-grown:
		case <-retry:
		case <-ticks:
			if stored, err := f.source.FeedHead(f.life); err != nil {
				f.report(err)
			} else {
				f.Advance(stored)
			}
		case <-f.life.Done():
			return
		}
	}
}

// signalChanges may pass over events while nobody watches: they are committed,
// so a later watcher's own first read sees them.
func (f *Feed) signalChanges(ctx context.Context, after, through int64) (err error) {
	if after == through || !f.watched() {
		return nil
	}
	var ids []string
	if through-after <= maxCatchUp {
		if ids, err = f.source.ChangedOrders(ctx, after, through); err != nil {
			return err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	// Positions have no gaps, so a short list means events unread or pruned,
	// which could be anyone's.
	if int64(len(ids)) < through-after {
		for _, signals := range f.watchers {
			poke(signals)
		}
		return nil
	}
	for _, id := range ids {
		poke(f.watchers[id])
	}
	return nil
}

func (f *Feed) watched() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.watchers) > 0
}

func poke(signals []chan struct{}) {
	for _, signal := range signals {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}

func (f *Feed) report(err error) {
	if f.life.Err() == nil {
		f.failureLog.Do(func() { f.Log.Warn("cannot follow the event feed; streams lag until it is back", "error", err) })
	}
}
