package fakepay

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

func TestCallsAreListedAsTheyArrived(t *testing.T) {
	fake := Start(StripeIntent)
	defer fake.Stop()
	query := func(trade string, body io.Reader) {
		request := httptest.NewRequest(http.MethodGet, "/v1/payment_intents/"+trade, body)
		request.Header.Set("Authorization", "Bearer "+StripeKey)
		fake.serve(httptest.NewRecorder(), request)
	}

	var slowCall sync.WaitGroup
	slowBody, sender := io.Pipe()
	slowCall.Go(func() { query("first", slowBody) })
	_, _ = io.WriteString(sender, "&") // returns once the fake is reading
	query("second", nil)
	_ = sender.Close()
	slowCall.Wait()

	calls := fake.Calls()
	if len(calls) != 2 {
		t.Fatalf("got %d calls, want 2", len(calls))
	}
	if calls[0].Trade != "first" {
		t.Errorf("got %q before %q, want the order in which they arrived", calls[0].Trade, calls[1].Trade)
	}
}
