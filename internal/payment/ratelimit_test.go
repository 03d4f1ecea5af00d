package payment

import (
	"testing"
	"testing/synctest"
	"time"
)

// departures is when each of n calls gets its turn, made one after another.
func departures(t *testing.T, limit *rateLimit, n int) []time.Time {
	t.Helper()
	times := make([]time.Time, n)
	for i := range times {
		if err := limit.wait(t.Context()); err != nil {
			t.Fatal(err)
		}
		times[i] = time.Now()
	}
	return times
}

func TestTurnsThatComeTogetherNeverPassTheRateLimit(t *testing.T) {
	for _, limit := range []int{1, 4, 50, 1000} {
		synctest.Test(t, func(t *testing.T) {
			stalled := newRateLimit(limit)
			// As after a stall of the process: the turns of two seconds all come at once.
			stalled.pace.SetBurst(2 * limit)
			time.Sleep(2 * time.Second)
			times := departures(t, stalled, 5*limit)
			for i := range times[limit:] {
				if span := times[i+limit].Sub(times[i]); span < time.Second {
					t.Fatalf("%d calls left within %s, with a limit of %d a second", limit+1, span, limit)
				}
			}
		})
	}
}

func TestSteadyCallsComeCloseToTheRateLimit(t *testing.T) {
	for _, limit := range []int{1, 4, 50, 1000} {
		synctest.Test(t, func(t *testing.T) {
			times := departures(t, newRateLimit(limit), 10*limit+1)
			if took := times[10*limit].Sub(times[0]); took > 11*time.Second {
				t.Errorf("the calls of 10 s took %s, with a limit of %d a second", took, limit)
			}
		})
	}
}
