package browser

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"lapse/e2e/harness"
)

// These tests are about a console that must not mislead: through Back, double clicks, and what a colleague does meanwhile.

func expectTicked(page *Page, ids string) {
	page.t.Helper()
	page.WaitFor(`[...document.querySelectorAll("#closing :checked")].map(box => box.value).sort().join(" ") === ` + quote(ids))
}

func TestASelectionFollowsItsIDs(t *testing.T) {
	t.Parallel()
	api := harness.Start(t).API
	api.CreateMany("A", 6, time.Hour)
	page := openSignedIn(t, api)
	page.Go(api.URL + "/admin/closures")
	page.Click(`[value="A-2"]`)
	page.Click(`[value="A-3"]`)
	page.Follow("#cancel")
	api.Cancel("A-0").Must(t)
	page.Back("#closing")
	expectTicked(page, "A-2 A-3")

	page.Follow("#cancel")
	api.Cancel("A-1").Must(t)
	page.Follow("#language")
	page.WaitText(".items", "A-3")
	page.Follow(".actions a")
	expectTicked(page, "A-2 A-3")
	page.Follow("#language")
	expectTicked(page, "A-2 A-3")

	confirmAction(page, "#extend", "2 orders were extended")
	expectTicked(page, "")
	page.Back("#confirm") // and not the browser's offer to send the form again
}

func TestRowsStayUnderThePointer(t *testing.T) {
	t.Parallel()
	api := harness.Start(t).API
	api.CreateMany("A", 3, time.Hour)
	page := openSignedIn(t, api)
	page.Go(api.URL + "/admin/closures")
	page.Hover(`[value="A-1"]`)
	const top = `Math.round(document.querySelector('[data-key="A-1"]').getBoundingClientRect().top)`
	before := Eval[int](page, top)

	api.Cancel("A-0").Must(t)
	api.Create(harness.Due("sooner", time.Minute)).Must(t)
	api.MoveDeadline("A-2", 2*time.Minute).Must(t)
	api.Pause()
	page.WaitText("#paused", "paused")
	page.WaitText(`[data-key="A-2"] .countdown`, "01:4") // by when the cancelled row would have gone
	if after := Eval[int](page, top); after != before {
		t.Errorf("the row has moved from %d to %d", before, after)
	}
	page.Hover(".brand")
	page.WaitText("#closing > :first-child", "sooner")
}

func TestConfirmationsCountAllThatTheyMayTouch(t *testing.T) {
	t.Parallel()
	shop := harness.StartShop(t)
	shop.Checks.Always(harness.WaitFor(time.Hour))
	api := harness.Start(t, harness.WithPaymentCheck(shop.Checks.URL)).API
	for _, id := range api.CreateMany("held", 5, time.Millisecond) {
		api.AwaitHold(id)
	}
	api.Create(harness.Due("later", 45*time.Minute)).Must(t)
	page := openSignedIn(t, api)
	page.Go(api.URL + "/admin/")
	confirmAction(page, `a[href="pause"]`, "paused")
	api.Resume() // a colleague
	page.WaitFor(`!document.querySelector("#paused")`)
	if page.Count("#notice") > 0 {
		t.Error("the notice has outlived the pause")
	}

	api.Pause()
	page.Follow("#paused a")
	page.WaitText("#reach", "Up to 5 orders")
	api.Create(harness.Due("overdue", time.Millisecond)).Must(t)
	page.WaitText("#reach", "Up to 6 orders may close: 1 overdue and 5 held")
	page.Go(api.URL + "/admin/extend-all")
	page.WaitText("#reach", "6 orders")
	page.Type("[name=within]", "1h")
	page.WaitText("#reach", "7 orders")
	page.Follow("#confirm")
	page.WaitText("#notice", "7 orders were extended")
	page.WaitText("main", "7 orders, unless paid")
}

func TestADoubleClickActsOnce(t *testing.T) {
	t.Parallel()
	api := harness.Start(t).API
	created := api.Create(harness.Due("A", time.Hour)).Must(t)
	page := openSignedIn(t, api)
	page.Go(api.URL + "/admin/extend?id=A&back=closures")
	page.DoubleClick("#confirm", func() {})
	page.WaitText("#notice", "1 order was extended")

	// Two quick presses of Enter are no double click to the browser.
	page.Go(api.URL + "/admin/extend?id=A&back=closures")
	Eval[int](page, `fetch("extend", {method: "POST", body: new URLSearchParams(new FormData(document.querySelector("main form"), document.querySelector("#confirm")))}).then(r => r.status)`)
	page.Follow("#confirm")
	page.WaitText("#notice", "1 order was extended")
	if got := api.Get("A").Must(t).ExpiresAt.Sub(created.ExpiresAt); got != 30*time.Minute {
		t.Errorf("two extensions came to %s", got)
	}
}

