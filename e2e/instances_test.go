package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

// startInstances runs count servers on one new database.
func startInstances(t *testing.T, count int, options ...harness.Option) []*harness.Server {
	t.Helper()
	options = append(options, harness.WithDatabase(testenv.NewDatabase(t, harness.SharedKind())))
	servers := make([]*harness.Server, count)
	for i := range servers {
		servers[i] = harness.Start(t, options...)
	}
	return servers
}

func TestAnInstanceThatJoinsClosesWhatAKilledOneTook(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		first := startInstances(t, 1, queue)[0]
		ids := first.API.BuildBacklog("A", 50)
		second := harness.Start(t, queue, harness.WithDatabase(first.DB))
		first.Kill()
		second.API.Resume()
		second.AwaitPending(0)
		second.API.Audit().Expect(t, harness.TimedOut, ids...)
	})
}

func TestAPauseBindsEveryInstance(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		shop := harness.StartShop(t)
		servers := startInstances(t, 3, queue, harness.WithPaymentCheck(shop.Checks.URL))
		servers[0].API.Pause()
		var ids []string
		for i, server := range servers {
			for _, checked := range []bool{true, false} {
				order := harness.Due(fmt.Sprint("A-", i, checked), time.Millisecond)
				order.PaymentCheck = &checked
				ids = append(ids, server.API.Create(order).Must(t).ID)
			}
		}
		for _, server := range servers {
			// By this age, every instance's sweep has met the orders too.
			status := server.API.AwaitStatus("the orders to be long overdue", func(s harness.Status) bool {
				return s.OldestOverdueMS > 4500 || s.Pending < len(ids)
			})
			if asked := len(shop.Checks.Requests()); !status.Paused || status.Pending != len(ids) || asked > 0 {
				t.Fatalf("while paused, the shop was asked %d times, and status is %+v", asked, status)
			}
		}
		servers[1].API.Resume()
		servers[2].AwaitPending(0)
		servers[2].API.Audit().Expect(t, harness.TimedOut, ids...)
	})
}

func TestAStreamShowsWhatOtherInstancesDo(t *testing.T) {
	t.Parallel()
	servers := startInstances(t, 2)
	writer, reader := servers[0].API, servers[1].API
	stream := reader.OpenStream(writer.Create(harness.Due("A", time.Hour)).Must(t).CheckoutToken)
	stream.AwaitStatus("pending")

	moved := writer.MoveDeadline("A", 2*time.Hour).Must(t)
	stream.Await("the deadline moved", func(c harness.Countdown) bool { return c.ExpiresAt.Equal(moved.ExpiresAt) })
	writer.Pay("A", "pay-1").Must(t)
	stream.AwaitStatus("paid")
}

func TestALongPollWakesForAnotherInstancesEvent(t *testing.T) {
	t.Parallel()
	const wait = 30 * time.Second
	servers := startInstances(t, 2)
	writer, reader := servers[0].API, servers[1].API
	poll := func(api *harness.Client, query string) harness.Page[harness.Event] {
		return harness.Call[harness.Page[harness.Event]](t.Context(), api, http.MethodGet, "/v1/events?"+query, nil).Must(t)
	}
	// With embedded queues, only the writer knows of this order until it is overdue.
	writer.Create(harness.Due("A", 2*time.Second)).Must(t)
	cursor := poll(writer, "limit=1").Next

	began := time.Now()
	page := poll(reader, fmt.Sprintf("after=%s&wait=%s", cursor, wait))
	if took := time.Since(began); len(page.Data) != 1 || page.Data[0].Type != "order.closed" || took >= wait {
		t.Errorf("want the close before the wait is over, got after %s: %+v", took, page)
	}
}

// Each instance makes one call of a kind at a time, so three open at once come from three instances.
func TestInstancesShareCallsToTheShopAndRepeatNone(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		shop := harness.StartShop(t)
		servers := startInstances(t, 3, queue, harness.WithWebhooks(shop.Webhooks.URL), harness.WithPaymentCheck(shop.Checks.URL),
			harness.Setting("WEBHOOK_CONCURRENCY", "1"), harness.Setting("PAYMENT_CHECK_CONCURRENCY", "1"))
		api := servers[0].API
		shareOut := func(endpoint *harness.Endpoint, response harness.Response, cause func()) {
			gate, earlier := make(chan struct{}), len(endpoint.Requests())
			endpoint.Always(response.After(gate))
			cause()
			endpoint.Await(earlier + len(servers))
			close(gate)
		}
		var ids []string
		api.Pause()
		shareOut(shop.Webhooks, harness.OK, func() { ids = api.CreateMany("A", 30, time.Millisecond) })
		shareOut(shop.Checks, harness.Unpaid, api.Resume)

		servers[0].AwaitPending(0)
		api.Audit().Expect(t, harness.TimedOut, ids...)
		events := api.Events()
		shop.Webhooks.AwaitAccepted(events...)
		api.AwaitNoBacklog()
		for endpoint, want := range map[*harness.Endpoint]int{shop.Checks: len(ids), shop.Webhooks: len(events)} {
			if calls, peak := len(endpoint.Requests()), endpoint.Peak(); calls != want || peak != len(servers) {
				t.Errorf("the shop got %d calls, %d at once; want %d, %d at once", calls, peak, want, len(servers))
			}
		}
	})
}

func TestAVerdictIsStaleOnceAnotherInstanceTookAPayment(t *testing.T) {
	t.Parallel()
	shop, gate := harness.StartShop(t), make(chan struct{})
	shop.Checks.Always(harness.Unpaid.After(gate))
	asker := startInstances(t, 1, harness.WithPaymentCheck(shop.Checks.URL))[0]
	other := harness.Start(t, harness.WithDatabase(asker.DB), harness.WithPaymentCheck(shop.Checks.URL), harness.WithoutSweep())
	asker.API.Create(harness.Due("A", time.Millisecond)).Must(t)
	shop.Checks.Await(1)

	other.API.Pay("A", "pay-1").Must(t)
	close(gate)
	asker.Stop() // It finishes the check first.
	other.API.Audit().Expect(t, harness.Paid, "A")
}
