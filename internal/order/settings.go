package order

import "time"

// Settings is the server's settings that the rules depend on.
type Settings struct {
	DefaultTimeout time.Duration
	DefaultGrace   time.Duration
	// PaymentCheck is true if the shop answers payment checks.
	PaymentCheck bool
	// Notify is the event types that go out as webhooks; none if those are off.
	Notify  []EventType
	CatchUp CatchUp
}

// dueAt is [Order.DueAt], put off by the catch-up if that applies.
func (s Settings) dueAt(o *Order) Time {
	if o.DueAt != 0 && o.DueAt <= s.CatchUp.StartedAt {
		return s.CatchUp.Until
	}
	return o.DueAt
}

// NeedsPaymentCheck reports whether the shop is asked before this order closes.
func (s Settings) NeedsPaymentCheck(o *Order) bool { return s.PaymentCheck && o.PaymentCheck }
