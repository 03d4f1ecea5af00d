package order

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

// EventType names a kind of change.
type EventType string

const (
	OrderCreated         EventType = "order.created"
	OrderUpdated         EventType = "order.updated"
	OrderPaid            EventType = "order.paid"
	OrderClosed          EventType = "order.closed"
	OrderDeadlineChanged EventType = "order.deadline_changed"
	OrderReopened        EventType = "order.reopened"
	OrderConfirmed       EventType = "order.confirmed"
	OrderHeld            EventType = "order.held"
	OrderReminder        EventType = "order.reminder"
	OrderTimer           EventType = "order.timer"
	PaymentReceived      EventType = "payment.received"
	PaymentFlagged       EventType = "payment.flagged"
	PaymentResolved      EventType = "payment.resolved"
	PaymentDisputed      EventType = "payment.disputed"
	TradeIsProcessing    EventType = "trade.processing"
	TradeHasFailed       EventType = "trade.failed"
	TradeWasClosed       EventType = "trade.closed"
	RefundWasRequested   EventType = "refund.requested"
	RefundHasSucceeded   EventType = "refund.succeeded"
	RefundHasFailed      EventType = "refund.failed"
)

// EventTypes lists every type, for filters to check names against.
func EventTypes() []EventType {
	return []EventType{
		OrderCreated, OrderUpdated, OrderPaid, OrderClosed, OrderDeadlineChanged, OrderReopened,
		OrderConfirmed, OrderHeld, OrderReminder, OrderTimer, PaymentReceived, PaymentFlagged, PaymentResolved,
		PaymentDisputed, TradeIsProcessing, TradeHasFailed, TradeWasClosed, RefundWasRequested, RefundHasSucceeded, RefundHasFailed,
	}
}

// Event records one change, with the order as it was just after it.
type Event struct {
	// Position is the event's place in the feed. The store gives it out, in
	// commit order and without gaps.
	Position int64
	Type     EventType
	At       Time
	Actor    Actor
	Order    Order
	Detail
	Audience Audience
}

// Audience is the webhook endpoints that an event goes to. It is text, with a comma on each
// side of each name, so that it can be compared and stored. It is empty for none.
type Audience string

// With adds an endpoint.
func (a Audience) With(endpoint string) Audience { return cmp.Or(a, ",") + Audience(endpoint) + "," }

// Detail is what an event says besides the order.
type Detail struct {
	PreviousStatus Status      `json:"previous_status,omitempty"`
	Note           string      `json:"note,omitempty"`
	Check          Verdict     `json:"check,omitempty"`
	Payment        *Payment    `json:"payment,omitempty"`
	Refund         *Refund     `json:"refund,omitempty"`
	Trade          *TradeIDs   `json:"trade,omitempty"`
	Reminder       *Reminder   `json:"reminder,omitempty"`
	Timer          *FiredTimer `json:"timer,omitempty"`
}

// IsTimeout reports whether the event is the close of an order whose time ran out.
func (e *Event) IsTimeout() bool { return e.Type == OrderClosed && e.Order.CloseReason == TimedOut }

// ID includes the time because a database restored from a backup gives out
// positions again, and shops drop ids that they have seen.
func (e Event) ID() string {
	return "evt_" + strconv.FormatInt(e.Position, 10) + "_" + strconv.FormatInt(int64(e.At), 36)
}

// ParseEventID is the inverse of [Event.ID].
func ParseEventID(id string) (position int64, at Time, ok bool) {
	first, second, _ := strings.Cut(strings.TrimPrefix(id, "evt_"), "_")
	position, positionErr := strconv.ParseInt(first, 10, 64)
	millis, timeErr := strconv.ParseInt(second, 36, 64)
	parsed := Event{Position: position, At: Time(millis)}
	if positionErr != nil || timeErr != nil || position < 1 || parsed.ID() != id {
		return 0, 0, false
	}
	return position, parsed.At, true
}

func (e Event) MarshalJSON() ([]byte, error) {
	type data struct {
		Order Order `json:"order"`
		Detail
	}
	return json.Marshal(struct {
		ID        string    `json:"id"`
		Type      EventType `json:"type"`
		Timestamp Time      `json:"timestamp"`
		Actor
		Data data `json:"data"`
	}{e.ID(), e.Type, e.At, e.Actor, data{e.Order, e.Detail}})
}
