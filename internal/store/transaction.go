package store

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

func (s *Store) read(ctx context.Context, query func(db *gorm.DB) error) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return s.explain(ctx, query(s.reader.WithContext(ctx)))
}

// write runs one durable transaction.
func (s *Store) write(ctx context.Context, work func(tx *gorm.DB) error) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return s.InTurn(ctx, func(ctx context.Context) error {
		var workErr error
		err := s.writer.WithContext(s.transactionContext(ctx)).Transaction(func(tx *gorm.DB) error {
			workErr = work(tx)
			return workErr
		})
		if err != nil && workErr == nil {
			// BEGIN or COMMIT failed, and a COMMIT may have worked all the same.
			return fmt.Errorf("%w: %w", order.ErrUnavailable, err)
		}
		return s.explain(ctx, err)
	})
}

// turnKey marks a context whose owner has a write slot.
type turnKey struct{}

// InTurn implements [order.Store].
func (s *Store) InTurn(ctx context.Context, work func(ctx context.Context) error) error {
	if ctx.Value(turnKey{}) == s {
		return work(ctx)
	}
	return holding(ctx, s.writeSlots, func() error { return work(context.WithValue(ctx, turnKey{}, s)) })
}

// writeInTurn is write for background work. Only a few such transactions wait
// for a write slot at a time, which leaves every other turn to checkout.
func (s *Store) writeInTurn(ctx context.Context, work func(tx *gorm.DB) error) error {
	return holding(ctx, s.backgroundSlots, func() error { return s.write(ctx, work) })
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

// explain marks an error as an outage or a lost race, if it is one.
func (s *Store) explain(ctx context.Context, err error) error {
	if _, refused := errors.AsType[*order.Refusal](err); err == nil || refused {
		return err
	}
	kind := s.classify(err)
	if kind == nil && ctx.Err() != nil {
		kind = order.ErrUnavailable
	}
	if kind == nil {
		return err
	}
	return fmt.Errorf("%w: %w", kind, err)
}
