package e2e

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

// createWithReminders makes an order of an hour, so a reminder at "3599s" comes after one second.
func createWithReminders(t *testing.T, api *harness.Client, id string, before ...string) {
	t.Helper()
	request := harness.Due(id, time.Hour)
	request.RemindBefore = before
	api.Create(request).Must(t)
}

// expectFired waits for an order's reminders and follow-ups, and fails unless just these have fired, once each.
func expectFired(t *testing.T, api *harness.Client, id string, want ...string) {
	t.Helper()
	var fired []string
	testenv.Eventually(t, "the timers of "+id+" to fire", func() bool {
		fired = nil
		for _, event := range api.Events() {
			if name := event.Data.Reminder.Before + event.Data.Timer.Name; name != "" && event.Data.Order.ID == id {
				fired = append(fired, name)
			}
		}
		return len(fired) >= len(want)
	})
	if slices.Sort(fired); !slices.Equal(fired, slices.Sorted(slices.Values(want))) {
		t.Errorf("order %s: fired %q, want %q", id, fired, want)
	}
}

func TestTheTimerRecipesWorkWhileClosingIsPaused(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		server, receiver := startWithWebhooks(t, queue, harness.WithoutSweep())
		api := server.API
		api.Pause()
		createWithReminders(t, api, "unpaid", "2h", "3599500ms", "PT30M")
		const payload = `{"buyer":9007199254740993}`
		text := harness.NewTimer{After: "100ms", Payload: json.RawMessage(payload)}
		api.SetTimer("unpaid", "text", text).Must(t)

		createWithReminders(t, api, "paid")
		api.Pay("paid", "pay-1").Must(t)
		api.SetTimer("paid", "nudge", harness.NewTimer{After: "100ms", OnlyIf: "pending"}).Must(t)
		api.SetTimer("paid", "review", harness.NewTimer{After: "7d"}).Must(t)
		api.DeleteTimer("paid", "review").Must(t)
		api.SetTimer("paid", "confirm", harness.NewTimer{After: "7d", OnlyIf: "paid"}).Must(t)
		api.SetTimer("paid", "confirm", harness.NewTimer{After: "200ms", OnlyIf: "paid"}).Must(t)

		if got := api.AwaitTimers("paid"); !maps.Equal(got, map[string]string{"nudge": "skipped", "confirm": "fired"}) {
			t.Errorf("the paid order's timers are %v", got)
		}
		api.AwaitTimers("unpaid")
		if again := api.SetTimer("unpaid", "text", text).Must(t); again.Status != "fired" || string(again.Payload) != payload {
			t.Errorf("the same timer again is %+v", again)
		}
		// A reminder that is still on its way when the next one falls due would be skipped.
		expectFired(t, api, "unpaid", "3599500ms", "text")
		api.AwaitNoBacklog()
		api.MoveDeadline("unpaid", 30*time.Minute+100*time.Millisecond).Must(t)
		expectFired(t, api, "unpaid", "3599500ms", "PT30M", "text")
		expectFired(t, api, "paid", "confirm")
		expectDelivered(t, api, receiver, api.Events()...)
		if !slices.ContainsFunc(receiver.About("unpaid"), func(r harness.Request) bool { return string(r.Data.Timer.Payload) == payload }) {
			t.Error("no webhook carries the payload")
		}
	})
}

func TestRemindersFollowTheDeadline(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		api := harness.Start(t, queue, harness.WithoutSweep()).API
		createWithReminders(t, api, "A", "10m")
		api.MoveDeadline("A", 10*time.Minute+200*time.Millisecond).Must(t)
		expectFired(t, api, "A", "10m")
	})
}

func TestAReminderIsNotRetriedOnceTheOrderIsPaid(t *testing.T) {
	t.Parallel()
	server, receiver := startWithWebhooks(t, harness.Setting("WEBHOOK_EVENTS", "order.reminder"), harness.Setting("WEBHOOK_RETRIES", "100ms"))
	paid := make(chan struct{})
	receiver.InTurn(harness.Broken.After(paid), harness.OK)
	createWithReminders(t, server.API, "A", "3599900ms")
	receiver.Await(1)
	server.API.Pay("A", "pay-1").Must(t)
	close(paid)
	expectDelivered(t, server.API, receiver)
}

func TestTimersSurviveACrash(t *testing.T) {
	t.Parallel()
	harness.OnEachQueue(t, func(t *testing.T, queue harness.Option) {
		server := harness.Start(t, queue, harness.WithoutSweep())
		createWithReminders(t, server.API, "A", "3599s")
		server.API.SetTimer("A", "before", harness.NewTimer{After: "1ms"}).Must(t)
		server.API.AwaitTimers("A")
		server.API.SetTimer("A", "after", harness.NewTimer{After: "1s"}).Must(t)
		server.Kill()
		server.Start()
		expectFired(t, server.API, "A", "3599s", "before", "after")
	})
}

func TestTimersSurviveFLUSHALL(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	api := harness.Start(t, harness.WithRedis(redis)).API
	createWithReminders(t, api, "A", "3599s")
	api.SetTimer("A", "text", harness.NewTimer{After: "1500ms"}).Must(t)
	api.SetTimer("A", "review", harness.NewTimer{After: "7d"}).Must(t)
	testenv.Eventually(t, "the timer to reach Redis", func() bool { return len(redisKeys(t, redis, "*:timer:*")) > 0 })
	if err := redis.Client().FlushAll(t.Context()).Err(); err != nil {
		t.Fatal(err)
	}
	expectFired(t, api, "A", "3599s", "text")
}
