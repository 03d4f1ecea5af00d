package history

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"lapse/e2e/harness"
)

const lateLimit = 5 * time.Second

func second(n int) time.Time { return time.Unix(1_800_000_000+int64(n), 0) }

// draft writes the history of the order A, which is created at second 0 and due at second 10.
type draft struct {
	History
	order harness.Order
}

func created() *draft {
	d := &draft{order: harness.Order{ID: "A", ClosesAt: second(10)}}
	d.change(0, "order.created", "api", "pending")
	d.call(0, Request{Action: Create, ExpiresAt: second(10)}, 201, "")
	return d
}

func (d *draft) change(at int, eventType, actor, status string) {
	d.order.Status = status
	d.order.Version++
	d.emit(at, eventType, actor)
}

func (d *draft) emit(at int, eventType, actor string) {
	event := harness.Event{ID: fmt.Sprint("evt_", len(d.Events)), Type: eventType, Actor: actor, Timestamp: second(at)}
	event.Data.Order = d.order
	d.Events, d.Webhooks, d.Followed = append(d.Events, event), append(d.Webhooks, event), append(d.Followed, event.ID)
	d.Orders = []harness.Order{d.order}
}

func (d *draft) call(at int, request Request, status int, code string) {
	request.OrderID = "A"
	call := Call{Request: request, Start: second(at), End: second(at).Add(time.Millisecond), Status: status, Code: code}
	if !call.Unknown() {
		call.Order = d.order
	}
	d.Calls = append(d.Calls, call)
}

func (d *draft) timeOut(at int) {
	d.order.CloseReason, d.order.ClosedAt = "timeout", second(at)
	d.change(at, "order.closed", "checker", "closed")
}

// store attaches a payment to the latest event.
func (d *draft) store(outcome string) {
	d.Payments = append(d.Payments, harness.Payment{OrderID: "A", PaymentID: "p", Outcome: outcome})
	d.Events[len(d.Events)-1].Data.Payment = d.Payments[len(d.Payments)-1]
}

func (d *draft) becomePaid(at int) {
	d.change(at, "order.paid", "api", "paid")
	d.store("accepted")
}

var payment = Request{Action: Pay, PaymentID: "p"}

func TestCheck(t *testing.T) {
	outage := Disturbance{Harm: Blocks, Began: second(9), Repaired: second(30), Recovered: second(32)}
	for name, test := range map[string]struct {
		write func(d *draft)
		want  []Promise
	}{
		"an outage in which no call took effect": {write: func(d *draft) {
			for i := range 20 {
				d.call(5, payment, 503, "unavailable")
				d.call(6, Request{Action: Extend, ExpiresAt: second(11 + i)}, 503, "unavailable")
			}
			d.timeOut(10)
		}},
		"a timeout":                         {write: func(d *draft) { d.timeOut(10) }},
		"a payment":                         {write: func(d *draft) { d.becomePaid(5); d.call(5, payment, 200, "") }},
		"an unanswered payment that failed": {write: func(d *draft) { d.call(5, payment, 0, ""); d.timeOut(10) }},
		"an unanswered payment that lands after a later read": {write: func(d *draft) {
			d.call(5, payment, 503, "unavailable")
			d.call(6, Request{Action: Read}, 200, "")
			d.becomePaid(7)
		}},
		"a close delayed by an outage that status shows": {write: func(d *draft) {
			d.Disturbances, d.Samples = []Disturbance{outage}, []Sample{{second(20), second(21), 10 * time.Second}}
			d.timeOut(31)
		}},

		"a paid order closed": {func(d *draft) {
			d.becomePaid(5)
			d.call(5, payment, 200, "")
			d.timeOut(10)
		}, []Promise{OneWinner, Linearizable}},
		"a close on a guess": {func(d *draft) { d.Calls[0].Checked = true; d.timeOut(10) }, []Promise{OneWinner}},
		"an early close":     {func(d *draft) { d.timeOut(9) }, []Promise{NeverEarly}},
		"an early close, stamped by a wrong clock": {func(d *draft) {
			d.timeOut(10)
			d.call(5, Request{Action: Read}, 200, "")
		}, []Promise{NeverEarly, Linearizable}},
		"a lost order":        {func(d *draft) { d.History = History{Calls: d.Calls} }, []Promise{NeverForgotten, ToldOnce, Linearizable}},
		"an order left open":  {func(*draft) {}, []Promise{NeverForgotten}},
		"a late close":        {func(d *draft) { d.timeOut(16) }, []Promise{OnTime}},
		"a slow recovery":     {func(d *draft) { d.Disturbances = []Disturbance{outage}; d.timeOut(36) }, []Promise{OnTime}},
		"a doubled event":     {func(d *draft) { d.timeOut(10); d.emit(10, "order.closed", "checker") }, []Promise{OneWinner, ToldOnce, Linearizable}},
		"a lost webhook":      {func(d *draft) { d.timeOut(10); d.Webhooks = d.Webhooks[:1] }, []Promise{ToldOnce}},
		"a feed that skipped": {func(d *draft) { d.timeOut(10); d.Followed = d.Followed[1:] }, []Promise{ToldOnce}},
		"a webhook repeated under another id": {func(d *draft) {
			d.timeOut(10)
			d.Webhooks = append(d.Webhooks, d.Webhooks[1])
			d.Webhooks[2].ID = "evt_other"
		}, []Promise{ToldOnce}},
		"a dropped late payment": {func(d *draft) {
			d.timeOut(10)
			d.call(11, payment, 409, "order_closed")
		}, []Promise{NoMoneyDropped, Linearizable}},
		"a dropped verdict": {func(d *draft) {
			d.Verdicts = []Verdict{{second(10), d.order, "p"}}
			d.timeOut(10)
		}, []Promise{NoMoneyDropped}},
		"a status that hides an overdue order": {func(d *draft) {
			d.Samples = []Sample{{second(12), second(13), 0}}
			d.timeOut(14)
		}, []Promise{NeverSilent}},
		"a stale read": {func(d *draft) {
			d.call(6, Request{Action: Read}, 200, "")
			d.becomePaid(5)
			d.call(5, payment, 200, "")
		}, []Promise{Linearizable}},
		"a payment that nobody made": {func(d *draft) { d.becomePaid(5) }, []Promise{Linearizable}},
	} {
		t.Run(name, func(t *testing.T) {
			d := created()
			test.write(d)
			violations := Check(d.History, lateLimit).Violations
			var got []Promise
			for _, violation := range violations {
				got = append(got, violation.Promise)
			}
			if !slices.Equal(slices.Compact(got), test.want) {
				t.Errorf("want %q broken, got %v", test.want, violations)
			}
		})
	}
}
