package store

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"lapse/internal/order"
)

func TestAWriteSlotLetsOnlyItsOwnerWrite(t *testing.T) {
	s := openFile(t, filepath.Join(t.TempDir(), "lapse.db"))
	update := func(ctx context.Context, background bool) error {
		return s.Update(ctx, order.Batch{Background: background}, func(order.Snapshot) order.Changes { return order.Changes{} })
	}
	waiter := make(chan error, 1)
	err := s.WithWriteSlot(t.Context(), func(slot context.Context) error {
		go func() { waiter <- update(t.Context(), true) }()
		stranger, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if err := update(stranger, false); !errors.Is(err, order.ErrUnavailable) {
			t.Errorf("a write outside the slot ended with %v", err)
		}
		return errors.Join(update(slot, false), update(slot, true))
	})
	if err := errors.Join(err, <-waiter); err != nil {
		t.Error(err)
	}
}
