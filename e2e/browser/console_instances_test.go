package browser

import (
	"net/http"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

func TestConsoleOnTwoInstancesBehindNginx(t *testing.T) {
	t.Parallel()
	shared := harness.WithDatabase(testenv.NewDatabase(t, harness.SharedKind()))
	first, second := harness.Start(t, shared), harness.Start(t, shared)
	console := testenv.StartNginx(t, "location /lapse/ { proxy_pass http://instances/; add_header X-Instance $upstream_addr; }",
		first.API.URL, second.API.URL) + "/lapse/admin/"
	api := first.API
	created := api.Create(harness.Due("kept", time.Hour)).Must(t)
	second.API.Create(harness.Due("dropped", time.Hour)).Must(t)

	page := Open(t)
	page.Go(console + "closures")
	page.Type("#key", harness.AdminKey)
	page.Follow("#sign-in")
	page.WaitText("#closing", "dropped")
	const instancesReached = `Promise.all([1, 2, 3, 4, 5, 6].map(() => fetch("search").then(r => r.redirected ? [] : r.headers.get("X-Instance")))).then(all => new Set(all.flat()).size)`
	if reached := Eval[int](page, instancesReached); reached != 2 {
		t.Errorf("the session works on %d instances", reached)
	}
	page.Click(`[value="kept"]`)
	confirmAction(page, "#extend", "1 order was extended")
	if got := second.API.Get("kept").Must(t).ExpiresAt.Sub(created.ExpiresAt); got != 15*time.Minute {
		t.Errorf("extended by %s", got)
	}

	page.Type("#find", "dropped")
	page.Press("\r")
	page.WaitText("h1", "dropped")
	confirmAction(page, `a[href^="cancel"]`, "1 order was cancelled")
	if status := second.API.Pay("dropped", "late").Status; status != http.StatusConflict {
		t.Errorf("a late payment got %d", status)
	}
	page.Follow(`#payments a[href^="resolve"]`)
	page.Click("[value=accepted]")
	page.Follow("#confirm")
	page.WaitText("#notice", "resolved")
	if outcome := api.Get("dropped").Must(t).Outcome(); outcome != harness.Paid {
		t.Errorf("the order is %s", outcome)
	}

	page.Follow(".brand")
	confirmAction(page, `a[href="pause"]`, "paused")
	page.WaitText("#paused", "Paused by an admin at")
	if !api.Status().Paused || !second.API.Status().Paused {
		t.Error("an instance is not paused")
	}
}