func TestAnEndedSessionSaysSoAndKeepsTheQuestion(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	server.API.Create(harness.Due("A", time.Hour)).Must(t)
	page, console := openConsole(t, server, harness.AdminKey)
	page.Go(console + "cancel?id=A")
	page.Type("[name=note]", "fraud")
	const signOutElsewhere = `fetch("sign-out", {method: "POST", body: new URLSearchParams(new FormData(document.querySelector(".account form")))})`
	Eval[int](page, signOutElsewhere+`.then(r => r.status)`)
	page.Follow("#confirm")
	page.WaitText(".complaint", "nothing was changed")
	page.Type("#key", harness.AdminKey)
	page.Follow("#sign-in")
	page.WaitFor(`document.querySelector("[name=note]").value === "fraud"`)
	if outcome := server.API.Get("A").Must(t).Outcome(); outcome != harness.Pending {
		t.Errorf("the order is %s", outcome)
	}

	// Another tab signs out and in again, which makes this one old.
	Eval[int](page, signOutElsewhere+`.then(r => r.text()).then(html => fetch("sign-in", {method: "POST",
		body: new URLSearchParams({token: html.match(/name="token" value="(.*?)"/)[1], key: `+quote(harness.AdminKey)+`})})).then(r => r.status)`)
	page.Follow("#sign-out")
	page.Go(console)
	page.WaitText("h1", "Sign in")
}

func TestDeliveriesOpenOnAFailingReceiver(t *testing.T) {
	t.Parallel()
	shop := harness.StartShop(t)
	shop.Webhooks.Always(harness.Broken)
	server := harness.Start(t, harness.WithWebhooks(shop.Webhooks.URL))
	server.API.Create(harness.Due("A", time.Hour)).Must(t)
	page := openSignedIn(t, server.API)
	page.Go(server.API.URL + "/admin/deliveries")
	page.WaitText(".tabs [aria-current]", "Waiting1")
	page.WaitText("#deliveries", "Retrying")
	page.Screenshot("console-deliveries")

	page.Follow("#sign-out") // after which the page does not poll
	server.Restart(harness.Setting("WEBHOOK_URL", ""))
	page = openSignedIn(t, server.API)
	page.Go(server.API.URL + "/admin/deliveries")
	page.WaitText("#deliveries", "nothing is sent")
	if page.Count("#deliveries td button") > 0 {
		t.Error("Replay is offered with webhooks off")
	}
}

func TestAWrongLatePaymentIsAcceptedOnlyPastAWarning(t *testing.T) {
	t.Parallel()
	api := harness.Start(t).API
	api.AwaitTimeout(api.CreateMany("A", 1, time.Millisecond)[0])
	harness.Call[harness.Order](t.Context(), api, http.MethodPost, "/v1/orders/A-0/pay", map[string]any{"payment_id": "p", "amount": 1, "currency": "JPY"})
	page := openSignedIn(t, api)
	page.Go(api.URL + "/admin/payments")
	page.WaitText("td.aside", "Wrong amount")
	page.Follow(`a[href^="resolve"]`)
	page.WaitText(".caution", "would count as all")
	page.Screenshot("console-resolve")

	api.Resolve("A-0", "p", "refunded").Must(t) // a colleague
	page.Click("[value=refunded]")
	page.Type("[name=note]", "by bank transfer")
	page.ExpectError("409")
	page.Follow("#confirm")
	page.WaitText("#settled", "were not saved")
	page.WaitText("blockquote", "by bank transfer")
}

func TestReportsUseTheViewersZone(t *testing.T) {
	t.Parallel()
	api := harness.Start(t).API
	created := api.Create(harness.Due("A", time.Hour)).Must(t).CreatedAt
	page := openSignedIn(t, api)
	for name, hours := range map[string]int{"Pacific/Kiritimati": 14, "Pacific/Pago_Pago": -11} { // They never share a date.
		page.TimeZone(name)
		page.Go(api.URL + "/admin/")
		page.Click(`#nav a[href="reports"]`)
		page.WaitFor(`document.querySelector("[name=timezone]")?.value === ` + quote(name))
		file := Eval[string](page, `fetch(download.formAction + "?" + new URLSearchParams(new FormData(download.form))).then(r => r.text())`)
		if date := created.Add(time.Duration(hours) * time.Hour).Format(time.DateOnly); !strings.Contains(file, "\n"+date+",") {
			t.Errorf("in %s, want %s in %s", name, date, file)
		}
	}
}
