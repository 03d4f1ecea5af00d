package order

import (
	"context"
	"slices"
)

// Erase scrubs what may be personal from an order: its customer, items,
// metadata, notes and payloads, in its history too. Ids, amounts and times stay,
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
	if o := &d.Order; o.CustomerID != "" || len(o.Items) > 0 || o.Metadata != "" {
		o.CustomerID, o.Content, o.Revision = "", Content{}, 0
		d.change(OrderUpdated, c.Actor, Detail{})
	}
	return nil
}

// Scrubbed is the detail as it is after an erasure.
func (d Detail) Scrubbed() Detail {
	d.Note = ""
	if d.Timer != nil {
		d.Timer = &FiredTimer{Name: d.Timer.Name}
	}
	return d
}

// EraseCustomer erases each of a customer's orders, and returns how many there
// were. After an error, calling it again finishes the job.
func (s *Service) EraseCustomer(ctx context.Context, customer CustomerID, actor Actor) (int64, error) {
	if customer == "" {
		return 0, Invalid("customer_id", "is required") // the query would match every order
	}
	return s.doForEach(ctx, func(paging Paging) (Page[Order], error) {
		return s.Store.Orders(ctx, OrderQuery{CustomerID: customer, Paging: paging})
	}, func(id string) Command { return Erase{ID: id, Actor: actor} })
}

// EraseOrder erases one order. It has a transaction to itself, as the scrub
// covers only what is already stored.
func (s *Service) EraseOrder(ctx context.Context, id string, actor Actor) error {
	result := s.DoAll(ctx, []Command{Erase{ID: id, Actor: actor}})[0]
	if result.Refusal != nil {
		return result.Refusal
	}
	return result.Err
}
