package order

import (
	"testing"
	"time"
)

func TestACatchUpCoversOnlyOlderOrdersThatNobodyIsAskedAbout(t *testing.T) {
	s := newStory(t, tea())
	s.env.CatchUp = CatchUp{OutageEnded: start + 59_000, Until: start + 99_000, All: true}
	s.wait(98_999 * time.Millisecond)
	s.accept(Expire{})
	if due := s.env.Due(&s.state, TopicClose); due != s.env.CatchUp.Until {
		t.Errorf("due at %d", due)
	}
	s.wait(time.Millisecond)
	s.accept(Expire{}, OrderClosed)

	catchUp := CatchUp{OutageEnded: 100, Until: 200}
	for name, o := range map[string]Order{
		"made after the recovery": {CreatedAt: 100, DueAt: 150}, "due after the wait": {CreatedAt: 1, DueAt: 200},
		"checked": {CreatedAt: 1, DueAt: 150, PaymentCheck: true}, "with a live trade": {CreatedAt: 1},
	} {
		if catchUp.Covers(&o) {
			t.Errorf("an order waits that is %s", name)
		}
	}
}

func TestAnOrderThatFellDueInTheOutageKeepsItsPlaceInTheQueue(t *testing.T) {
	s := newStory(t, tea())
	s.env.CatchUp = CatchUp{OutageEnded: start + 61_000, Until: start + 99_000, All: true}
	s.wait(62 * time.Second)
	s.accept(Expire{})
	if due := s.env.Due(&s.state, TopicClose); due != s.state.Order.ClosesAt {
		t.Errorf("due at %d, so a catch-up that ends early would leave it to the sweep", due)
	}
}

func TestTheWaitFollowsTheOutage(t *testing.T) {
	const second, minute = Time(1000), Time(60_000)
	long := CatchUp{OutageBegan: start - 5*minute, OutageEnded: start, Until: start + 10*minute}
	for name, c := range map[string]struct {
		last               CatchUp
		began, ended, wait Time
		fixed              *time.Duration
	}{
		"a short one":                      {began: start, ended: start + second, wait: 30 * second},
		"a longer one":                     {began: start, ended: start + minute, wait: 2 * minute},
		"a night":                          {began: start, ended: start + 600*minute, wait: 15 * minute},
		"a short one after a long one":     {last: long, began: start + minute, ended: start + minute, wait: 9 * minute},
		"one that goes on":                 {last: long, began: start + second, ended: start + minute, wait: 12 * minute},
		"one after the clock was set back": {last: long, began: start - 99*minute, ended: start - 99*minute, wait: 30 * second},
		"a fixed wait":                     {last: long, began: start + minute, ended: start + 9*minute, wait: second, fixed: new(time.Second)},
	} {
		if got := (Settings{CatchUpDelay: c.fixed}).AfterOutage(c.last, c.began, c.ended); got.OutageEnded != c.ended || got.Until-c.ended != c.wait {
			t.Errorf("%s gave %+v, want a wait of %d ms", name, got, c.wait)
		}
	}
}

// An outage must not make an order that was stuck before it look fresh.
func TestOnlyTheWaitAfterAnOutageIsExcused(t *testing.T) {
	c := CatchUp{OutageBegan: 50_000, OutageEnded: 60_000, Until: 90_000, All: true}
	for closesAt, want := range map[Time]time.Duration{10_000: 30 * time.Second, 55_000: 30 * time.Second, 80_000: 10 * time.Second, 95_000: 0} {
		if got := c.Wait(&Order{CreatedAt: 1, ClosesAt: closesAt, DueAt: closesAt}); got != want {
			t.Errorf("an order that closes at %d waited %v, want %v", closesAt, got, want)
		}
	}
}
