package webhook

import (
	"context"
	"crypto/rand"
	"encoding/json"

	"lapse/internal/notify"
	"lapse/internal/order"
)

// TestResult is how the receiver answered a sample.
type TestResult struct {
	Endpoint  string `json:"endpoint"`
	Delivered bool   `json:"delivered"`
	notify.Attempt
	// Body is the start of the answer.
	Body string `json:"body"`
}

// sample has the shape of an event, and is about no order.
type sample struct {
	ID        string     `json:"id"`
	Type      string     `json:"type"`
	Timestamp order.Time `json:"timestamp"`
	order.Actor
	Data struct{} `json:"data"`
}

// Test sends a signed sample at once. It is neither stored nor retried.
func (d *Dispatcher) Test(ctx context.Context, by order.Actor) (TestResult, error) {
	result, err := d.config.Endpoint.SendSample(ctx, d.config.Outbox.Now(), by)
	result.Endpoint = d.Name()
	return result, err
}

// SendSample makes one call with a message of the type "test".
func (e *Endpoint) SendSample(ctx context.Context, now order.Time, by order.Actor) (TestResult, error) {
	event := sample{ID: "test_" + rand.Text(), Type: "test", Timestamp: now, Actor: by}
	body, err := json.Marshal(event)
	if err != nil {
		return TestResult{}, err
	}
	result := TestResult{Attempt: notify.Attempt{At: now}}
	reply, state := e.attempt(ctx, event.ID, body, &result.Attempt)
	if result.Delivered = state == endpointAccepted; reply.redirect == "" {
		result.Body = reply.quote()
	}
	return result, nil
}
