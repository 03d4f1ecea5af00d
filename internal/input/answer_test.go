package input_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lapse/internal/input"
	"lapse/internal/order"
)

var clearAnswers = map[string]order.Answer{
	`{"status":"unpaid"}`: {Verdict: order.VerdictUnpaid},
	"\uFEFF" + `{"status":"unpaid","trace":[1],"retry_after":5,"payment_id":""}`: {Verdict: order.VerdictUnpaid},
	`{"status":"wait","retry_after":null}`:                                       {Verdict: order.VerdictWait},
	`{"status":"wait","retry_after":"0s"}`:                                       {Verdict: order.VerdictWait, RetryAfter: new(time.Duration(0))},
	`{"status":"wait","retry_after":"30s"}`:                                      {Verdict: order.VerdictWait, RetryAfter: new(30 * time.Second)},
	`{"status":"paid","payment_id":42,"amount":"5","currency":"usd","paid_at":"2030-01-01T08:00:00+08:00","bank":"x"}`: {
		Verdict: order.VerdictPaid,
		Payment: order.Pay{PaymentID: "42", Amount: new(int64(5)), Currency: "USD", PaidAt: 1893456000000, Actor: order.ByChecker},
	},
}

var unclearAnswers = map[string]string{
	"": "empty", "\r\n": "empty", "null": "null", "{}": "status: is required", "[]": "status: is required",
	`"unpaid"`: "must be a JSON object", "OK": "not valid JSON", `{"status":"unpaid"`: "ends too soon",
	`{"status":"unpaid"}{"status":"paid"}`: "more follows", `{"status":"paid","status":"unpaid"}`: "appears twice",
	`{"Status":"unpaid"}`: "status: is required", `{"status":"UNPAID"}`: "must be one of", `{"status":"unclear"}`: "must be one of",
	`{"status":["unpaid"]}`: "must be one of", `{"status":"paid"}`: "payment_id: is required",
	`{"status":"paid","payment_id":"p","amount":1.5}`: "amount: must be", `{"status":"wait","retry_after":30}`: "bare number",
}

func TestCheckAnswer(t *testing.T) {
	for body, want := range clearAnswers {
		got, err := input.CheckAnswer([]byte(body))
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(order.Pay{})); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", body, err, diff)
		}
	}
	for body, cause := range unclearAnswers {
		got, err := input.CheckAnswer([]byte(body))
		if err == nil || got.Verdict != order.VerdictUnclear || !strings.Contains(got.Problem, cause) {
			t.Errorf("%q: got %+v, %v; want an error with %q", body, got, err, cause)
		}
	}
}

// An order closes on "unpaid", so no other body may ever read as that.
func FuzzCheckAnswer(f *testing.F) {
	for body := range clearAnswers {
		f.Add(body)
	}
	for body := range unclearAnswers {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		answer, err := input.CheckAnswer([]byte(body))
		if (err != nil) != (answer.Verdict == order.VerdictUnclear) {
			t.Fatalf("got %+v with the error %v", answer, err)
		}
		if err != nil {
			return
		}
		var fields map[string]json.RawMessage
		var status order.Verdict
		if json.Unmarshal([]byte(strings.TrimPrefix(body, "\uFEFF")), &fields) != nil ||
			json.Unmarshal(fields["status"], &status) != nil || status != answer.Verdict {
			t.Fatalf("got %q, where encoding/json reads %q", answer.Verdict, status)
		}
		if (answer.Verdict == order.VerdictPaid) != (answer.Payment.PaymentID != "") {
			t.Fatalf("got %+v", answer)
		}
	})
}
