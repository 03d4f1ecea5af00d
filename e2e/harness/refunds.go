package harness

import (
	"net/http"
	"time"
)

// Refund is a refund, both as it is asked for and as it is shown.
type Refund struct {
	ID         string    `json:"id"`
	Amount     int64     `json:"amount,omitempty"`
	PaymentID  string    `json:"payment_id,omitempty"`
	Reason     string    `json:"reason,omitempty"`
	Source     string    `json:"source,omitempty"`
	Status     string    `json:"status,omitempty"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
}

// CreateRefund asks for all or part of a payment to be returned.
func (c *Client) CreateRefund(id string, refund Refund) Reply[Refund] {
	return Call[Refund](c.t.Context(), c, http.MethodPost, orderPath(id)+"/refunds", refund)
}

// Refunds reads an order's refunds.
func (c *Client) Refunds(id string) []Refund {
	c.t.Helper()
	return list[Refund](c, orderPath(id)+"/refunds")
}

// Movement is a row of the ledger.
type Movement struct {
	Type      string `json:"type"`
	Amount    int64  `json:"amount"`
	Provider  string `json:"provider"`
	PaymentID string `json:"payment_id"`
	OrderID   string `json:"order_id"`
}

// Movements reads the ledger of the last days.
func (c *Client) Movements() []Movement {
	c.t.Helper()
	return list[Movement](c, "/v1/admin/ledger")
}
