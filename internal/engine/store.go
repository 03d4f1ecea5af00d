package engine

import (
	"context"

	"lapse/internal/order"
)

// Store is what the engine needs of a database. It knows no rule.
type Store interface {
	// Update runs one durable transaction: it locks the batch's orders, reads
	// the clock, calls decide and writes what that returns. After any error
	// but [order.ErrUnavailable], nothing was written.
	Update(ctx context.Context, batch order.Batch, decide func(order.Snapshot) order.Changes) error
	// WithWriteSlot waits until a write could start, and keeps that slot until work
	// returns. Updates under work's context start at once.
	WithWriteSlot(ctx context.Context, work func(ctx context.Context) error) error
	Orders(ctx context.Context, query order.OrderQuery) (order.Page[order.Order], error)
	Closures(ctx context.Context, query order.ClosureQuery) (order.Page[order.Order], error)
	// Ping checks that the database answers a small query.
	Ping(ctx context.Context) error
	// Now is the database's time.
	Now() order.Time
}

// Reader answers questions about stored orders. An outage wraps
// [order.ErrUnavailable]; an unknown order is the [order.NotFound] refusal.
type Reader interface {
	Order(ctx context.Context, id string) (order.Order, error)
	// Orders lists newest first.
	Orders(ctx context.Context, query order.OrderQuery) (order.Page[order.Order], error)
	// Closures lists the orders that count down, soonest ClosesAt first.
	Closures(ctx context.Context, query order.ClosureQuery) (order.Page[order.Order], error)
	// Timeline lists one order's events, oldest first.
	Timeline(ctx context.Context, orderID string, paging order.Paging) (order.Page[order.Event], error)
	// Payments lists one order's payments oldest first, or everyone's newest first.
	Payments(ctx context.Context, query order.PaymentQuery) (order.Page[order.Payment], error)
	// Refunds lists one order's refunds, oldest first.
	Refunds(ctx context.Context, orderID string, paging order.Paging) (order.Page[order.Refund], error)
	// Ledger lists oldest first.
	Ledger(ctx context.Context, query order.LedgerQuery) (order.Page[order.Movement], error)
	// Timers lists one order's follow-ups and reminders, earliest first.
	Timers(ctx context.Context, orderID string) ([]order.Timer, error)
	// Trades lists one order's trades, oldest first.
	Trades(ctx context.Context, orderID string) ([]order.Trade, error)
	// UnmatchedPayments lists newest first. It leaves out the OrderID of one that names no order.
	UnmatchedPayments(ctx context.Context, query order.UnmatchedQuery) (order.Page[order.Charge], error)
	// Charge is the zero Charge if there is none.
	Charge(ctx context.Context, key order.ChargeKey) (order.Charge, error)
	// UnknownTrades lists those that their providers do not know.
	UnknownTrades(ctx context.Context, paging order.Paging) (order.Page[order.Trade], error)
	Counts(ctx context.Context) (order.Counts, error)
	// Now is the database's time.
	Now() order.Time
}
