package order

import "time"

const (
	firstBackoff = time.Second
	maxBackoff   = 5 * time.Minute
	// maxBackgroundBackoff is for work that keeps no stock, and can take days.
	maxBackgroundBackoff = time.Hour
)

// backoff is the wait before the next outside call, which doubles with each earlier failure.
func backoff(earlierFailures int, limit time.Duration) time.Duration {
	return min(firstBackoff<<min(max(earlierFailures, 0), 16), limit)
}
