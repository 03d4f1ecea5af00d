// Package notify is how events go out to the shop. It holds the record of deliveries, and
// the protocol between the stored outbox and the dispatchers in package webhook.
package notify

import (
	"lapse/internal/input"
	"lapse/internal/order"
)

// DefaultEndpoint names the endpoint that LAPSE_WEBHOOK_URL sets.
const DefaultEndpoint = "default"

// DeliveryStatus is how far a webhook has got.
type DeliveryStatus string

const (
	DeliveryPending   DeliveryStatus = "pending"
	DeliveryDelivered DeliveryStatus = "delivered"
	// DeliveryFailed is out of retries, until it is replayed.
	DeliveryFailed DeliveryStatus = "failed"
	// DeliverySkipped is a reminder that had become stale.
	DeliverySkipped DeliveryStatus = "skipped"
)

// Delivery is one event's way to one endpoint.
type Delivery struct {
	EventID       string          `json:"event_id"`
	Endpoint      string          `json:"endpoint"`
	EventType     order.EventType `json:"event_type"`
	OrderID       string          `json:"order_id"`
	Status        DeliveryStatus  `json:"status"`
	CreatedAt     order.Time      `json:"created_at"`
	NextAttemptAt order.Time      `json:"next_attempt_at"`
	// Attempts holds the latest ones, oldest first. It is never nil.
	Attempts []Attempt `json:"attempts"`
}

// Attempt is one try at a delivery.
type Attempt struct {
	At order.Time `json:"at"`
	// Status is the receiver's HTTP status, or nil if it gave none.
	Status *int `json:"status"`
	// Error is empty on success. It may quote the start of the receiver's reply.
	Error      string `json:"error"`
	DurationMS int64  `json:"duration_ms"`
}

// DeliveryQuery filters by every field that is not zero.
type DeliveryQuery struct {
	Endpoint string
	Status   DeliveryStatus
	OrderID  string
	order.Paging
}

// ReadDeliveryQuery reads the query of the list of deliveries.
func ReadDeliveryQuery(f *input.Fields) (query DeliveryQuery, err error) {
	query.Status = input.Get(f, "status", input.OneOf(DeliveryPending, DeliveryDelivered, DeliveryFailed, DeliverySkipped))
	query.Endpoint, query.OrderID = f.ID("endpoint"), f.ID("order_id")
	query.Paging, err = input.Paging(f)
	return query, err
}

// DeliveryCounts is a webhook backlog, for all instances.
type DeliveryCounts struct {
	Backlog         int64 `json:"backlog"`
	OldestBacklogMS int64 `json:"oldest_backlog_ms"`
	Failed          int64 `json:"failed"`
}

// Plus is the two backlogs as one.
func (c DeliveryCounts) Plus(other DeliveryCounts) DeliveryCounts {
	return DeliveryCounts{c.Backlog + other.Backlog, max(c.OldestBacklogMS, other.OldestBacklogMS), c.Failed + other.Failed}
}

// EndpointStatus is how one endpoint stands.
type EndpointStatus struct {
	Name string `json:"name"`
	// Configured is false for one that this instance no longer has, but whose webhooks are still stored.
	Configured bool `json:"configured"`
	DeliveryCounts
}

// EndpointNotFound refuses a request about an endpoint that there is not.
func EndpointNotFound() *order.Refusal {
	return &order.Refusal{Code: order.CodeEndpointNotFound, Message: "There is no webhook endpoint of this name."}
}
