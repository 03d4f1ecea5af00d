package e2e

import (
	"net/http"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

func TestRetentionDeletesFinishedOrdersAndExpiresCursors(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Setting("RETENTION", "1s"))
	ids := server.API.CreateMany("kept", 2, time.Hour)
	server.API.Cancel(ids[0]).Must(t)
	testenv.Eventually(t, "the cancelled order is deleted", func() bool { return server.API.Get(ids[0]).Status == http.StatusNotFound })
	server.API.Get(ids[1]).Must(t)
	if reply := harness.Call[struct{}](t.Context(), server.API, http.MethodGet, "/v1/events?after=1", nil); reply.Status != http.StatusGone {
		t.Errorf("an old cursor got %d", reply.Status)
	}
}

func TestEraseTakesOneOfTwoIDs(t *testing.T) {
	t.Parallel()
	type target struct {
		CustomerID string `json:"customer_id,omitempty"`
		OrderID    string `json:"order_id,omitempty"`
	}
	server := harness.Start(t)
	for _, id := range []string{"a", "b"} {
		body := map[string]string{"id": id, "amount": "5", "currency": "EUR", "customer_id": "u42"}
		harness.Call[struct{}](t.Context(), server.API, http.MethodPost, "/v1/orders", body).Must(t)
	}
	for _, step := range []struct {
		target
		status, erased int
	}{
		{target{}, 422, 0}, {target{"u42", "a"}, 422, 0}, {target{OrderID: "c"}, 404, 0},
		{target{OrderID: "a"}, 200, 1}, {target{CustomerID: "u42"}, 200, 1}, {target{CustomerID: "u42"}, 200, 0},
	} {
		reply := harness.Call[struct{ Erased int }](t.Context(), server.API, http.MethodPost, "/v1/admin/erase", step.target)
		if reply.Status != step.status || reply.Value.Erased != step.erased {
			t.Errorf("%+v: %d, erased %d", step, reply.Status, reply.Value.Erased)
		}
	}
}
