package notify

import (
	"time"

	"lapse/internal/order"
)

// DeliveryRound is one transaction of a dispatcher. It records finished attempts,
// makes deliveries of new events, and assigns the dispatcher its next work.
type DeliveryRound struct {
	Results []DeliveryResult
	// OutageBegan, if set, brings forward the deliveries that failed since then.
	OutageBegan order.Time
	// Workers is how many due deliveries to assign, of which at most RetryWorkers
	// have been tried before.
	Workers, RetryWorkers int
	// Probe, if set, assigns one delivery in place of those.
	Probe *Probe
	// Lease is how long the assignments hold.
	Lease time.Duration
}

// Probe chooses a pending delivery, even ahead of its time, to test a failing endpoint with. It looks at
// one stretch of the backlog, and takes the type, and then the delivery, that has gone longest without a failure.
type Probe struct {
	// Newest asks for the newest stretch. Otherwise it is the one that follows After.
	Newest bool
	// After walks through the backlog. The round moves it on, and back to the start at the end.
	After int64
	// FailedTypes is in the order of their latest failures.
	FailedTypes []order.EventType
}

// Assignment is the sole right to attempt a delivery, until its lease ends.
type Assignment struct {
	Position int64
	Token    int64
	// WasDue is the due time that the lease replaced.
	WasDue order.Time
	// Tried is true if it has been attempted or replayed before.
	Tried bool
	RetryPlan
	// Event is valid unless Unreadable is set.
	Event      order.Event
	Unreadable error
	// Stale marks a reminder that must not be sent; see [order.State.ReminderIsStale].
	Stale bool
}

// RetryPlan is where a delivery stands in its retry schedule.
type RetryPlan struct {
	// Retries is how many of the schedule's gaps are used.
	Retries int
	// RetryAt is the next attempt by the schedule.
	RetryAt order.Time
	// NotBefore is the receiver's Retry-After.
	NotBefore order.Time
}

// DeliveryResult ends an assignment. It is dropped if the delivery has passed to another dispatcher.
type DeliveryResult struct {
	Position int64
	Token    int64
	Status   DeliveryStatus
	// Due is the next attempt, if Status is pending.
	Due order.Time
	RetryPlan
	// Attempt is nil if none was made.
	Attempt *Attempt
}

// DeliveryOutlook says when there will be webhooks to send.
type DeliveryOutlook struct {
	// NewEvents is true if there are events that a round has yet to make deliveries of.
	NewEvents bool
	// Fresh and Retry are the earliest due times of the deliveries never tried
	// and of the others; zero if there are none.
	Fresh, Retry order.Time
}
