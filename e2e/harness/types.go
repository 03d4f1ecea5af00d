package harness

import "time"

// These types are written from the API's documentation and share nothing with
// the server's own, so that a renamed field breaks a test as it would a shop.

// Order is an order as the API returns it. A time that is null is zero.
type Order struct {
	ID             string    `json:"id"`
	Status         string    `json:"status"`
	Amount         int64     `json:"amount"`
	AmountPaid     int64     `json:"amount_paid"`
	AmountRefunded int64     `json:"amount_refunded"`
	Policy         string    `json:"policy"`
	ConfirmedAt    time.Time `json:"confirmed_at"`
	Currency       string    `json:"currency"`
	CreatedAt      time.Time `json:"created_at"`
	ExpiresAt      time.Time `json:"expires_at"`
	ClosesAt       time.Time `json:"closes_at"`
	PaidAt         time.Time `json:"paid_at"`
	ClosedAt       time.Time `json:"closed_at"`
	CloseReason    string    `json:"close_reason"`
	Held           Hold      `json:"held"`
	Version        int64     `json:"version"`
	CheckoutToken  string    `json:"checkout_token"`
	CheckoutURL    string    `json:"checkout_url"`
}

// Hold is zero unless the order is kept open.
type Hold struct {
	Since       time.Time `json:"since"`
	Reason      string    `json:"reason"`
	NextCheckAt time.Time `json:"next_check_at"`
}

// Outcome is how an order stands: its status and, if that is closed, why.
type Outcome string

// The outcomes of an order.
const (
	Pending   Outcome = "pending"
	Paid      Outcome = "paid"
	TimedOut  Outcome = "timeout"
	Cancelled Outcome = "cancelled"
)

// Outcome tells how the order stands.
func (o Order) Outcome() Outcome {
	if o.Status == "closed" {
		return Outcome(o.CloseReason)
	}
	return Outcome(o.Status)
}

// NewOrder is the body of a create.
type NewOrder struct {
	ID        string `json:"id,omitempty"`
	Amount    int64  `json:"amount"`
	Currency  string `json:"currency"`
	Timeout   string `json:"timeout,omitempty"`
	ExpiresAt string `json:"expires_at,omitempty"`
	Grace     string `json:"grace,omitempty"`

	CustomerID   string   `json:"customer_id,omitempty"`
	Description  string   `json:"description,omitempty"`
	ReturnURL    string   `json:"return_url,omitempty"`
	Policy       string   `json:"policy,omitempty"`
	PartPayments bool     `json:"part_payments,omitempty"`
	Trades       []Trade  `json:"trades,omitempty"`
	Items        []Item   `json:"items,omitempty"`
	RemindBefore []string `json:"remind_before,omitempty"`
	PaymentCheck *bool    `json:"payment_check,omitempty"`
}

// Item is one line of an order.
type Item struct {
	SKU      string `json:"sku"`
	Quantity int    `json:"quantity"`
}

// Due returns an order that times out after timeout.
func Due(id string, timeout time.Duration) NewOrder {
	return NewOrder{ID: id, Amount: 12900, Currency: "CNY", Timeout: timeout.String()}
}

// Payment is a stored payment.
type Payment struct {
	OrderID    string `json:"order_id"`
	PaymentID  string `json:"payment_id"`
	Amount     int64  `json:"amount"`
	Adjustment int64  `json:"adjustment"`
	Currency   string `json:"currency"`
	Trade      string `json:"trade"`
	Flagged    bool   `json:"flagged"`
	Outcome    string `json:"outcome"`
	Resolution string `json:"resolution"`

	AmountRefunded int64 `json:"amount_refunded"`
	HasRefunds     bool  `json:"has_refunds"`
	Disputed       bool  `json:"disputed"`
	Refund         struct {
		Status string `json:"status"`
		Reason string `json:"reason"`
	} `json:"refund"`
}

// Value is what the payment counts for.
func (p Payment) Value() int64 { return p.Amount - p.Adjustment }

// Event is an entry of the feed.
type Event struct {
	ID        string    `json:"id"`
	Type      string    `json:"type"`
	Actor     string    `json:"actor"`
	ActorName string    `json:"actor_name"`
	Timestamp time.Time `json:"timestamp"`
	Data      struct {
		Payment  Payment `json:"payment"`
		Refund   Refund  `json:"refund"`
		Order    Order   `json:"order"`
		Orders   []Order `json:"orders"` // of a payment check in batches
		Check    string  `json:"check"`
		Trigger  string  `json:"trigger"`
		Reminder struct {
			Before string `json:"before"`
		} `json:"reminder"`
		Timer Timer `json:"timer"`
	} `json:"data"`
}

// Status is the admin's view of a server.
type Status struct {
	Pending         int   `json:"pending"`
	Overdue         int   `json:"overdue"`
	OldestOverdueMS int64 `json:"oldest_overdue_ms"`
	Paused          bool  `json:"paused"`
	Queue           struct {
		Backend   string `json:"backend"`
		Reachable bool   `json:"reachable"`
		Size      int    `json:"size"`
	} `json:"queue"`
	ClosedBy           ClosedBy         `json:"closed_by"`
	Held               int              `json:"held"`
	HeldProcessing     int              `json:"held_processing"`
	UnmatchedPayments  int              `json:"unmatched_payments"`
	Confirmed          int              `json:"confirmed"`
	Endpoints          []EndpointStatus `json:"endpoints"`
	Providers          []ProviderStatus `json:"providers"`
	BacklogRemainingMS *int64           `json:"backlog_remaining_ms"`
	CatchingUp         int              `json:"catching_up"`
	PauseReason        string           `json:"pause_reason"`
	CatchUpUntil       time.Time        `json:"catch_up_until"`
	PaymentCheck       bool             `json:"payment_check"`
	Webhooks           bool             `json:"webhooks"`
	LastSweepRun       time.Time        `json:"last_sweep_run"`
	ServerTime         time.Time        `json:"server_time"`
}

// WebhookBacklog counts the webhooks that wait, over all endpoints.
func (s Status) WebhookBacklog() (n int) {
	for _, endpoint := range s.Endpoints {
		n += endpoint.Backlog
	}
	return n
}

// FailedWebhooks counts the webhooks that are out of retries, over all endpoints.
func (s Status) FailedWebhooks() (n int) {
	for _, endpoint := range s.Endpoints {
		n += endpoint.Failed
	}
	return n
}

// EndpointStatus is how one endpoint's webhooks stand.
type EndpointStatus struct {
	Name       string `json:"name"`
	Configured bool   `json:"configured"`
	Backlog    int    `json:"backlog"`
	Failed     int    `json:"failed"`
}

// ClosedBy counts one process's timeouts by what found them.
type ClosedBy struct {
	Queue int `json:"queue"`
	Sweep int `json:"sweep"`
}

// Problem is the body of a refusal.
type Problem struct {
	Code   string  `json:"code"`
	Detail string  `json:"detail"`
	Order  Order   `json:"order"`
	Items  []Stock `json:"items"`
}

// Page is one page of a list.
type Page[T any] struct {
	Data []T    `json:"data"`
	Next string `json:"next"`
}
