package shop

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

// Events is the webhooks that the shop needs.
const Events = "order.paid,order.closed,order.reopened,order.reminder,order.timer,payment.flagged"

const (
	reviewTimer = "default-review"
	reviewAfter = "7s" // A real shop writes "7d".
)

// Call is a webhook that the shop accepted.
type Call struct {
	ID, Type, OrderID string
	// Released is true if this call put stock back on the shelf.
	Released bool
}

// ServeWebhook hears what happened to an order. Webhooks can repeat and come
// out of order, so each step here is safe to take twice.
func (s *Shop) ServeWebhook(w http.ResponseWriter, r *http.Request) {
	e, ok := s.accept(w, r)
	if !ok {
		return
	}
	call := Call{ID: e.ID, Type: e.Type, OrderID: e.Data.Order.ID}
	p, err := s.update(call.OrderID, func(p *Purchase) {
		call.Released = s.follow(p, e.Data.Order)
		switch {
		case e.Type == "order.reminder":
			p.Reminded = true
		case e.Type == "order.timer" && e.Data.Timer.Name == reviewTimer:
			p.Review = cmp.Or(p.Review, "default")
		}
	})
	if err != nil {
		// The order is the flash sale's, or one that the shop has forgotten.
		call.Released = s.returnToSale(e.Data.Order)
	} else if err := s.followUp(r.Context(), p, e); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable) // Lapse will send it again.
		return
	}
	s.heard(call)
}

// follow moves a purchase to the order's newest state. A version is acted on
// once and an older one never, which is what releases stock exactly once.
func (s *Shop) follow(p *Purchase, o order) (released bool) {
	if o.Version <= p.Version {
		return false
	}
	p.Reopened = p.Reopened || p.Status == "closed" && o.Status == "pending"
	p.Status, p.Version = o.Status, o.Version
	switch isClosed := o.Status == "closed"; {
	case isClosed && p.Reserved:
		s.stock, p.Reserved = s.stock+1, false
		return true
	case !isClosed && !p.Reserved && s.stock > 0: // Support reopened it, or accepted a late payment. Its tin may have been sold since.
		s.stock, p.Reserved = s.stock-1, true
	}
	return false
}

func (s *Shop) followUp(ctx context.Context, p Purchase, e event) (err error) {
	switch {
	case e.Type == "order.paid" && p.Review == "":
		_, err = s.lapse.call(ctx, http.MethodPut, "/v1/orders/"+p.ID+"/timers/"+reviewTimer, timer{After: reviewAfter, OnlyIf: "paid"})
	case e.Type == "order.reopened" && p.Status == "pending" && !p.Reserved:
		_, err = s.lapse.call(ctx, http.MethodPost, "/v1/orders/"+p.ID+"/cancel", cancellation{Note: "sold out"})
	case e.Type == "order.reopened" && p.Status == "pending": // Its old trade is closed.
		err = s.offerPayment(ctx, p.ID, e.Data.Order.Version)
	}
	return err
}

// accept reads a call if Lapse signed it and it is about one of this shop's
// orders. Refusing the rest keeps their webhooks undelivered.
func (s *Shop) accept(w http.ResponseWriter, r *http.Request) (e event, ok bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	switch {
	case err != nil || s.verifier.Verify(body, r.Header) != nil:
		http.Error(w, "the signature is wrong", http.StatusUnauthorized)
	case json.Unmarshal(body, &e) != nil:
		http.Error(w, "the body is not an event", http.StatusBadRequest)
	case e.Data.Order.CustomerID != Customer || !strings.HasPrefix(e.Data.Order.ID, IDPrefix):
		http.Error(w, "the demo shop answers only for its own orders; start Lapse without --demo", http.StatusUnprocessableEntity)
	default:
		return e, true
	}
	return e, false
}
