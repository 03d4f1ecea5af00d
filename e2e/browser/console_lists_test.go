package browser

import (
	"fmt"
	"testing"
	"time"

	"lapse/e2e/harness"
)

func TestATapDoesNotStopTheListFromSorting(t *testing.T) {
	t.Parallel()
	api := harness.Start(t).API
	api.CreateMany("A", 3, time.Hour)
	page := openSignedIn(t, api)
	page.Phone()
	page.Go(api.URL + "/admin/closures")
	page.Tap(`[value="A-1"]`)
	page.WaitFor(`document.querySelector("#closing:hover :checked")`)
	api.Create(harness.Due("sooner", 10*time.Minute)).Must(t)
	page.WaitText("#closing > :first-child", "sooner")
	expectTicked(page, "A-1")
}

func TestSelectAllDoesNotClaimNewRows(t *testing.T) {
	t.Parallel()
	api := harness.Start(t).API
	api.CreateMany("A", 2, time.Hour)
	page := openSignedIn(t, api)
	page.Go(api.URL + "/admin/closures")
	page.Click("#pick-all")
	api.Cancel("A-0").Must(t) // As many rows are then listed as are ticked.
	api.Create(harness.Due("new", time.Hour)).Must(t)
	page.Text(`[data-key="new"]`)
	if Eval[bool](page, `document.querySelector("#pick-all").checked`) {
		t.Error("select all is ticked over a row that is not")
	}
	expectTicked(page, "A-0 A-1")
}

func TestNoTickIsLostToAnotherPageOrToTheLimit(t *testing.T) {
	t.Parallel()
	api := harness.Start(t).API
	api.Create(harness.Due("last", 2*time.Hour)).Must(t)
	page := openSignedIn(t, api)
	page.Go(api.URL + "/admin/closures")
	page.Click(`[value="last"]`)
	page.Follow("#cancel")
	api.CreateMany("A", 50, time.Hour)
	page.Back("#closing")
	expectTicked(page, "last")
	page.Click(`[value="A-0"]`)
	page.Follow(`[rel=next]`)
	expectTicked(page, "A-0 last")
	lookAt(page, "selection-across-pages")

	page.Follow(".pager a")
	page.Click("#pick-all")
	page.WaitText("#picked", "51 selected. The most at once is 50.")
	page.WaitFor(`document.querySelectorAll("#closing :checked").length === 51 && document.querySelector("#extend").disabled`)
	lookAt(page, "selection-too-many")
	page.Click(`[value="A-0"]`)
	confirmAction(page, "#extend", "50 orders were extended")
}

func TestFormsShowTheDeadlineAsOneTypes(t *testing.T) {
	t.Parallel()
	api := harness.Start(t).API
	created := api.Create(harness.Due("A", 72*time.Hour)).Must(t)
	page := openSignedIn(t, api)
	page.TimeZone("Asia/Shanghai")
	page.Go(api.URL + "/admin/extend?id=A")
	page.Type("[name=by]", "2")
	page.WaitText("#deadline", "once the time is valid")
	page.Press("h")
	page.WaitText("#deadline", created.ExpiresAt.Add(2*time.Hour).In(time.FixedZone("", 8*3600)).Format(time.DateTime))
	lookAt(page, "extend")
	if api.Get("A").Must(t).Version != created.Version {
		t.Fatal("typing has changed the order")
	}

	expectTenDays := func(address, field string) {
		page.Go(api.URL + "/admin/" + address)
		page.Type(field, "10d")
		page.WaitFor(fmt.Sprintf(`Math.abs(new Date(document.querySelector("#deadline time")?.dateTime) - %d) < 3600e3`, time.Now().Add(240*time.Hour).UnixMilli()))
	}
	api.Confirm("A").Must(t)
	expectTenDays("extend?id=A", "[name=by]")
	api.Cancel("A").Must(t)
	expectTenDays("reopen?id=A", "[name=timeout]")
	expectTenDays("extend-all", "[name=timeout]")
	lookAt(page, "extend-all")
}

func TestAnOpenPageGainsAndLosesThePauseBanner(t *testing.T) {
	t.Parallel()
	const key = "e2e-named-key-0c5e7a19"
	api := harness.Start(t, harness.WithConfig(harness.NewFile(t, "lapse.yaml", "keys: {night-shift: {role: admin, key: "+key+"}}"))).API
	page := openSignedIn(t, api)
	page.Go(api.URL + "/admin/search?q=a%26b")
	page.Type("#find", "half typed")
	api.WithKey(key).Pause()
	page.WaitText("#paused", "Paused by night-shift at 2")
	lookAt(page, "paused")
	page.WaitFor(`document.querySelector("#find").value === "half typed"`)
	confirmAction(page, "#paused a", "resumed")
	page.WaitText("h1", "Results for a&b")

	api.Pause()
	page.WaitText("#paused", "Paused by an admin")
	api.Resume()
	page.WaitGone("#paused")
}
