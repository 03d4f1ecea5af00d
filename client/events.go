package client

import (
	"context"
	"encoding/json"
	"iter"
	"math"
	"net/http"
	"slices"
	"time"
)

// EventType names a kind of change. A later release may add others.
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
	TradeProcessing      EventType = "trade.processing"
	TradeFailed          EventType = "trade.failed"
	TradeClosed          EventType = "trade.closed"
	RefundRequested      EventType = "refund.requested"
	RefundSucceeded      EventType = "refund.succeeded"
	RefundFailed         EventType = "refund.failed"
)

// Event is one change.
type Event struct {
	ID        string    `json:"id"`
	Type      EventType `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Actor     string    `json:"actor"`
	ActorName string    `json:"actor_name"`
	Data      EventData `json:"data"`
	// Raw is the event as Lapse sent it.
	Raw json.RawMessage `json:"-"`
}

// EventData is the order as it was just after the change. The rest is set where it applies.
type EventData struct {
	Order          Order        `json:"order"`
	PreviousStatus Status       `json:"previous_status"`
	Note           string       `json:"note"`
	Check          string       `json:"check"`
	Payment        *Payment     `json:"payment"`
	Refund         *OrderRefund `json:"refund"`
	Trade          *struct {
		ID        string `json:"id"`
		Provider  string `json:"provider"`
		Reference string `json:"reference"`
	} `json:"trade"`
	Reminder *struct {
		Before string `json:"before"`
	} `json:"reminder"`
	Timer *struct {
		Name    string          `json:"name"`
		Payload json.RawMessage `json:"payload"`
	} `json:"timer"`
}

func (e *Event) UnmarshalJSON(text []byte) error {
	type fields Event
	e.Raw = slices.Clone(text)
	return json.Unmarshal(text, (*fields)(e))
}

// FeedOptions says what to read of the feed.
type FeedOptions struct {
	// After is the Next of the last page that was handled. Without it, the feed starts at its oldest event.
	After string
	Types []EventType
	// Follow waits for new events until the context ends, also while Lapse is down.
	Follow bool
}

// FeedPage is a stretch of the feed. Store Next in the same transaction as its events' effects, and each has its effect once.
type FeedPage struct {
	Events []Event `json:"data"`
	Next   string  `json:"next"`
}

// Feed yields all orders' events in the order of their commits. A page may be empty, if only its Next has moved. An error ends it.
func (c Client) Feed(ctx context.Context, o FeedOptions) iter.Seq2[FeedPage, error] {
	return func(yield func(FeedPage, error) bool) {
		c, query := c, queryOf(map[string]string{"after": o.After, "type": joinTypes(o.Types)})
		if o.Follow {
			c.Attempts = math.MaxInt
			query.Set("wait", "25s")
		}
		for {
			page, err := do[FeedPage](ctx, c, request{method: http.MethodGet, path: "/v1/events", query: query})
			if (err != nil || page.Next != query.Get("after")) && !yield(page, err) {
				return
			}
			if err != nil || len(page.Events) == 0 && !o.Follow {
				return
			}
			query.Set("after", page.Next)
		}
	}
}

func joinTypes(types []EventType) (list string) {
	for i, kind := range types {
		if i > 0 {
			list += ","
		}
		list += string(kind)
	}
	return list
}
