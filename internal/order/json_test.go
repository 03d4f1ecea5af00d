package order

import (
	"encoding/json"
	"testing"
)

func TestOrderJSON(t *testing.T) {
	got, err := json.Marshal(newStory(t, tea()).state.Order)
	want := `{"id":"A","status":"pending","amount":100,"amount_paid":0,"amount_refunded":0,"currency":"EUR","customer_id":null,"items":[],"metadata":{},"description":null,"return_url":null,"policy":null,"part_payments":false,` +
		`"created_at":"2027-01-15T08:00:00.000Z","expires_at":"2027-01-15T08:01:00.000Z","closes_at":"2027-01-15T08:01:00.000Z",` +
		`"confirmed_at":null,"paid_at":null,"closed_at":null,"close_reason":null,"held":null,"version":1}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
