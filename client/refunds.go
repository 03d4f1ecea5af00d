package client

import (
	"context"
	"iter"
	"net/http"
	"time"
)

// NewRefund returns all or part of a payment.
type NewRefund struct {
	// ID is your own, and makes a repeat safe.
	ID string `json:"id"`
	// Amount is zero for all that is left. PaymentID is needed only if the order has several.
	Amount    int64  `json:"amount,omitempty"`
	PaymentID string `json:"payment_id,omitempty"`
	Reason    string `json:"reason,omitempty"`
	IfVersion int64  `json:"if_version,omitempty"`
}

// OrderRefund is money that goes back to the buyer, whoever asked for it.
type OrderRefund struct {
	ID            string    `json:"id"`
	OrderID       string    `json:"order_id"`
	PaymentID     string    `json:"payment_id"`
	Provider      string    `json:"provider"`
	Reference     string    `json:"reference"`
	Source        string    `json:"source"`
	Amount        int64     `json:"amount"`
	Currency      string    `json:"currency"`
	Reason        string    `json:"reason"`
	FailureReason string    `json:"failure_reason"`
	Status        string    `json:"status"`
	RequestedAt   time.Time `json:"requested_at"`
	// FinishedAt is zero while the money may still leave, which can be so for a failed refund too.
	FinishedAt time.Time `json:"finished_at"`
}

// CreateRefund has Lapse make a refund at the provider, in the background. A paid order stays paid.
func (c Client) CreateRefund(ctx context.Context, id string, refund NewRefund) (OrderRefund, error) {
	return Call[OrderRefund](ctx, c, http.MethodPost, OrderPath(id)+"/refunds", refund)
}

// Refunds lists an order's refunds.
func (c Client) Refunds(ctx context.Context, id string) iter.Seq2[OrderRefund, error] {
	return List[OrderRefund](ctx, c, OrderPath(id)+"/refunds", nil)
}

// Movement is a row of the ledger. Its Amount is negative if money has gone back.
type Movement struct {
	At        time.Time `json:"at"`
	Type      string    `json:"type"`
	Amount    int64     `json:"amount"`
	Currency  string    `json:"currency"`
	Provider  string    `json:"provider"`
	PaymentID string    `json:"payment_id"`
	OrderID   string    `json:"order_id"`
	RefundID  string    `json:"refund_id"`
}

// LedgerFilter has dates such as 2030-01-31, both included. The default is the last 30 days, in UTC.
type LedgerFilter struct{ From, To, Timezone, Provider string }

// Ledger lists each movement of money, oldest first. It needs an admin or a viewer key.
func (c Client) Ledger(ctx context.Context, f LedgerFilter) iter.Seq2[Movement, error] {
	return List[Movement](ctx, c, "/v1/admin/ledger", queryOf(map[string]string{"from": f.From, "to": f.To, "timezone": f.Timezone, "provider": f.Provider}))
}
