package shop

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"lapse/internal/input"
	"lapse/internal/notify/webhook"
	"lapse/internal/order"
)

func TestOnlyAClear200IsAVerdict(t *testing.T) {
	const unpaid = `{"status":"unpaid"}`
	for _, c := range []struct {
		status  int
		body    string
		want    order.Verdict
		problem string
	}{
		{200, `{"status":"unpaid","extra":1}`, order.VerdictUnpaid, ""},
		{200, `{"status":"paid","payment_id":7}`, order.VerdictPaid, ""},
		{200, `{"status":"wait","retry_after":"30s"}`, order.VerdictWait, ""},
		{200, `{"status":"paid","payment_id":7,"paid_at":"2026-12-25 10:00:00"}`, order.VerdictPaid, "paid_at"},
		{200, `{"status":"paid"}`, order.VerdictUnclear, "payment_id"},
		{200, ``, order.VerdictUnclear, ""},
		{200, unpaid + strings.Repeat(" ", 64<<10), order.VerdictUnclear, "64 KiB"},
		{201, unpaid, order.VerdictUnclear, "HTTP 201"},
		{307, unpaid, order.VerdictUnclear, "HTTP 307"},
		{500, "one\r\n\x00two\xff", order.VerdictUnclear, "HTTP 500: one two?"},
	} {
		shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = w.Write([]byte(c.body))
		}))
		var heard order.Verdict
		check := Check{
			Answered: func(verdict order.Verdict) { heard = verdict },
			Endpoint: webhook.NewEndpoint(webhook.Target{URL: shop.URL + "/?token=hunter2"}, 1), Now: func() order.Time { return 1 },
		}
		if got := check.Ask(t.Context(), []*order.Order{{}}, order.TriggerTimeout)[0]; got.Verdict != c.want || heard != c.want || !strings.Contains(got.Problem, c.problem) {
			t.Errorf("%d %.40q gave %+v", c.status, c.body, got)
		}
		shop.Close()
		if got := check.Ask(t.Context(), []*order.Order{{}}, order.TriggerTimeout)[0]; got.Verdict != order.VerdictUnclear || strings.Contains(got.Problem, "hunter2") {
			t.Errorf("a shop that is down gave %+v", got)
		}
	}
}

func TestABatchsAnswerIsReadOrderByOrder(t *testing.T) {
	const unclear, unpaid = order.VerdictUnclear, order.VerdictUnpaid
	for body, want := range map[string][2]order.Verdict{
		`{"results":[{"id":"B","status":"wait"},{"id":7,"status":"unpaid"},{"id":"other","status":"unpaid"}],"trace":1}`: {unpaid, order.VerdictWait},
		`{"results":[{"id":"7","status":"unpaid"}]}`:                                                                                 {unpaid, unclear},
		`{"results":[null,3,{"status":"unpaid"},{"id":"7","status":"paid"},{"id":"B","status":"unpaid"}]}`:                           {unclear, unpaid},
		`{"results":[{"id":"7","status":"paid","payment_id":"p"},{"id":"7","status":"unpaid"},{"id":"7","status":"?"}]}`:             {order.VerdictPaid, unclear},
		`{"results":[{"id":"7","status":"unpaid"},{"id":"7","status":"wait"},{"id":"B","status":"?"},{"id":"B","status":"unpaid"}]}`: {order.VerdictWait, unclear},
		`{"results":{"7":{"status":"unpaid"}}}`:                                                                                      {unclear, unclear},
		`{"results":[]}`:                                                                                                             {unclear, unclear},
		`{"status":"unpaid"}`:                                                                                                        {unclear, unclear},
	} {
		shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(body)) }))
		check := Check{Endpoint: webhook.NewEndpoint(webhook.Target{URL: shop.URL}, 1), Batched: true, Now: func() order.Time { return 1 }, Answered: func(order.Verdict) {}}
		for i, got := range check.Ask(t.Context(), []*order.Order{{ID: "7"}, {ID: "B"}}, order.TriggerTimeout) {
			if got.Verdict != want[i] || (got.Problem != "") != (want[i] == unclear) {
				t.Errorf("%s: order %d got %+v, want %s", body, i, got, want[i])
			}
		}
		shop.Close()
	}
}

func TestASecondPaymentInABatchsAnswerIsNamed(t *testing.T) {
	answers, err := input.CheckResults([]byte(`{"results":[{"id":"A","status":"paid","payment_id":"p1"},{"id":"A","status":"paid","payment_id":"p2"}]}`))
	if got := answers["A"]; err != nil || got.Payment.PaymentID != "p1" || !strings.Contains(got.Problem, "p2") {
		t.Errorf("got %+v, %v", got, err)
	}
}
