package client

import (
	"encoding/json"
	"time"
)

// Status is where an order stands. There will always be just these three.
type Status string

const (
	Pending Status = "pending"
	Paid    Status = "paid"
	Closed  Status = "closed"
)

// Order is an order as it was at one Version.
type Order struct {
	ID             string          `json:"id"`
	Status         Status          `json:"status"`
	Amount         int64           `json:"amount"`
	AmountPaid     int64           `json:"amount_paid"`
	AmountRefunded int64           `json:"amount_refunded"`
	Currency       string          `json:"currency"`
	CustomerID     string          `json:"customer_id"`
	Items          []Item          `json:"items"`
	Metadata       json.RawMessage `json:"metadata"`
	Description    string          `json:"description"`
	ReturnURL      string          `json:"return_url"`
	Policy         string          `json:"policy"`
	PartPayments   bool            `json:"part_payments"`
	CreatedAt      time.Time       `json:"created_at"`
	ExpiresAt      time.Time       `json:"expires_at"`
	ClosesAt       time.Time       `json:"closes_at"`
	ConfirmedAt    time.Time       `json:"confirmed_at"`
	PaidAt         time.Time       `json:"paid_at"`
	ClosedAt       time.Time       `json:"closed_at"`
	CloseReason    string          `json:"close_reason"`
	Held           *Hold           `json:"held"`
	Version        int64           `json:"version"`
	// CheckoutToken comes only from [Client.CreateOrder] and [Client.Order]. So does CheckoutURL, which is Lapse's payment page.
	CheckoutToken string `json:"checkout_token"`
	CheckoutURL   string `json:"checkout_url"`
}

// Item is one line of an order. A Quantity of zero is sent as 1.
type Item struct {
	SKU        string `json:"sku"`
	Name       string `json:"name,omitempty"`
	Quantity   int64  `json:"quantity,omitempty"`
	UnitAmount *int64 `json:"unit_amount,omitempty"`
}

// Hold says what keeps an order from timing out.
type Hold struct {
	Since       time.Time `json:"since"`
	Reason      string    `json:"reason"`
	NextCheckAt time.Time `json:"next_check_at"`
}

// Payment is money that was reported for an order, whether or not it counts.
type Payment struct {
	OrderID    string     `json:"order_id"`
	PaymentID  string     `json:"payment_id"`
	Provider   string     `json:"provider"`
	Amount     int64      `json:"amount"`
	Currency   string     `json:"currency"`
	PaidAt     time.Time  `json:"paid_at"`
	ReceivedAt time.Time  `json:"received_at"`
	Outcome    string     `json:"outcome"`
	Resolution Resolution `json:"resolution"`
	Flagged    bool       `json:"flagged"`
	Trade      string     `json:"trade"`
	Refund     *Refund    `json:"refund"`
	// Adjustment is the part of Amount that is the provider's discounts, tax and shipping. The rest is what counts.
	Adjustment int64 `json:"adjustment"`
	Returned
	// Reported is what the shop said, if the provider has said otherwise since.
	Reported *struct {
		Amount   int64  `json:"amount"`
		Currency string `json:"currency"`
	} `json:"reported"`
}

// Returned is what a provider says has gone back to the buyer, whoever asked for it.
type Returned struct {
	AmountRefunded int64 `json:"amount_refunded"`
	// HasRefunds is also true if the provider does not say how much.
	HasRefunds bool `json:"has_refunds"`
	Disputed   bool `json:"disputed"`
}

// UnmatchedPayment is money that a provider has told of, and whose trade is not registered.
type UnmatchedPayment struct {
	Provider  string `json:"provider"`
	Reference string `json:"reference"`
	PaymentID string `json:"payment_id"`
	// OrderID is the order that it names and holds, if any.
	OrderID  string `json:"order_id"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	Returned
	PaidAt     time.Time `json:"paid_at"`
	ReceivedAt time.Time `json:"received_at"`
}

// Refund is the latest attempt to return a flagged payment.
type Refund struct {
	ID          string    `json:"id"`
	Status      string    `json:"status"`
	Reason      string    `json:"reason"`
	RequestedAt time.Time `json:"requested_at"`
	FinishedAt  time.Time `json:"finished_at"`
}

// Trade is one way to pay an order that is open at a provider.
type Trade struct {
	ID           string    `json:"id"`
	OrderID      string    `json:"order_id"`
	Provider     string    `json:"provider"`
	Reference    string    `json:"reference"`
	Status       string    `json:"status"`
	ExpiresAt    time.Time `json:"expires_at"`
	CreatedAt    time.Time `json:"created_at"`
	PaymentID    string    `json:"payment_id"`
	Closing      string    `json:"closing"`
	Trouble      string    `json:"trouble"`
	LastAnswer   string    `json:"last_answer"`
	LastAnswerAt time.Time `json:"last_answer_at"`
	// Method and Amount are set only if Lapse has opened it. With Capture, money moves only when Lapse captures it.
	Method    string `json:"method"`
	Amount    int64  `json:"amount"`
	Capture   bool   `json:"capture"`
	Capturing bool   `json:"capturing"`
	// Action comes only from [Client.OpenTrade].
	Action Action `json:"action,omitzero"`
}

// Action has a URL for the Type "redirect", a Text and its Image for "qr", and Params for "sdk". Keep it out of your logs.
type Action struct {
	Type   string          `json:"type"`
	URL    string          `json:"url"`
	Text   string          `json:"text"`
	Image  string          `json:"image"`
	Params json.RawMessage `json:"params"`
}

// Timer is a named follow-up on an order.
type Timer struct {
	OrderID    string          `json:"order_id"`
	Name       string          `json:"name"`
	Status     string          `json:"status"`
	At         time.Time       `json:"at"`
	OnlyIf     Status          `json:"only_if"`
	Payload    json.RawMessage `json:"payload"`
	FinishedAt time.Time       `json:"finished_at"`
}

// Checkout is all that a buyer may see of an order.
type Checkout struct {
	ID          string    `json:"id"`
	Status      Status    `json:"status"`
	CloseReason string    `json:"close_reason"`
	Payable     bool      `json:"payable"`
	Processing  bool      `json:"processing"`
	Amount      int64     `json:"amount"`
	AmountPaid  int64     `json:"amount_paid"`
	Currency    string    `json:"currency"`
	Decimals    int       `json:"decimals"`
	ExpiresAt   time.Time `json:"expires_at"`
	ConfirmedAt time.Time `json:"confirmed_at"`
	ServerTime  time.Time `json:"server_time"`
	RemainingMS int64     `json:"remaining_ms"`
}
