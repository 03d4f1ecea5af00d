package console

import (
	"html/template"
	"slices"

	"lapse/internal/input"
	"lapse/internal/notify"
	"lapse/internal/order"
)

// historySize bounds each list on an order's page.
const historySize = 100

type orderDetail struct {
	Order    order.Order
	Metadata string
	Story    []template.HTML
	// Ending is the event that paid or closed the order, which may be on any page of Timeline.
	Ending     order.Event
	Timeline   list[order.Event]
	Payments   order.Page[order.Payment]
	Refunds    order.Refunds
	Timers     []order.Timer
	Trades     []order.Trade
	Unmatched  []order.Charge
	Deliveries order.Page[notify.Delivery]
}

var endings = map[order.Status]order.EventType{order.Paid: order.OrderPaid, order.Closed: order.OrderClosed}

func orderPage(v *visit) error {
	paging, err := input.Paging(v.fields("after"))
	if err != nil {
		return err
	}
	paging.Limit = historySize
	var d orderDetail
	if d.Order, err = v.findOrder(v.values.Get("id")); err != nil {
		return err
	}
	id, first := d.Order.ID, order.Paging{Limit: historySize}
	events, err := v.Reader.Timeline(v.ctx, id, paging)
	if err != nil {
		return err
	}
	if d.Payments, err = v.Reader.Payments(v.ctx, order.PaymentQuery{OrderID: id, Paging: first}); err != nil {
		return err
	}
	if ending := endings[d.Order.Status]; ending != "" {
		if d.Ending, err = v.Reader.LatestEvent(v.ctx, id, ending); err != nil {
			return err
		}
	}
	if d.Refunds, err = v.refundsOf(id); err != nil {
		return err
	}
	if d.Timers, err = v.Reader.Timers(v.ctx, id); err != nil {
		return err
	}
	if d.Trades, err = v.Reader.Trades(v.ctx, id); err != nil {
		return err
	}
	unmatched, err := v.Reader.UnmatchedPayments(v.ctx, order.UnmatchedQuery{OrderID: id, Paging: first})
	if d.Unmatched = unmatched.Data; err != nil {
		return err
	}
	if d.Deliveries, err = v.Operations.Deliveries(v.ctx, notify.DeliveryQuery{OrderID: id, Paging: first}); err != nil {
		return err
	}
	totals, err := v.Reader.Totals(v.ctx)
	if err != nil {
		return err
	}
	d.Timeline, d.Metadata = listOf(v, events, ""), string(d.Order.Metadata)
	d.Story = slices.Concat(v.tellOutcome(d, v.Reader.Now(), totals), v.tellRefunds(d), v.tellPayments(d))
	return v.render(page{
		template: "order", Title: v.say("order.title", id), Section: "search", Live: true, Body: &d, Totals: &totals,
		orders: map[string]order.Order{id: d.Order}, refunds: d.Refunds,
	})
}

func (v *visit) findOrder(id string) (order.Order, error) {
	if _, err := input.ParseID(id); err != nil {
		return order.Order{}, order.NotFound()
	}
	return v.Reader.Order(v.ctx, id)
}
