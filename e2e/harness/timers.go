package harness

import (
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"lapse/internal/testenv"
)

// NewTimer is the body that sets a follow-up.
type NewTimer struct {
	After   string          `json:"after,omitempty"`
	At      time.Time       `json:"at,omitzero"`
	OnlyIf  string          `json:"only_if,omitempty"`
	Payload json.RawMessage `json:"payload,omitempty"`
}

// Timer is a follow-up as the API returns it.
type Timer struct {
	Name    string          `json:"name"`
	Status  string          `json:"status"`
	Payload json.RawMessage `json:"payload"`
}

func timerPath(id, name string) string { return orderPath(id) + "/timers/" + url.PathEscape(name) }

// SetTimer sets or replaces a follow-up.
func (c *Client) SetTimer(id, name string, timer NewTimer) Reply[Timer] {
	return Call[Timer](c.t.Context(), c, http.MethodPut, timerPath(id, name), timer)
}

// DeleteTimer removes a follow-up.
func (c *Client) DeleteTimer(id, name string) Reply[struct{}] {
	return Call[struct{}](c.t.Context(), c, http.MethodDelete, timerPath(id, name), nil)
}

// AwaitTimers waits until none of an order's follow-ups is scheduled, and returns each one's status by name.
func (c *Client) AwaitTimers(id string) map[string]string {
	c.t.Helper()
	statuses := map[string]string{}
	testenv.Eventually(c.t, "the timers of "+id+" to finish", func() bool {
		for _, timer := range Call[Page[Timer]](c.t.Context(), c, http.MethodGet, orderPath(id)+"/timers", nil).Must(c.t).Data {
			if statuses[timer.Name] = timer.Status; timer.Status == "scheduled" {
				return false
			}
		}
		return true
	})
	return statuses
}
