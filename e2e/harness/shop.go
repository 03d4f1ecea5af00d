package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"lapse/internal/testenv"
)

// WebhookSecret is what a Shop verifies with.
const WebhookSecret = "whsec_ZTJlLXdlYmhvb2stc2VjcmV0LTdjMWYwOWIzYTVk"

// Shop is the other side of Lapse's calls. Until scripted, it takes every
// webhook and calls every order unpaid. Start it before the server.
type Shop struct {
	Webhooks, Checks *Endpoint
}

// StartShop serves until the test ends.
func StartShop(t testing.TB) *Shop {
	t.Helper()
	return &Shop{Webhooks: StartEndpoint(t, OK), Checks: StartEndpoint(t, Unpaid)}
}

// WithWebhooks sends webhooks to url.
func WithWebhooks(url string) Option { return signedCalls("WEBHOOK_URL", url) }

// WithPaymentCheck asks url before a close.
func WithPaymentCheck(url string) Option { return signedCalls("PAYMENT_CHECK_URL", url) }

func signedCalls(setting, url string) Option {
	return func(c *config) {
		Setting(setting, url)(c)
		Setting("WEBHOOK_SECRETS", WebhookSecret)(c)
	}
}

// Request is one call from Lapse.
type Request struct {
	Event
	Header http.Header
	Body   []byte
	At     time.Time
	// Attempt counts from 1: the calls with this event's id or, in a payment check, about this order.
	Attempt int
	// Answered is the status that the shop gave, or zero for none so far.
	Answered int
}

// Verify checks the signature with the standard's own library.
func (r Request) Verify(secret string) error {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	return verifier.Verify(r.Body, r.Header)
}

// Response is what the shop does with a call.
type Response struct {
	Status int // zero hangs up
	Header http.Header
	Body   string
	// Gate, if set, keeps the call open until it is closed.
	Gate <-chan struct{}
}

// The usual responses.
var (
	OK      = Response{Status: http.StatusOK}
	Broken  = Response{Status: http.StatusInternalServerError, Body: "the shop is broken"}
	HangUp  = Response{}
	Silence = Response{Gate: make(chan struct{})}
	Unpaid  = Says(`{"status": "unpaid"}`)
)

// Says answers 200 with body.
func Says(body string) Response { return Response{Status: http.StatusOK, Body: body} }

// PaidBy answers a payment check with a payment.
func PaidBy(paymentID string) Response {
	return Says(fmt.Sprintf(`{"status": "paid", "payment_id": %q}`, paymentID))
}

// WaitFor answers a payment check with "ask again".
func WaitFor(retryAfter time.Duration) Response {
	return Says(fmt.Sprintf(`{"status": "wait", "retry_after": %q}`, retryAfter))
}

// After delays the response until gate is closed.
func (r Response) After(gate <-chan struct{}) Response {
	r.Gate = gate
	return r
}

// Endpoint is one URL of a Shop. It records every call, and one that is not properly signed fails the test.
type Endpoint struct {
	URL string

	t          testing.TB
	server     *httptest.Server
	mu         sync.Mutex
	script     func(Request) Response
	requests   []*Request
	attempts   map[string]int
	open, peak int
}

// StartEndpoint serves until the test ends.
func StartEndpoint(t testing.TB, usual Response) *Endpoint {
	e := &Endpoint{t: t, attempts: map[string]int{}}
	e.Always(usual)
	server := httptest.NewServer(http.HandlerFunc(e.serve))
	t.Cleanup(server.Close)
	e.URL, e.server = server.URL, server
	return e
}

// Script decides the responses from now on. It may run on many goroutines at once.
func (e *Endpoint) Script(script func(Request) Response) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.script = script
}

// Always gives every call the same response.
func (e *Endpoint) Always(response Response) { e.InTurn(response) }

// InTurn gives each attempt at an event or order the next response, and then stays with the last.
func (e *Endpoint) InTurn(responses ...Response) {
	e.Script(func(r Request) Response { return responses[min(r.Attempt, len(responses))-1] })
}

// Requests returns every call so far, in order of arrival.
func (e *Endpoint) Requests() []Request {
	e.mu.Lock()
	defer e.mu.Unlock()
	requests := make([]Request, len(e.requests))
	for i, request := range e.requests {
		requests[i] = *request
	}
	return requests
}

// Reset hangs up on every caller, and drops the record of the calls so far.
func (e *Endpoint) Reset() {
	e.server.CloseClientConnections()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.requests, e.attempts = nil, map[string]int{}
}

// About returns the calls about one order.
func (e *Endpoint) About(orderID string) []Request {
	return slices.DeleteFunc(e.Requests(), func(r Request) bool { return r.Data.Order.ID != orderID })
}

// Accepted returns, by event id, the calls that were answered with a 2xx.
func (e *Endpoint) Accepted() map[string]Request {
	accepted := map[string]Request{}
	for _, r := range e.Requests() {
		if r.Answered/100 == 2 {
			accepted[r.ID] = r
		}
	}
	return accepted
}

// Peak is the most calls that were open at once.
func (e *Endpoint) Peak() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.peak
}

// Await waits until at least count calls have arrived, answered or not, and returns them all.
func (e *Endpoint) Await(count int) []Request {
	e.t.Helper()
	testenv.Eventually(e.t, fmt.Sprintf("%d calls to the shop", count), func() bool { return len(e.Requests()) >= count })
	return e.Requests()
}

// AwaitAccepted waits until the shop has accepted each of these events.
func (e *Endpoint) AwaitAccepted(events ...Event) {
	e.t.Helper()
	testenv.Eventually(e.t, fmt.Sprintf("the shop to accept %d events", len(events)), func() bool {
		accepted := e.Accepted()
		return !slices.ContainsFunc(events, func(event Event) bool { return accepted[event.ID].ID == "" })
	})
}

func (e *Endpoint) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // The server was killed in mid-call.
	}
	request := Request{Header: r.Header, Body: body, At: time.Now()}
	if err := request.Verify(WebhookSecret); err != nil {
		e.t.Errorf("a call to the shop is not properly signed: %v", err)
	}
	if err := json.Unmarshal(body, &request.Event); err != nil {
		e.t.Errorf("a call to the shop is not an event: %v: %s", err, body)
	}
	script := e.begin(&request)
	response := script(request)
	if response.Gate != nil {
		select {
		case <-response.Gate:
		case <-r.Context().Done():
			response = HangUp
		case <-e.t.Context().Done():
			response = HangUp
		}
	}
	// Before the reply, or Lapse's next call could be counted beside this one.
	e.end(&request, response.Status)
	if response.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	for name, values := range response.Header {
		w.Header()[name] = values
	}
	w.WriteHeader(response.Status)
	_, _ = io.WriteString(w, response.Body) // Lapse may hang up on a long one.
}

func (e *Endpoint) begin(request *Request) (script func(Request) Response) {
	subject := request.ID
	if request.Type == "order.closing" || request.Type == "orders.closing" {
		subject = request.Data.Order.ID
	} else if header := request.Header.Get("webhook-id"); header != request.ID {
		e.t.Errorf("event %q came with the webhook-id %q", request.ID, header)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.attempts[subject]++
	request.Attempt = e.attempts[subject]
	e.requests = append(e.requests, request)
	e.open++
	e.peak = max(e.peak, e.open)
	return e.script
}

func (e *Endpoint) end(request *Request, status int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.open--
	request.Answered = status
}
