package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/jobs"
)

func TestShortOrderClosesAheadOfAnEarlierLongOne(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		api := harness.Start(t, queue, harness.WithoutSweep()).API
		api.Create(harness.Due("long", time.Hour)).Must(t)
		api.Create(harness.Due("short", 2*time.Second)).Must(t)

		short := api.AwaitTimeout("short")
		if got := short.ClosesAt.Sub(short.CreatedAt); got != 2*time.Second {
			t.Errorf("closes_at is %s after created_at, want 2s", got)
		}
		expectClosedByQueue(t, api, 1)
		api.Audit().Expect(t, harness.Pending, "long")
	})
}

// With the next tick an hour away, only the wake-up for the earliest entry can close these.
func TestOrdersCloseBetweenTicks(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		api := harness.Start(t, queue, harness.WithoutSweep(), harness.Setting("CHECK_SCHEDULE", "@every 1h")).API
		api.Create(harness.Due("last", 30*time.Minute)).Must(t)
		api.Create(harness.Due("second", time.Second)).Must(t)
		api.Create(harness.Due("first", 300*time.Millisecond)).Must(t)

		api.AwaitTimeout("first")
		api.AwaitTimeout("second")
		expectClosedByQueue(t, api, 2)
	})
}

func TestShortenedOrderClosesAtItsNewTime(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		api := harness.Start(t, queue, harness.WithoutSweep()).API
		api.Create(harness.Due("A", time.Hour)).Must(t)
		moved := api.MoveDeadline("A", time.Second).Must(t)

		if closed := api.AwaitTimeout("A"); !closed.ClosesAt.Equal(moved.ClosesAt) {
			t.Errorf("closes_at is %s, want %s", closed.ClosesAt, moved.ClosesAt)
		}
		expectClosedByQueue(t, api, 1)
	})
}

func TestExtendedOrderOutlivesItsOldTime(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		api := harness.Start(t, queue, harness.WithoutSweep()).API
		api.Pause() // However slow the machine, the extensions come before the close.
		for _, id := range []string{"by an hour", "by seconds", "not extended"} {
			api.Create(harness.Due(id, 500*time.Millisecond)).Must(t)
		}
		api.MoveDeadline("by an hour", time.Hour).Must(t)
		moved := api.MoveDeadline("by seconds", 2*time.Second).Must(t)
		api.Resume()

		api.AwaitTimeout("not extended")
		if closed := api.AwaitTimeout("by seconds"); closed.ClosedAt.Before(moved.ClosesAt) {
			t.Errorf("closed at %s, before its new time %s", closed.ClosedAt, moved.ClosesAt)
		}
		expectClosedByQueue(t, api, 2)
		api.Audit().Expect(t, harness.Pending, "by an hour")
	})
}

func TestReopenedOrderTimesOutAgain(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		const id = "INV/2026/订单 #7+1"
		api := harness.Start(t, queue, harness.WithoutSweep()).API
		api.Create(harness.Due(id, time.Millisecond)).Must(t)
		api.AwaitTimeout(id)
		api.Reopen(id, 300*time.Millisecond).Must(t)

		api.AwaitTimeout(id)
		expectClosedByQueue(t, api, 2)
		if got := api.Audit()[id].Count("order.closed"); got != 2 {
			t.Errorf("%d order.closed events, want 2", got)
		}
	})
}

func TestBacklogsAroundTheBatchSizeCloseByTheQueue(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		api := harness.Start(t, queue, harness.WithoutSweep()).API
		var ids []string
		for _, size := range []int{1, 2, jobs.CloseBatch - 1, jobs.CloseBatch, jobs.CloseBatch + 1} {
			ids = append(ids, api.BuildBacklog(fmt.Sprint("of", size), size)...)
			api.Resume()
			expectClosedByQueue(t, api, len(ids))
		}
		api.Audit().Expect(t, harness.TimedOut, ids...)
	})
}

func TestOneInstantInThreeOffsetsClosesTogetherOnAServerInUTCPlus10(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		server := harness.Start(t, queue, harness.WithoutSweep(), harness.Env("TZ", "Australia/Brisbane"))
		expectMentions(t, server.Log(), "+10:00") // The zone took effect.

		// A slow machine may let the instant pass before all three exist; then try a later one.
		lead := 2 * time.Second
		instant, ids := createInThreeOffsets(t, server.API, lead)
		for len(ids) < 3 {
			lead *= 2
			instant, ids = createInThreeOffsets(t, server.API, lead)
		}
		for _, id := range ids {
			order := server.API.AwaitTimeout(id)
			if !order.ClosesAt.Equal(instant) || order.ClosesAt.Location() != time.UTC {
				t.Errorf("order %s: closes_at is %s, want %s", id, order.ClosesAt, instant.UTC())
			}
			if now := time.Now(); now.Before(order.ClosedAt) {
				t.Errorf("order %s: closed_at is %s, but it is only %s", id, order.ClosedAt, now.UTC())
			}
		}
	})
}

func createInThreeOffsets(t *testing.T, api *harness.Client, lead time.Duration) (instant time.Time, ids []string) {
	t.Helper()
	instant = time.Now().Add(lead).Truncate(time.Millisecond)
	for _, offset := range []time.Duration{0, 10 * time.Hour, -(3*time.Hour + 30*time.Minute)} {
		written := instant.In(time.FixedZone("", int(offset.Seconds()))).Format(time.RFC3339Nano)
		reply := api.Create(harness.NewOrder{ID: written, Amount: 1, Currency: "AUD", ExpiresAt: written})
		if reply.Status == http.StatusUnprocessableEntity && time.Now().After(instant) {
			break
		}
		ids = append(ids, reply.Must(t).ID)
	}
	return instant, ids
}

func TestPauseSurvivesACrash(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		server := harness.Start(t, queue, harness.Setting("SWEEP_SCHEDULE", "@every 1s"))
		ids := server.API.BuildBacklog("A", 10)
		server.Kill()
		server.Start()

		// Long enough for both the checker and the sweep to have had their turn.
		idle := server.API.Status().OldestOverdueMS + 3500
		status := server.API.AwaitStatus("the backlog to age", func(s harness.Status) bool {
			return s.OldestOverdueMS >= idle || s.Overdue < len(ids)
		})
		if !status.Paused || status.Overdue != len(ids) {
			t.Fatalf("want a paused server with %d overdue orders, got %+v", len(ids), status)
		}
		server.API.Resume()
		server.AwaitPending(0)
		server.API.Audit().Expect(t, harness.TimedOut, ids...)
	})
}
