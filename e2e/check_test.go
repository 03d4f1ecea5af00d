package e2e

import (
	"database/sql"
	"net/http"
	"strings"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

// startWithCheck returns a server, and the endpoint that it asks before a close.
func startWithCheck(t *testing.T, options ...harness.Option) (*harness.Server, *harness.Endpoint) {
	t.Helper()
	checks := harness.StartShop(t).Checks
	return harness.Start(t, append(options, harness.WithPaymentCheck(checks.URL))...), checks
}

func expectOneHold(t *testing.T, record *harness.Record, reason string) {
	t.Helper()
	if count := record.Count("order.held"); count != 1 {
		t.Errorf("order %s has %d order.held events, want 1", record.Order.ID, count)
	}
	for _, event := range record.Events {
		if got := event.Data.Order.Held.Reason; event.Type == "order.held" && got != reason {
			t.Errorf("order %s was held for %q, want %q", record.Order.ID, got, reason)
		}
	}
}

func TestEveryAnswerToThePaymentCheck(t *testing.T) {
	t.Parallel()
	const unclear = "no_clear_answer"
	rows := map[string]struct {
		answer harness.Response
		want   harness.Outcome
		hold   string
	}{
		"unpaid":         {harness.Unpaid, harness.TimedOut, ""},
		"unknown fields": {harness.Says(`{"status": "unpaid", "trace": 7}`), harness.TimedOut, ""},
		"paid":           {harness.PaidBy("pay-1"), harness.Paid, ""},
		"wrong amount":   {harness.Says(`{"status": "paid", "payment_id": "pay-2", "amount": 1}`), harness.Pending, "payment_flagged"},
		"wait":           {harness.WaitFor(time.Hour), harness.Pending, "wait"},
		"no payment id":  {harness.Says(`{"status": "paid"}`), harness.Pending, unclear},
		"other status":   {harness.Says(`{"status": "ok"}`), harness.Pending, unclear},
		"empty":          {harness.OK, harness.Pending, unclear},
		"not JSON":       {harness.Says("<html>unpaid</html>"), harness.Pending, unclear},
		"not 200":        {harness.Response{Status: http.StatusNotFound, Body: harness.Unpaid.Body}, harness.Pending, unclear},
		"hangs up":       {harness.HangUp, harness.Pending, unclear},
		"oversized":      {harness.Says(`{"status": "unpaid", "pad": "` + strings.Repeat("x", 4<<20) + `"}`), harness.Pending, unclear},
	}
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		server, checks := startWithCheck(t, queue, harness.WithoutSweep())
		checks.Script(func(r harness.Request) harness.Response { return rows[r.Data.Order.ID].answer })
		api, held := server.API, 0
		for id := range rows {
			api.Create(harness.Due(id, 50*time.Millisecond)).Must(t)
		}
		for id, row := range rows {
			if row.hold == "" {
				api.AwaitEnd(id)
			} else {
				api.AwaitHold(id)
				held++
			}
		}
		ledger := api.Audit()
		for id, row := range rows {
			ledger.Expect(t, row.want, id)
			if row.hold != "" {
				expectOneHold(t, ledger[id], row.hold)
			}
			if first := checks.About(id)[0]; first.Data.Trigger != "timeout" || first.At.Before(ledger[id].Order.ClosesAt) {
				t.Errorf("order %s: asked at %s with %s", id, first.At, first.Body)
			}
		}
		if status := api.Status(); status.Held != held || status.Overdue != 0 {
			t.Errorf("want %d held and none overdue, got %+v", held, status)
		}

		// The provider's slow callback is the same payment, not a second one.
		api.Pay("paid", "pay-1").Must(t)
		if payments := api.Audit()["paid"].Payments; len(payments) != 1 {
			t.Errorf("one payment is stored as %+v", payments)
		}
	})
}

func TestAnOrderCanOptOutOfTheCheck(t *testing.T) {
	t.Parallel()
	server, checks := startWithCheck(t, harness.WithoutSweep())
	request := harness.Due("A", time.Millisecond)
	request.PaymentCheck = new(false)
	server.API.Create(request).Must(t)
	server.API.AwaitTimeout("A")
	if calls := checks.Requests(); len(calls) != 0 {
		t.Errorf("the shop was asked: %s", calls[0].Body)
	}
}

func TestAHoldBacksOffAndIsToldOnce(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		server, checks := startWithCheck(t, queue, harness.WithoutSweep())
		checks.InTurn(harness.Broken, harness.Broken, harness.WaitFor(300*time.Millisecond), harness.Unpaid)
		server.API.Create(harness.Due("A", time.Millisecond)).Must(t)
		if order := server.API.AwaitTimeout("A"); order.Held.Reason != "" {
			t.Errorf("closed, and still held: %+v", order)
		}
		expectOneHold(t, server.API.Audit()["A"], "no_clear_answer")
		calls := checks.Requests()
		if len(calls) != 4 {
			t.Fatalf("asked %d times, want 4", len(calls))
		}
		for i, least := range []time.Duration{time.Second, 2 * time.Second, 300 * time.Millisecond} {
			// The server's clock counts whole milliseconds.
			if gap := calls[i+1].At.Sub(calls[i].At); gap < least-time.Millisecond {
				t.Errorf("check %d came %s after the last, want at least %s", i+2, gap, least)
			}
		}
	})
}

// onEachQueueAndWithRedisDown adds the case in which the sweep is all that is left.
func onEachQueueAndWithRedisDown(t *testing.T, test func(t *testing.T, queue harness.Option)) {
	harness.OnEachQueue(t, test)
	t.Run("redis down", func(t *testing.T) {
		t.Parallel()
		test(t, harness.Setting("REDIS_URL", "redis://"+holdPort(t)))
	})
}

