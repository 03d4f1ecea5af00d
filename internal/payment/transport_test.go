package payment

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestACancelledCallDoesNotWaitOutAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport, began := newTransport(50), time.Now()
		transport.pause(maxPause)
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if err := transport.awaitTurn(ctx); !errors.Is(err, context.Canceled) || time.Since(began) != time.Second {
			t.Errorf("got %v after %s, want the cancellation after 1s", err, time.Since(began))
		}
	})
}

func TestACallThatGetsNoTurnSaysWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(1)
		if err := transport.awaitTurn(t.Context()); err != nil {
			t.Fatal(err)
		}
		hurried, stop := context.WithTimeout(t.Context(), time.Second/2)
		defer stop()
		if err := transport.awaitTurn(hurried); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a call with a near deadline got %v", err)
		}
		cancelled, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second/2, cancel)
		if err := transport.awaitTurn(cancelled); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled call got %v", err)
		}
	})
}
