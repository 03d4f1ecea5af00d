package order

// MovementType is what a row of the ledger belongs to.
type MovementType string

const (
	MovementPayment MovementType = "payment"
	// MovementRefund is negative, unless it is the return of a refund that has failed after all.
	MovementRefund MovementType = "refund"
)

// Movement is a row of the ledger. Its Amount is positive if money has come to the shop.
type Movement struct {
	At        Time         `json:"at"`
	Type      MovementType `json:"type"`
	Amount    int64        `json:"amount"`
	Currency  string       `json:"currency"`
	Provider  Provider     `json:"provider"`
	PaymentID string       `json:"payment_id"`
	OrderID   string       `json:"order_id"`
	RefundID  Text         `json:"refund_id"`
	// Number sorts the movements that one order has at one time.
	Number int64 `json:"-"`
}

// LedgerQuery asks for the movements from one time and before another.
type LedgerQuery struct {
	From, Before Time
	Provider     Provider // empty for all
	Paging
}
