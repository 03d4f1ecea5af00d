package database

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// These bound the wait on a silent database.
const (
	readTimeout  = 5 * time.Second
	writeTimeout = 10 * time.Second
)

// Read runs queries beside the writers, under a time limit.
func (db *DB) Read(ctx context.Context, query func(*gorm.DB) error) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return db.explain(ctx, query(db.Reader.WithContext(ctx)))
}

// Write runs one durable transaction. On a server, its statements report no rows affected; see [pipeline].
func (db *DB) Write(ctx context.Context, work func(tx *gorm.DB) error) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return db.WithWriteSlot(ctx, func(ctx context.Context) error {
		return db.explain(ctx, db.transact(ctx, db.Writer, work))
	})
}

// slotKey marks a context whose owner has a write slot.
type slotKey struct{}

func (db *DB) hasWriteSlot(ctx context.Context) bool { return ctx.Value(slotKey{}) == db }

// WithWriteSlot waits until a write could start, and keeps that slot until work returns.
// A write under work's context starts at once.
func (db *DB) WithWriteSlot(ctx context.Context, work func(ctx context.Context) error) error {
	if db.hasWriteSlot(ctx) {
		return work(ctx)
	}
	return holding(ctx, db.writeSlots, func() error { return work(context.WithValue(ctx, slotKey{}, db)) })
}

// WriteInBackground is [DB.Write] for background work. Only a few such transactions wait
// for a write slot at a time, which leaves every other slot to checkout.
func (db *DB) WriteInBackground(ctx context.Context, work func(tx *gorm.DB) error) error {
	if db.hasWriteSlot(ctx) { // whoever has the background slot may be waiting for this very write slot
		return db.Write(ctx, work)
	}
	return holding(ctx, db.backgroundSlots, func() error { return db.Write(ctx, work) })
}

func holding(ctx context.Context, slots chan struct{}, work func() error) error {
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
		return work()
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", order.ErrUnavailable, ctx.Err())
	}
}

// IsTransient reports an error that is an outage or a lost race, and so says nothing of the data.
func (db *DB) IsTransient(err error) bool { return db.classify(err) != nil }

// explain marks an error as an outage or a lost race, if it is one.
func (db *DB) explain(ctx context.Context, err error) error {
	if _, refused := errors.AsType[*order.Refusal](err); err == nil || refused || errors.Is(err, order.ErrUnavailable) {
		return err
	}
	kind := db.classify(err)
	if kind == nil && ctx.Err() != nil {
		kind = order.ErrUnavailable
	}
	if kind == nil {
		return err
	}
	return fmt.Errorf("%w: %w", kind, err)
}
