package store

import (
	"encoding/json"
	"fmt"

	"lapse/internal/order"
)

type deploymentRow struct {
	ID     int `gorm:"autoIncrement:false"`
	Name   string
	Secret string
}

func (deploymentRow) TableName() string { return "deployment" }

// standing is the columns that orders and events share: all that callers can
// see change in an order.
type standing struct {
	Status      string
	Amount      int64
	ExpiresAt   int64
	ClosesAt    int64
	PaidAt      nullInt
	ClosedAt    nullInt
	CloseReason nullText
	HeldSince   nullInt
	HeldReason  nullText
	NextCheckAt nullInt
	Version     int64
	Revision    int64
}

const standingColumns = "status, amount, expires_at, closes_at, paid_at, closed_at, close_reason, " +
	"held_since, held_reason, next_check_at, version, revision"

func standingOf(o *order.Order) standing {
	return standing{
		Status: string(o.Status), Amount: o.Amount, ExpiresAt: int64(o.ExpiresAt), ClosesAt: int64(o.ClosesAt),
		PaidAt: nullInt(o.PaidAt), ClosedAt: nullInt(o.ClosedAt), CloseReason: nullText(o.CloseReason),
		HeldSince: nullInt(o.Held.Since), HeldReason: nullText(o.Held.Reason), NextCheckAt: nullInt(o.Held.NextCheckAt),
		Version: o.Version, Revision: o.Revision,
	}
}

type orderRow struct {
	ID            string
	Currency      string
	CustomerID    nullText
	CreatedAt     int64    `gorm:"autoCreateTime:false"`
	Standing      standing `gorm:"embedded"`
	DueAt         nullInt
	UpdatedAt     int64 `gorm:"autoUpdateTime:false"`
	Fingerprint   int64
	PaymentCheck  bool
	AskingUntil   nullInt
	CheckFailures int64
}

func (orderRow) TableName() string { return "orders" }

// orderColumns is in the order of [orderRow.targets].
const orderColumns = "id, currency, customer_id, created_at, " + standingColumns +
	", due_at, updated_at, fingerprint, payment_check, asking_until, check_failures"

func (r *orderRow) targets() []any {
	s := &r.Standing
	return []any{
		&r.ID, &r.Currency, &r.CustomerID, intTarget(&r.CreatedAt),
		&s.Status, intTarget(&s.Amount), intTarget(&s.ExpiresAt), intTarget(&s.ClosesAt), &s.PaidAt, &s.ClosedAt, &s.CloseReason,
		&s.HeldSince, &s.HeldReason, &s.NextCheckAt, intTarget(&s.Version), intTarget(&s.Revision),
		&r.DueAt, intTarget(&r.UpdatedAt), intTarget(&r.Fingerprint), &r.PaymentCheck, &r.AskingUntil, intTarget(&r.CheckFailures),
	}
}

func orderRowOf(o *order.Order) orderRow {
	return orderRow{
		ID: o.ID, Currency: o.Currency, CustomerID: nullText(o.CustomerID), CreatedAt: int64(o.CreatedAt),
		Standing: standingOf(o), DueAt: nullInt(o.DueAt), UpdatedAt: int64(o.UpdatedAt),
		Fingerprint: o.Fingerprint, PaymentCheck: o.PaymentCheck,
		AskingUntil: nullInt(o.AskingUntil), CheckFailures: int64(o.CheckFailures),
	}
}

func (r *orderRow) order() order.Order {
	s := &r.Standing
	return order.Order{
		ID: r.ID, Status: order.Status(s.Status), Amount: s.Amount, Currency: r.Currency,
		CustomerID: order.CustomerID(r.CustomerID), CreatedAt: order.Time(r.CreatedAt),
		ExpiresAt: order.Time(s.ExpiresAt), ClosesAt: order.Time(s.ClosesAt),
		PaidAt: order.Time(s.PaidAt), ClosedAt: order.Time(s.ClosedAt), CloseReason: order.CloseReason(s.CloseReason),
		Held: order.Hold{
			Since: order.Time(s.HeldSince), Reason: order.HoldReason(s.HeldReason), NextCheckAt: order.Time(s.NextCheckAt),
		},
		Version: s.Version, Revision: s.Revision, DueAt: order.Time(r.DueAt), UpdatedAt: order.Time(r.UpdatedAt),
		Fingerprint: r.Fingerprint, PaymentCheck: r.PaymentCheck,
		AskingUntil: order.Time(r.AskingUntil), CheckFailures: int(r.CheckFailures),
	}
}

type contentRow struct {
	OrderID  string
	Revision int64
	Text     contentText `gorm:"embedded"`
}

func (contentRow) TableName() string { return "contents" }

const contentColumns = "order_id, revision, items, metadata"

func (r *contentRow) appendValues(values []any) []any {
	return append(values, r.OrderID, r.Revision, r.Text.Items.value(), r.Text.Metadata.value())
}

type contentText struct {
	Items    nullText
	Metadata nullText
}

func contentRowOf(o *order.Order) contentRow {
	row := contentRow{OrderID: o.ID, Revision: o.Revision, Text: contentText{Metadata: nullText(o.Metadata)}}
	if len(o.Items) > 0 {
		row.Text.Items = nullText(o.Items.AppendJSON(make([]byte, 0, 512)))
	}
	return row
}

func (t contentText) fill(o *order.Order) error {
	o.Metadata = order.Object(t.Metadata)
	if t.Items == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(t.Items), &o.Items); err != nil {
		return fmt.Errorf("items of order %q: %w", o.ID, err)
	}
	return nil
}

type paymentRow struct {
	OrderID    string `gorm:"primaryKey"`
	PaymentID  string `gorm:"primaryKey"`
	Number     int64
	Amount     int64
	Currency   string
	PaidAt     int64
	ReceivedAt int64
	Outcome    string
	Resolution nullText
	Flagged    bool
}

func (paymentRow) TableName() string { return "payments" }

func paymentRowOf(p order.Payment) paymentRow {
	return paymentRow{
		OrderID: p.OrderID, PaymentID: p.PaymentID, Number: p.Number, Amount: p.Amount, Currency: p.Currency,
		PaidAt: int64(p.PaidAt), ReceivedAt: int64(p.ReceivedAt),
		Outcome: string(p.Outcome), Resolution: nullText(p.Resolution), Flagged: p.Flagged(),
	}
}

func (r *paymentRow) payment() order.Payment {
	return order.Payment{
		OrderID: r.OrderID, PaymentID: r.PaymentID, Number: r.Number, Amount: r.Amount, Currency: r.Currency,
		PaidAt: order.Time(r.PaidAt), ReceivedAt: order.Time(r.ReceivedAt),
		Outcome: order.Outcome(r.Outcome), Resolution: order.Resolution(r.Resolution),
	}
}

type eventRow struct {
	Position   int64
	OrderID    string
	Type       string
	Actor      string
	OccurredAt int64
	Notify     bool
	Detail     nullText
	Standing   standing `gorm:"embedded"`
}

func (eventRow) TableName() string { return "events" }

func eventRowOf(e *order.Event) (row eventRow, err error) {
	row = eventRow{
		Position: e.Position, OrderID: e.Order.ID, Type: string(e.Type), Actor: string(e.Actor),
		OccurredAt: int64(e.At), Notify: e.Notify, Standing: standingOf(&e.Order),
	}
	if e.Detail != (order.Detail{}) {
		var detail []byte
		detail, err = json.Marshal(e.Detail)
		row.Detail = nullText(detail)
	}
	return row, err
}
