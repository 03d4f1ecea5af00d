package order

import (
	"slices"
)

// Erase scrubs what may be personal from an order: its customer, content,
// requests to providers, notes, reasons and payloads, in its history too. Ids, amounts and times stay,
// and so does the order's course: a pending one still closes.
type Erase struct {
	ID    string
	Actor Actor
}

func (c Erase) orderID() string { return c.ID }

func (c Erase) apply(d *Decision) *Refusal {
	d.Erased = true
	d.Timers = slices.Clone(d.Timers)
	for i := range d.Timers {
		d.Timers[i].Payload = ""
	}
	for i := range d.Trades {
		d.Trades[i].Opening = Opening{}
	}
	for i := range d.Refunds {
		d.Refunds[i].Reason = ""
	}
	if o := &d.Order; o.CustomerID != "" || !o.Equal(Content{}) {
		o.CustomerID, o.Content, o.Revision = "", Content{}, 0
		d.change(OrderUpdated, c.Actor, Detail{})
	}
	return nil
}

// Scrubbed is the detail as it is after an erasure.
func (d Detail) Scrubbed() Detail {
	d.Note = ""
	if d.Refund != nil {
		d.Refund = new(*d.Refund)
		d.Refund.Reason = ""
	}
	if d.Timer != nil {
		d.Timer = &FiredTimer{Name: d.Timer.Name}
	}
	return d
}
