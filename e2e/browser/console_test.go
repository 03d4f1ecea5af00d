package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

// openConsole signs in through a proxy that strips a prefix and rewrites Host.
// It returns the console's address as the browser sees it.
func openConsole(t *testing.T, server *harness.Server, key string) (*Page, string) {
	t.Helper()
	target, err := url.Parse(server.API.URL)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httptest.NewServer(http.StripPrefix("/ops/lapse", &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target); r.SetXForwarded() },
		// A poll that is cut off by a navigation is not worth a log line.
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}))
	t.Cleanup(proxy.Close)
	page := Open(t)
	page.Go(proxy.URL + "/ops/lapse/")
	page.Type("#key", key)
	page.Follow("#sign-in")
	return page, proxy.URL + "/ops/lapse/admin/"
}

func openSignedIn(t *testing.T, api *harness.Client) *Page {
	t.Helper()
	page := Open(t)
	page.Go(api.URL + "/admin/sign-in?back=api")
	page.Type("#key", harness.AdminKey)
	page.Follow("#sign-in")
	return page
}

func confirmAction(page *Page, link, notice string) {
	page.Follow(link)
	page.Follow("#confirm")
	page.WaitText("#notice", notice)
}

func TestConsoleActsOnAnOrderWithHostileText(t *testing.T) {
	t.Parallel()
	const hostile = `<img src=x onerror=alert(1)>"'/?#%2F+订单`
	server := harness.Start(t)
	api := server.API
	created := harness.Call[harness.Order](t.Context(), api, http.MethodPost, "/v1/orders", map[string]any{
		"id": hostile, "amount": 12900, "currency": "CNY", "customer_id": hostile, "metadata": map[string]string{hostile: hostile},
		"items": []map[string]string{{"sku": hostile, "name": hostile}},
	}).Must(t)
	page, _ := openConsole(t, server, harness.AdminKey)
	page.TimeZone("Asia/Shanghai")
	page.Press("/")
	page.WaitFor(`document.activeElement.id === "find"`)
	page.Type("#find", hostile)
	page.Press("\r")
	page.WaitText("h1", "Results for "+hostile)
	page.Follow("td.lead a")
	page.WaitText("#story", created.ExpiresAt.In(time.FixedZone("", 8*3600)).Format(time.DateTime)+" UTC+8")
	page.WaitText("footer", "Asia/Shanghai (UTC+8)")

	confirmAction(page, `a[href^="extend"]`, "1 order was extended")
	if got := api.Get(hostile).Must(t).ExpiresAt.Sub(created.ExpiresAt); got != 15*time.Minute {
		t.Errorf("extended by %s", got)
	}
	page.Follow(`a[href^="cancel"]`)
	page.Type("[name=note]", hostile)
	page.Follow("#confirm")
	page.WaitText("#story", "cancelled by staff")
	page.WaitText("blockquote", hostile)

	api.Pay(hostile, hostile)
	page.WaitText("#story", "The buyer did pay")
	confirmAction(page, `a[href^="reopen"]`, "1 order was reopened")
	page.WaitText(`#nav a[href="payments"] .count`, "1")
	page.Follow(`#nav a[href="payments"]`)
	page.Follow(`a[href^="resolve"]`)
	page.Click("[value=accepted]")
	page.Follow("#confirm")
	page.WaitText("main", "No payment needs a decision")
	if outcome := api.Get(hostile).Must(t).Outcome(); outcome != harness.Paid {
		t.Errorf("the order is %s", outcome)
	}

	page.Follow("#sign-out")
	page.WaitText("h1", "Sign in")
}

