package webhook

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"lapse/internal/notify"
	"lapse/internal/order"
)

// longestRetryAfter keeps a receiver's slip from parking a delivery for years.
const longestRetryAfter = 24 * time.Hour

// schedule is the gaps between a delivery's attempts. It is no retry loop: a delivery's place
// in it is stored, as the next attempt may be a day later and another instance's.
type schedule []time.Duration

// afterFailure decides what follows an attempt that ran from began to now.
func (s schedule) afterFailure(plan notify.RetryPlan, began, now order.Time, asked time.Duration) (next notify.RetryPlan, retry bool) {
	// An attempt ahead of the schedule was Lapse's own idea, and costs no retry.
	if began >= plan.RetryAt {
		if plan.Retries >= len(s) {
			return plan, false
		}
		plan.RetryAt = now.Add(jittered(s[plan.Retries]))
		plan.Retries++
	}
	plan.NotBefore = 0
	if asked > 0 {
		// now is rounded down, and the receiver's wait must not come out short.
		plan.NotBefore = now.Add(asked + time.Millisecond)
	}
	return plan, true
}

// jittered adds up to a fifth, so that what failed together does not return together.
func jittered(gap time.Duration) time.Duration { return gap + rand.N(gap/5+1) }

// retryAfter is the wait that a reply asks for, or zero.
func retryAfter(header http.Header, now order.Time) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(min(seconds, uint64(longestRetryAfter/time.Second))) * time.Second
	}
	if date, err := http.ParseTime(text); err == nil {
		return min(max(0, date.Sub(now.UTC())), longestRetryAfter)
	}
	return 0
}
