package order

import (
	"errors"
	"fmt"
)

// Code names a refusal. Codes are part of the API and never change meaning.
type Code string

const (
	CodeInvalidRequest      Code = "invalid_request"
	CodeOrderNotFound       Code = "order_not_found"
	CodeOrderExists         Code = "order_exists"
	CodeOrderPending        Code = "order_pending"
	CodeOrderClosed         Code = "order_closed"
	CodeAlreadyPaid         Code = "already_paid"
	CodeAmountMismatch      Code = "amount_mismatch"
	CodeAmountBelowPaid     Code = "amount_below_paid"
	CodeBalanceRemains      Code = "balance_remains"
	CodeOrderHeld           Code = "order_held"
	CodePartlyPaid          Code = "partly_paid"
	CodeOrderConfirmed      Code = "order_confirmed"
	CodeVersionConflict     Code = "version_conflict"
	CodePaymentNotFound     Code = "payment_not_found"
	CodePaymentConflict     Code = "payment_conflict"
	CodePaymentDisputed     Code = "payment_disputed"
	CodePaymentNotFlagged   Code = "payment_not_flagged"
	CodeAlreadyResolved     Code = "already_resolved"
	CodeTooManyTimers       Code = "too_many_timers"
	CodeTooManyTrades       Code = "too_many_trades"
	CodeTradeTaken          Code = "trade_taken"
	CodeTradeNotFound       Code = "trade_not_found"
	CodeTradePaid           Code = "trade_paid"
	CodeNotPayable          Code = "not_payable"
	CodeProviderRefused     Code = "provider_refused"
	CodeProviderUnavailable Code = "provider_unavailable" // transient
	CodeRefundPending       Code = "refund_pending"
	CodeRefundTooLarge      Code = "refund_too_large"
	CodeRefundConflict      Code = "refund_conflict"
	CodeTooManyRefunds      Code = "too_many_refunds"
	CodeAlreadyRefunded     Code = "already_refunded"
	CodeNotRefundable       Code = "not_refundable"
	CodeTooManyRequests     Code = "too_many_requests"
	CodeMayBePaid           Code = "payment_unconfirmed" // transient: worth a retry
	CodeDeliveryNotFound    Code = "delivery_not_found"
	CodeEndpointNotFound    Code = "endpoint_not_found"
	CodeEndpointInUse       Code = "endpoint_in_use"
	CodeOutOfStock          Code = "out_of_stock"
	CodeLimitReached        Code = "limit_reached"
	CodeStockNotFound       Code = "stock_not_found"
	CodeStockReserved       Code = "stock_reserved"
	CodeStaleRevision       Code = "stale_revision"
	CodeCursorExpired       Code = "cursor_expired"
)

// Refusal is a clear no. Its text is safe to show to the caller.
type Refusal struct {
	Code      Code
	Message   string
	Fields    []FieldError  // with CodeInvalidRequest
	Order     *Order        // the order as it now is, on a conflict
	Payment   *Payment      // the payment in question, if it is stored
	Shortages []Shortage    // with CodeOutOfStock
	Limit     *ReachedLimit // with CodeLimitReached
}

func (r *Refusal) Error() string { return r.Message }

// FieldError says what is wrong with one field of a request.
type FieldError struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

// Invalid refuses a request for one bad field.
func Invalid(field, message string) *Refusal {
	return &Refusal{
		Code:    CodeInvalidRequest,
		Message: field + ": " + message,
		Fields:  []FieldError{{Field: field, Message: message}},
	}
}

// NotFound refuses a request about an order that does not exist.
func NotFound() *Refusal {
	return &Refusal{Code: CodeOrderNotFound, Message: "There is no order with this id."}
}

var (
	// ErrUnavailable wraps an outage or overload: the outcome is unknown, and
	// the call is safe to repeat.
	ErrUnavailable = errors.New("database unavailable")
	// ErrLocked reports an order that another transaction has. Nothing was done.
	ErrLocked = fmt.Errorf("%w: the order is locked by another transaction", ErrUnavailable)
	// ErrContention wraps a transaction that lost a race and was rolled back
	// whole. Running it again is expected to work.
	ErrContention = errors.New("transaction lost a race")
)