func TestConsoleListStaysLiveAndKeepsTheSelection(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	api := server.API
	api.CreateMany("A", 4, time.Hour)
	page := openSignedIn(t, api)
	page.Go(api.URL + "/admin/closures")
	page.Click(`[value="A-1"]`)
	page.Click(`[value="A-2"]`)
	page.Hover("h1")
	shown := page.Text(`[data-key="A-1"] .countdown`)
	Eval[bool](page, `(Date.now = () => 0, true)`) // The viewer's clock must not matter.

	api.Pay("A-2", "p").Must(t)
	api.Create(harness.Due("new", 30*time.Minute)).Must(t)
	api.MoveDeadline("A-0", time.Millisecond).Must(t)
	page.WaitText(`[data-key="A-0"]`, "Timed out")
	page.WaitText(`[data-key="A-2"]`, "Paid")
	page.WaitText(`[data-key="new"] .countdown`, "29:")
	page.WaitGone(`[data-key="A-0"]`)
	if now := page.Text(`[data-key="A-1"] .countdown`); now == shown {
		t.Errorf("the countdown stayed at %s", shown)
	}
	if got := page.Text("#picked") + " " + Eval[string](page, `document.activeElement.value`); got != "2 selected A-2" {
		t.Errorf("after live updates: %q", got)
	}

	page.Follow("#cancel")
	page.Follow("#confirm")
	page.WaitText("#report", "1 order was cancelled")
	page.WaitText("#report", "already paid")
	page.Follow("#report .button")
	page.Click("#pick-all")
	confirmAction(page, "#extend", "2 orders were extended")

	page.Follow(".brand")
	page.ExpectError("ERR_")
	server.Stop()
	page.WaitText("#stale", "out of date")
	page.WaitGone("#health")
}

func TestConsoleRidesOutAnOutage(t *testing.T) {
	t.Parallel()
	shop := harness.StartShop(t)
	const reply = `<script>alert(1)</script>`
	shop.Webhooks.Always(harness.Response{Status: http.StatusInternalServerError, Body: reply})
	server := harness.Start(t, harness.WithWebhooks(shop.Webhooks.URL),
		harness.Setting("WEBHOOK_RETRIES", "1ms"), harness.Setting("WEBHOOK_EVENTS", "order.created"))
	api := server.API
	page, console := openConsole(t, server, harness.AdminKey)
	page.WaitText(".snippet", "curl "+strings.TrimSuffix(console, "/admin/")+"/v1/orders")
	page.Click("[data-copy]")
	page.WaitText("[data-copy]", "Copied")

	confirmAction(page, `a[href="pause"]`, "paused")
	ids := api.CreateMany("A", 2, time.Millisecond)
	page.WaitText("#health", "2 orders are overdue")
	confirmAction(page, `a[href="extend-all"]`, "2 orders were extended")
	page.Follow(`#nav a[href="deliveries"]`)
	confirmAction(page, "#paused a", "resumed")
	if api.Status().Paused || api.Get(ids[0]).Must(t).Outcome() != harness.Pending {
		t.Error("want closing resumed, and the order still open")
	}

	page.Follow(`.tabs a[href$="failed"]`)
	testenv.Eventually(t, "both deliveries to show as failed", func() bool { return page.Count("#deliveries tbody tr") == 2 })
	page.WaitText(".reply", reply)
	page.WaitText(`#nav a[href="deliveries"] .count`, "2")
	shop.Webhooks.Always(harness.OK)
	page.Follow("#deliveries tbody button")
	page.WaitText("#notice", "1 delivery")
	confirmAction(page, `a[href^="replay-all"]`, "1 delivery")
	shop.Webhooks.AwaitAccepted(api.Events()[:2]...)
	page.Follow(".brand")
	page.WaitText("#health", "Healthy")
}

func TestConsoleFitsAPhoneInBothLanguages(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	long := strings.Repeat("W", 128)
	order := harness.Due(long, time.Hour)
	order.Amount = 1<<53 - 1
	server.API.Create(order).Must(t)
	server.API.Pay(long, "first").Must(t)
	server.API.Pay(long, long)
	order.ID = strings.Repeat("M", 128)
	server.API.Create(order).Must(t)

	page, console := openConsole(t, server, harness.ViewerKey)
	page.Phone()
	for _, overview := range []string{"Overview", "概览"} {
		for _, name := range []string{"", "closures", "search", "search?q=" + long, "order?id=" + long, "payments", "deliveries", "reports?timezone=UTC", "api#schema-Order"} {
			page.Go(console + name)
			page.WaitText("#nav", overview)
			page.ExpectFits()
			if controls := page.Count("main .actions > :not(#range *, #ledger), main td .button, main [type=checkbox]"); controls > 0 {
				t.Errorf("%s offers a viewer %d controls", name, controls)
			}
		}
		page.WaitText("#schema-Order", "closes_at")
		page.Follow("#language")
	}
}
