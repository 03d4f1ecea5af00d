package e2e

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

func TestCatchUpLetsARetriedPaymentWin(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		server := harness.Start(t, queue)
		ids := server.API.BuildBacklog("down", 2)
		server.Stop()
		server.Start(harness.Setting("CATCHUP_DELAY", "1h"))
		server.API.Resume()

		expectANewOrderToClose(t, server.API)
		if status := server.API.Status(); status.Overdue != 2 {
			t.Fatalf("%d orders are overdue, want the two that fell due while Lapse was down", status.Overdue)
		}
		server.API.Pay(ids[0], "retried").Must(t)

		server.Stop()
		restarted := time.Now().Truncate(time.Millisecond)
		server.Start(harness.Setting("CATCHUP_DELAY", "2s"))
		if waited := server.API.AwaitTimeout(ids[1]).ClosedAt.Sub(restarted); waited < 2*time.Second {
			t.Errorf("closed %v after the start", waited)
		}
		server.API.Audit().Expect(t, harness.Paid, ids[0])
	})
}

// expectANewOrderToClose is for a catch-up delay of an hour. A starved machine is an outage
// too, and rightly spares the new order as well; another one is then tried.
func expectANewOrderToClose(t *testing.T, api *harness.Client) {
	t.Helper()
	for attempt := range 3 {
		order := api.Create(harness.Due(fmt.Sprint("new-", attempt), 2*time.Second)).Must(t)
		order = api.AwaitOrder(order.ID, "to close, or to meet a new outage", func(o harness.Order) bool {
			return o.Outcome() != harness.Pending || !api.Status().CatchUpUntil.Add(-time.Hour).Before(o.ClosesAt)
		})
		if order.Outcome() == harness.TimedOut {
			return
		}
		api.Cancel(order.ID).Must(t)
	}
	t.Fatal("the catch-up starts again and again")
}

// expectSpared pays orders that fell due in an outage, once a later order has shown that closing works again.
func expectSpared(t *testing.T, api *harness.Client, ids []string) {
	t.Helper()
	testenv.Eventually(t, "the database to be back", func() bool { return api.Ready().Err == nil })
	expectANewOrderToClose(t, api)
	if status := api.Status(); status.Overdue != len(ids) || status.CatchUpUntil.IsZero() || status.BacklogRemainingMS != nil {
		t.Errorf("the status is %+v", status)
	}
	for _, id := range ids {
		api.Pay(id, "retried").Must(t)
	}
}

func TestCatchUpFollowsADatabaseOutage(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		db := testenv.NewDatabase(t, harness.SharedKind())
		relay := testenv.StartRelay(t, db.URL, 0)
		db.URL = relay.URL
		api := harness.Start(t, queue, harness.WithDatabase(db), harness.Setting("CATCHUP_DELAY", "1h")).API
		ids := api.CreateMany("A", 5, 3*time.Second)
		due := time.Now().Add(3 * time.Second)
		relay.SetCut(true)
		for time.Now().Before(due) {
			expectRefusal(t, api.Pay(ids[0], "retried"), http.StatusServiceUnavailable, "unavailable")
			time.Sleep(200 * time.Millisecond)
		}
		relay.SetCut(false)
		expectSpared(t, api, ids)
	})
}

func TestCatchUpFollowsAFrozenProcess(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Setting("CATCHUP_DELAY", "1h"))
	ids := server.API.CreateMany("A", 5, 3*time.Second)
	server.Signal(syscall.SIGSTOP)
	time.Sleep(4 * time.Second) // the outage
	server.Signal(syscall.SIGCONT)
	expectSpared(t, server.API, ids)
}
