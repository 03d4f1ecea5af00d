package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"lapse/e2e/harness"
)

func endpointLine(name, url, more string) string {
	return fmt.Sprintf("  %s: {url: %q, secrets: [\"${SECRET}\"], %s}\n", name, url, more)
}

func awaitEndpoints(api *harness.Client, want ...harness.EndpointStatus) {
	api.AwaitStatus(fmt.Sprint("the endpoints to be ", want), func(s harness.Status) bool { return slices.Equal(s.Endpoints, want) })
}

func TestEndpointsAreServedApart(t *testing.T) {
	t.Parallel()
	shop, warehouse, hanging, broken := harness.StartShop(t).Webhooks, harness.StartShop(t).Webhooks, harness.StartShop(t).Webhooks, harness.StartShop(t).Webhooks
	hanging.Always(harness.Silence)
	broken.Always(harness.Response{Status: http.StatusUnprocessableEntity})
	kept := "endpoints:\n" + endpointLine("warehouse", warehouse.URL, "events: [order.paid]") + endpointLine("erp", broken.URL, "events: [order.paid], retries: [1ms]")
	file := harness.NewFile(t, "lapse.yaml", kept+endpointLine("crm", hanging.URL, "concurrency: 2"))
	server := harness.Start(t, harness.WithWebhooks(shop.URL), harness.WithConfig(file))
	api := server.API
	for _, id := range api.CreateMany("A", 20, time.Hour)[:3] {
		api.Pay(id, "p").Must(t)
	}
	events := api.Events()
	shop.AwaitAccepted(events...)
	warehouse.AwaitAccepted(events[20:]...)
	standing := []harness.EndpointStatus{
		{Name: "default", Configured: true}, {Name: "crm", Configured: true, Backlog: 23}, {Name: "erp", Configured: true, Failed: 3}, {Name: "warehouse", Configured: true},
	}
	awaitEndpoints(api, standing...)
	if len(warehouse.Requests()) != 3 || hanging.Peak() > 2 {
		t.Errorf("the warehouse got %d calls, and crm %d at once", len(warehouse.Requests()), hanging.Peak())
	}

	broken.Always(harness.OK)
	harness.Call[struct{}](t.Context(), api, http.MethodPost, "/v1/admin/deliveries/"+events[20].ID+"/replay", map[string]string{"endpoint": "erp"}).Must(t)
	broken.AwaitAccepted(events[20])
	if replayed := api.ReplayFailed(); replayed != 2 {
		t.Errorf("%d were replayed", replayed)
	}
	broken.AwaitAccepted(events[20:]...)
	if calls := len(warehouse.Requests()); calls != 3 {
		t.Errorf("a replay to erp gave the warehouse %d calls", calls)
	}

	remove := func() harness.Reply[struct{}] {
		return harness.Call[struct{}](t.Context(), server.API, http.MethodDelete, "/v1/admin/endpoints/crm", nil)
	}
	if reply := remove(); reply.Problem.Code != "endpoint_in_use" {
		t.Errorf("deleting a configured endpoint gave %+v", reply)
	}
	newcomer := harness.StartShop(t).Webhooks
	file.Write(kept + endpointLine("zeta", newcomer.URL, "events: all"))
	server.Restart()
	server.API.Cancel("A-9").Must(t)
	newcomer.AwaitAccepted(server.API.Events()[23])
	standing[1].Configured, standing[2].Failed = false, 0
	standing = append(standing, harness.EndpointStatus{Name: "zeta", Configured: true})
	awaitEndpoints(server.API, standing...)
	if calls := len(newcomer.Requests()); calls != 1 {
		t.Errorf("the new endpoint got %d calls, and so some history", calls)
	}
	remove().Must(t)
	awaitEndpoints(server.API, slices.Delete(standing, 1, 2)...)
	if reply := remove(); reply.Problem.Code != "endpoint_not_found" {
		t.Errorf("deleting it again gave %+v", reply)
	}

	file.Write("{}")
	server.Restart()
	harness.Call[struct{}](t.Context(), server.API, http.MethodPost, "/v1/admin/deliveries/"+events[20].ID+"/replay", nil).Must(t)
	awaitEndpoints(server.API, standing[0]) // Nothing waits for the removed ones.
}

func TestAnEndpointCanBeTested(t *testing.T) {
	t.Parallel()
	shop := harness.StartShop(t).Webhooks
	api := harness.Start(t, harness.WithWebhooks(shop.URL)).API
	type result struct {
		Delivered   bool
		Status      int
		Error, Body string
	}
	test := func(name string) harness.Reply[result] {
		return harness.Call[result](t.Context(), api, http.MethodPost, "/v1/admin/endpoints/"+name+"/test", nil)
	}
	for response, want := range map[*harness.Response]result{
		new(harness.Says("thanks")): {true, 200, "", "thanks"},
		&harness.Broken:             {false, 500, "HTTP 500: the shop is broken", "the shop is broken"},
	} {
		shop.Always(*response)
		if got := test("default").Must(t); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if calls := shop.Requests(); len(calls) != 2 || calls[0].Type != "test" || len(api.Events()) > 0 || test("other").Status != http.StatusNotFound {
		t.Errorf("the shop got %+v", calls)
	}
}
