package order

import (
	"bytes"
	"encoding/json"
	"testing"

	"pgregory.net/rapid"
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

// Every field is drawn by reflection, so one that is added to only one of the two encoders fails here.
func TestAppendJSONWritesWhatEncodingJSONDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := rapid.Make[Order]().Draw(t, "order")
		o.Metadata = rapid.SampledFrom([]Object{"", `{"a":"<b>","n":1.10}`}).Draw(t, "metadata")
		sameJSON := func(got []byte, want any) {
			var escaped bytes.Buffer
			json.HTMLEscape(&escaped, got)
			if text, err := json.Marshal(want); err != nil || escaped.String() != string(text) {
				t.Errorf("got  %s\nwant %s, %v", &escaped, text, err)
			}
		}
		text, err := o.AppendJSON(nil)
		if err != nil {
			t.Fatal(err)
		}
		sameJSON(text, o)
		sameJSON(o.Items.AppendJSON(nil), append([]Item{}, o.Items...))
	})
}

func TestTimeIsWrittenToTheMillisecond(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := Time(rapid.Int64().Draw(t, "millis"))
		if want := at.UTC().Format("2006-01-02T15:04:05.000Z"); at.String() != want {
			t.Errorf("got %s, want %s", at, want)
		}
	})
}
