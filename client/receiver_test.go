package client_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"lapse/client"
	"lapse/e2e/harness"
)

const otherSecret = "whsec_b3RoZXItc2VjcmV0LW90aGVyLXNlY3JldC0w"

func newReceiver() *client.Receiver {
	receiver := must(client.NewReceiver(otherSecret, harness.WebhookSecret))
	receiver.Log = slog.New(slog.DiscardHandler)
	return receiver
}

func TestOneOrdersTroubleHoldsNoOther(t *testing.T) {
	for _, batch := range []string{"1", "50"} {
		t.Run(batch, func(t *testing.T) {
			shop := httptest.NewServer(newReceiver().PaymentCheck(func(_ context.Context, check client.Check) (client.Verdict, error) {
				switch check.Order.ID {
				case "unpaid":
					return client.Unpaid(), nil
				case "paid":
					return client.PaidBy(client.NewPayment{PaymentID: "p"}), nil
				case "wait":
					return client.Wait(time.Hour), nil
				case "fails":
					return client.Unpaid(), errors.New("the provider is down")
				case "crashes":
					panic("a bug")
				}
				return client.Verdict{}, nil
			}))
			t.Cleanup(shop.Close)
			c := start(t, harness.WithPaymentCheck(shop.URL), harness.Setting("PAYMENT_CHECK_BATCH", batch))
			due := time.Now().Add(time.Hour)
			want := map[string]string{"unpaid": "closed", "paid": "paid", "wait": "wait", "fails": "no_clear_answer", "crashes": "no_clear_answer", "empty": "no_clear_answer"}
			for id := range want {
				must(c.CreateOrder(t.Context(), client.NewOrder{ID: id, Amount: 1, Currency: "EUR", ExpiresAt: due}))
			}
			must(c.Advance(t.Context(), time.Hour+time.Second))
			for _, o := range all(c.Orders(t.Context(), client.OrderFilter{})) {
				if o.Held != nil {
					o.Status = client.Status(o.Held.Reason)
				}
				expect(t, o.ID+" "+want[o.ID], o.ID, o.Status)
			}
		})
	}
}

func TestOnlyLapseReachesAHandler(t *testing.T) {
	var heard []string
	handler := newReceiver().Webhooks(func(_ context.Context, event client.Event) error {
		heard = append(heard, string(event.Type))
		return map[client.EventType]error{"fails": errors.New("down"), "rejects": client.ErrRejected}[event.Type]
	})
	post := func(secret, kind string, age time.Duration) int {
		body, at := `{"type":"`+kind+`","new":1}`, time.Now().Add(-age)
		request, reply := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("webhook-id", "evt")
		request.Header.Set("webhook-timestamp", strconv.FormatInt(at.Unix(), 10))
		request.Header.Set("webhook-signature", must(must(standard.NewWebhook(secret)).Sign("evt", at, []byte(body))))
		handler.ServeHTTP(reply, request)
		return reply.Code
	}
	expect(t, "200 200 500 422 401 401", post(harness.WebhookSecret, "order.new", 0), post(otherSecret, "test", 0), post(otherSecret, "fails", 0), post(otherSecret, "rejects", 0),
		post("whsec_Z3Vlc3M=", "forged", 0), post(otherSecret, "replayed", time.Hour))
	expect(t, "[order.new fails rejects]", heard)
	for _, secrets := range [][]string{nil, {""}, {"whsec_"}, {"whsec_!"}} {
		if _, err := client.NewReceiver(secrets...); err == nil {
			t.Errorf("%q passed for a secret", secrets)
		}
	}
}