func TestABacklogIsAskedAboutOnceAndAFewAtATime(t *testing.T) {
	t.Parallel()
	const workers = 4
	onEachQueueAndWithRedisDown(t, func(t *testing.T, queue harness.Option) {
		server, checks := startWithCheck(t, queue, harness.Setting("PAYMENT_CHECK_CONCURRENCY", "4"), harness.Setting("SWEEP_SCHEDULE", "@every 1s"))
		release := make(chan struct{})
		checks.Always(harness.Unpaid.After(release))
		ids := server.API.CreateMany("A", 100, time.Millisecond)
		checks.Await(workers)
		server.API.AwaitStatus("the sweep to have seen the backlog", func(s harness.Status) bool { return s.OldestOverdueMS > 3500 })
		close(release)

		server.AwaitPending(0)
		server.API.Audit().Expect(t, harness.TimedOut, ids...)
		if calls, peak := len(checks.Requests()), checks.Peak(); calls != len(ids) || peak != workers {
			t.Errorf("%d calls, %d at once; want %d, %d at once", calls, peak, len(ids), workers)
		}
	})
}

func TestAStaleVerdictDoesNoHarm(t *testing.T) {
	t.Parallel()
	onEachQueueAndWithRedisDown(t, func(t *testing.T, queue harness.Option) {
		server, checks := startWithCheck(t, queue)
		release := make(chan struct{})
		checks.Script(func(r harness.Request) harness.Response {
			if strings.HasPrefix(r.Data.Order.ID, "found") {
				return harness.PaidBy("pay-" + r.Data.Order.ID).After(release)
			}
			return harness.Unpaid.After(release)
		})
		api := server.API
		ids := []string{"paid", "extended", "reopened", "found-extended", "found-cancelled", "untouched"}
		for _, id := range ids {
			api.Create(harness.Due(id, time.Millisecond)).Must(t)
		}
		checks.Await(len(ids))
		api.Pay("paid", "pay-1").Must(t)
		api.MoveDeadline("extended", time.Hour).Must(t)
		api.Cancel("reopened").Must(t)
		api.Reopen("reopened", time.Hour).Must(t)
		api.MoveDeadline("found-extended", time.Hour).Must(t)
		api.Cancel("found-cancelled").Must(t)
		close(release)
		api.AwaitTimeout("untouched")
		api.AwaitEnd("found-extended")
		testenv.Eventually(t, "every payment to be stored", func() bool { return len(api.Payments()) == 3 })

		server.Restart() // Finishes the verdicts in hand.
		ledger := server.API.Audit()
		ledger.Expect(t, harness.Paid, "paid", "found-extended")
		ledger.Expect(t, harness.Pending, "extended", "reopened")
		ledger.Expect(t, harness.Cancelled, "found-cancelled")
		if payments := ledger["found-cancelled"].Payments; len(payments) != 1 || payments[0].Outcome != "late" {
			t.Errorf("want one late payment, got %+v", payments)
		}
	})
}

func TestAVerdictDuringAPauseClosesNothing(t *testing.T) {
	t.Parallel()
	onEachQueueAndWithRedisDown(t, func(t *testing.T, queue harness.Option) {
		server, checks := startWithCheck(t, queue)
		release := make(chan struct{})
		checks.Script(func(r harness.Request) harness.Response {
			if r.Data.Order.ID == "paid" {
				return harness.PaidBy("pay-1").After(release)
			}
			return harness.Unpaid.After(release)
		})
		api := server.API
		api.Create(harness.Due("unpaid", time.Millisecond)).Must(t)
		api.Create(harness.Due("paid", time.Millisecond)).Must(t)
		checks.Await(2)
		api.Pause()
		close(release)
		api.AwaitEnd("paid")
		var nextCheck sql.NullInt64
		testenv.Eventually(t, "the verdict on the unpaid order to be applied", func() bool {
			return server.DB.SQL.QueryRow("SELECT due_at FROM orders WHERE id = 'unpaid' AND asking_until IS NULL").Scan(&nextCheck) == nil
		})
		api.AwaitSweepPast(time.UnixMilli(nextCheck.Int64))
		api.Audit().Expect(t, harness.Pending, "unpaid")
		if calls := len(checks.Requests()); calls != 2 {
			t.Errorf("%d checks, want none begun in the pause", calls)
		}

		api.Resume()
		api.AwaitTimeout("unpaid")
		api.Audit().Expect(t, harness.Paid, "paid")
		if calls := len(checks.About("unpaid")); calls != 2 {
			t.Errorf("asked %d times, want once more after the pause", calls)
		}
	})
}

func TestAHoldOutlivesRedis(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	server, checks := startWithCheck(t, harness.WithRedis(redis))
	release := make(chan struct{})
	checks.InTurn(harness.WaitFor(100*time.Millisecond).After(release), harness.PaidBy("pay-1"))
	server.API.Create(harness.Due("A", time.Millisecond)).Must(t)
	checks.Await(1)
	redis.Stop()
	close(release)
	server.API.AwaitEnd("A")
	ledger := server.API.Audit()
	ledger.Expect(t, harness.Paid, "A")
	expectOneHold(t, ledger["A"], "wait")
}

func TestACheckWithNoAnswerHoldsTheOrder(t *testing.T) {
	t.Parallel()
	server, checks := startWithCheck(t)
	checks.InTurn(harness.Silence, harness.WaitFor(time.Hour))
	server.API.Create(harness.Due("A", time.Millisecond)).Must(t)
	if order := server.API.AwaitHold("A"); order.Held.Since.Sub(order.ClosesAt) < 10*time.Second {
		t.Errorf("the shop was not given its 10 s: %+v", order)
	}
	expectOneHold(t, server.API.Audit()["A"], "no_clear_answer")
}
