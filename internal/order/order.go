// Package order is Lapse's domain: what an order is, the rules that change it,
// and the service that runs those rules in shared transactions.
//
// The rules are pure functions; start at [Decide]. The package knows nothing of
// HTTP, SQL or Redis.
package order

import "time"

// Status is where an order stands. There are three, for good.
type Status string

const (
	Pending Status = "pending"
	Paid    Status = "paid"
	Closed  Status = "closed"
)

// CloseReason says why an order is closed. It is empty for any other status.
type CloseReason string

const (
	TimedOut  CloseReason = "timeout"
	Cancelled CloseReason = "cancelled"
)

// CustomerID is the shop's id for the buyer, or empty.
type CustomerID string

// Order is one order. Its JSON form is the one that the API and events show.
type Order struct {
	ID         string     `json:"id"`
	Status     Status     `json:"status"`
	Amount     int64      `json:"amount"`
	Currency   string     `json:"currency"`
	CustomerID CustomerID `json:"customer_id"`
	Content
	CreatedAt   Time        `json:"created_at"`
	ExpiresAt   Time        `json:"expires_at"`
	ClosesAt    Time        `json:"closes_at"`
	PaidAt      Time        `json:"paid_at"`
	ClosedAt    Time        `json:"closed_at"`
	CloseReason CloseReason `json:"close_reason"`
	Held        Hold        `json:"held"`
	Version     int64       `json:"version"`

	// Revision is the Version that last wrote Content, or 0 if none has.
	Revision int64 `json:"-"`
	// Fingerprint identifies the request that created the order.
	Fingerprint int64 `json:"-"`
	// DueAt is when Lapse next has to look at a pending order: ClosesAt, unless
	// a payment check or a failure has put it off.
	DueAt Time `json:"-"`
	// UpdatedAt is the time of the order's latest event.
	UpdatedAt Time `json:"-"`
	// PaymentCheck is false if the shop opted this order out of the check.
	PaymentCheck bool `json:"-"`
	// AskingUntil is the claim of a payment check that is under way.
	AskingUntil Time `json:"-"`
	// CheckFailures counts unclear answers in a row, for the backoff.
	CheckFailures int `json:"-"`
}

// Grace is how long after ExpiresAt the order closes.
func (o *Order) Grace() time.Duration { return o.ClosesAt.Sub(o.ExpiresAt) }

// Payable reports whether the buyer should still be offered the payment.
func (o *Order) Payable(now Time) bool { return o.Status == Pending && now < o.ExpiresAt }

// Content is the bulky part of an order. It is stored apart, so closing an
// order neither reads nor copies it.
type Content struct {
	Items    Items  `json:"items"`
	Metadata Object `json:"metadata"`
}

// Item is one line of an order.
type Item struct {
	SKU        string `json:"sku"`
	Name       string `json:"name,omitempty"`
	Quantity   int64  `json:"quantity"`
	UnitAmount *int64 `json:"unit_amount,omitempty"`
}

// Items is an order's lines; nil shows as an empty list.
type Items []Item

// Hold describes an order that the payment check keeps open past ClosesAt.
// The zero Hold means not held.
type Hold struct {
	Since       Time       `json:"since"`
	Reason      HoldReason `json:"reason"`
	NextCheckAt Time       `json:"next_check_at"`
}

// HoldReason says why the payment check did not let an order close.
type HoldReason string

// Active reports whether the order is held.
func (h Hold) Active() bool { return h.Since != 0 }
