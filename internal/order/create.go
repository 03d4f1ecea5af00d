package order

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/google/uuid"
)

// Create opens an order. Repeating it is safe however late.
type Create struct {
	ID         string
	Amount     int64
	Currency   string
	CustomerID CustomerID
	Content
	Expires          When           // zero for the default timeout
	Grace            *time.Duration // nil for the default
	RemindBefore     []Reminder     // no two with the same Before
	SkipPaymentCheck bool
	Actor            Actor
}

// NewID makes an id for an order that came without one. The same idempotency
// key always gives the same id, which turns a retry into an ordinary repeat.
func NewID(idempotencyKey string) string {
	if idempotencyKey != "" {
		sum := sha256.Sum256([]byte(idempotencyKey))
		return "ord_" + hex.EncodeToString(sum[:16])
	}
	// Time-ordered ids keep orders that close together on the same pages.
	id := uuid.Must(uuid.NewV7())
	return "ord_" + hex.EncodeToString(id[:])
}

func (c Create) orderID() string { return c.ID }

func (c Create) apply(d *Decision) *Refusal {
	if d.Exists() {
		if d.Order.Fingerprint != c.fingerprint() {
			return d.conflict(CodeOrderExists, "An order with this id was created from a different request.")
		}
		return nil
	}

	expiresAt := c.expiresAt(d.env.Now, d.env.Settings)
	if refusal := requireFuture(expiresAt, d.env.Now); refusal != nil {
		return refusal
	}
	c.open(d, d.env.Now, expiresAt)
	return nil
}

func (c Create) expiresAt(createdAt Time, settings Settings) Time {
	return cmp.Or(c.Expires, When{After: settings.DefaultTimeout}).from(createdAt)
}

func (c Create) open(d *Decision, createdAt, expiresAt Time) {
	d.Order = Order{
		ID: c.ID, Status: Pending, Amount: c.Amount, Currency: c.Currency, CustomerID: c.CustomerID,
		CreatedAt: createdAt, Fingerprint: c.fingerprint(), PaymentCheck: !c.SkipPaymentCheck,
	}
	for _, reminder := range c.RemindBefore {
		d.Timers = append(d.Timers, Timer{OrderID: c.ID, Kind: KindReminder, Name: reminder.Label, Offset: reminder.Before})
	}
	d.setContent(c.Content)
	d.setDeadline(expiresAt, valueOr(c.Grace, d.env.DefaultGrace))
	d.change(OrderCreated, c.Actor, Detail{})
}

// creates marks the commands that need no order to exist.
func (Create) creates() {}

func valueOr[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
