// Package order is Lapse's domain: what an order is, and the rules that change it.
//
// The rules are pure functions; start at [Decide]. They have no goroutine, lock, log or clock.
// Package engine runs them against a database.
package order

import (
	"encoding/json"
	"time"
)

// Status is where an order stands. There will always be just these three.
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

// Order is one order. Its fields are declared here and nowhere else: the API and
// events show its JSON form, and each field is a column of the table "orders".
// An event keeps a copy of every column that is not tagged event:"-".
type Order struct {
	ID     string `json:"id" event:"-"`
	Status Status `json:"status"`
	Amount int64  `json:"amount"`
	// AmountPaid is the money that counts towards Amount. Parts stay in it until they are refunded or dismissed.
	AmountPaid int64 `json:"amount_paid"`
	// AmountRefunded is what has gone back since, of the payments that have paid the order.
	AmountRefunded int64      `json:"amount_refunded"`
	Currency       string     `json:"currency" event:"-"`
	CustomerID     CustomerID `json:"customer_id" event:"-"`
	Content        `gorm:"-"`
	Policy         PolicyName  `json:"policy"`
	PartPayments   bool        `json:"part_payments"`
	CreatedAt      Time        `json:"created_at" event:"-" gorm:"autoCreateTime:false"`
	ExpiresAt      Time        `json:"expires_at"`
	ClosesAt       Time        `json:"closes_at"`
	ConfirmedAt    Time        `json:"confirmed_at"`
	PaidAt         Time        `json:"paid_at"`
	ClosedAt       Time        `json:"closed_at"`
	CloseReason    CloseReason `json:"close_reason"`
	Held           Hold        `json:"held" gorm:"embedded"`
	Version        int64       `json:"version"`

	// Revision is the Version that last wrote Content, or 0 if none has.
	Revision int64 `json:"-"`
	// Fingerprint identifies the request that created the order.
	Fingerprint int64 `json:"-" event:"-"`
	// DueAt is when Lapse next has to look at a pending order: ClosesAt, unless
	// a payment check or a failure has put it off. It is zero while the order is confirmed or waits for a trade.
	DueAt Time `json:"-" event:"-"`
	// UpdatedAt is the time of the order's latest event.
	UpdatedAt Time `json:"-" event:"-" gorm:"autoUpdateTime:false"`
	// PaymentCheck is false if the shop opted this order out of the check.
	PaymentCheck bool `json:"-" event:"-"`
	// CheckLeaseUntil is set while a payment check is under way. No other may begin before then.
	CheckLeaseUntil Time `json:"-" event:"-" gorm:"column:asking_until"`
	// CheckFailures counts unclear answers in a row, for the back-off.
	CheckFailures int `json:"-" event:"-"`
	// Processing is true while a pending order has a payment under way at a provider.
	Processing bool `json:"-" event:"-"`
	// AwaitsApproval is true while a pending order has an open trade that only Lapse can capture.
	AwaitsApproval bool `json:"-" event:"-"`
	// InDoubt is true while money at a provider may be meant for a pending order, and waits for a person.
	InDoubt bool `json:"-" event:"-"`
	// StockLines is how many [StockLine] the order has, so that closing one with none reads no more.
	StockLines int `json:"-" event:"-"`
	// TraceParent is the span that created the order, if tracing was on.
	TraceParent Text `json:"-" event:"-"`
}

// Grace is how long after ExpiresAt the order closes.
func (o *Order) Grace() time.Duration { return o.ClosesAt.Sub(o.ExpiresAt) }

// Confirmed reports whether the order waits for its payment with no deadline.
func (o *Order) Confirmed() bool { return o.Status == Pending && o.ConfirmedAt != 0 }

// CountsDown reports whether the order will close unless it is paid.
func (o *Order) CountsDown() bool { return o.Status == Pending && o.ConfirmedAt == 0 }

// Payable reports whether the buyer should still be offered the payment.
func (o *Order) Payable(now Time) bool {
	return !o.Processing && !o.InDoubt && (o.Confirmed() || o.CountsDown() && now < o.ExpiresAt)
}

// HasUnsettledMoney reports whether any command on the order may touch its payments and trades.
func (o *Order) HasUnsettledMoney() bool {
	return o.HasOpenParts() || o.Processing || o.InDoubt || o.AwaitsApproval
}

// MayMoveStock reports whether a command that reads these parts needs the order's stock lines.
// A paid order keeps its units for good, and the row alone is not enough to bring a closed one back.
func (o *Order) MayMoveStock(parts Parts) bool {
	return o.StockLines > 0 && (o.Status == Pending || o.Status == Closed && parts != RowOnly)
}

// Overdue reports whether the order should have closed by now, and is not held.
func (o *Order) Overdue(now Time) bool {
	return o.CountsDown() && !o.Held.Active() && o.ClosesAt <= now
}

// Content is the bulky part of an order. It is stored apart, so closing an
// order neither reads nor copies it.
type Content struct {
	Items    Items  `json:"items"`
	Metadata Object `json:"metadata"`
	// Description and ReturnURL are for the buyer: what the payment is for, and where to go afterwards.
	Description Text `json:"description"`
	ReturnURL   Text `json:"return_url"`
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

func (items Items) MarshalJSON() ([]byte, error) { return json.Marshal(append([]Item{}, items...)) }
