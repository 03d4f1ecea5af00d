package order

import (
	"encoding/json"
	"testing"
)

func TestOrderJSON(t *testing.T) {
	got, err := json.Marshal(newStory(t, tea()).state.Order)
	want := `{"id":"A","status":"pending","amount":100,"currency":"EUR","customer_id":null,"items":[],"metadata":{},` +
		`"created_at":"2027-01-15T08:00:00.000Z","expires_at":"2027-01-15T08:01:00.000Z","closes_at":"2027-01-15T08:01:00.000Z",` +
		`"paid_at":null,"closed_at":null,"close_reason":null,"held":null,"version":1}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
