package web

import (
	"context"
	"net/http"
	"net/url"

	"lapse/internal/config/access"
	"lapse/internal/input"
	"lapse/internal/order"
)

func (a *api) createOrder(ctx context.Context, r request) error {
	trades := r.fields.Trades(a.Gateways.CheckTrade)
	command, err := input.Create(r.fields, r.actor)
	if err != nil {
		return err
	}
	command.Trades = trades
	if command.ID == "" {
		command.ID = order.NewID(r.gin.GetHeader("Idempotency-Key"))
	}
	command.TraceParent = a.Tracer.Remember(ctx, command.ID)
	decision, err := a.Orders.Do(ctx, command)
	if err != nil {
		return err
	}
	if decision.Created() {
		r.gin.Header("Location", "/v1/orders/"+url.PathEscape(command.ID))
	}
	return a.replyWithToken(r, createdIf(decision.Created()), &decision.Order)
}

// commandReader reads a command that is about the order with an id.
type commandReader[C order.Command] func(f *input.Fields, id string, actor order.Actor) (C, error)

// runOnOrder runs a command on the path's order.
func runOnOrder[C order.Command](ctx context.Context, a *api, r request, read commandReader[C]) (order.Decision, error) {
	id, err := r.orderID()
	if err != nil {
		return order.Decision{}, err
	}
	command, err := read(r.fields, id, r.actor)
	if err != nil {
		return order.Decision{}, err
	}
	return a.Orders.Do(ctx, command)
}

// changeOrder serves any command that is answered with its order.
func changeOrder[C order.Command](a *api, read commandReader[C]) handler {
	return func(ctx context.Context, r request) error {
		decision, err := runOnOrder(ctx, a, r, read)
		if err != nil {
			return err
		}
		return reply(r, http.StatusOK, &decision.Order)
	}
}

func (a *api) getOrder(ctx context.Context, r request) error {
	id, err := r.orderID()
	if err != nil {
		return err
	}
	if err := r.fields.Err(); err != nil {
		return err
	}
	found, err := a.Reader.Order(ctx, id)
	if err != nil {
		return err
	}
	return a.replyWithToken(r, http.StatusOK, &found)
}

func (a *api) listOrders(ctx context.Context, r request) error {
	query, err := input.OrderQuery(r.fields)
	if err != nil {
		return err
	}
	page, err := a.Reader.Orders(ctx, query)
	return replyPage(r, page, err)
}

// replyWithToken gives one only to who may sell, because a token can pay or cancel its order.
func (a *api) replyWithToken(r request, status int, o *order.Order) error {
	token := ""
	if r.role.May(access.Sell) {
		token = a.Checkout.Token(o)
	}
	return reply(r, status, struct {
		*order.Order
		Token string `json:"checkout_token,omitempty"`
		URL   string `json:"checkout_url,omitempty"`
	}{o, token, a.Checkout.PageURL(token)})
}

// orderPaging reads a request for a list that belongs to one order.
func (r request) orderPaging() (string, order.Paging, error) {
	id, err := r.orderID()
	if err != nil {
		return "", order.Paging{}, err
	}
	paging, err := input.Paging(r.fields)
	return id, paging, err
}
