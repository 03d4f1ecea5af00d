package web

import (
	"cmp"
	"context"
	"net/http"

	"lapse/internal/config/access"
	"lapse/internal/input"
	"lapse/internal/order"
	"lapse/internal/payment"
	"lapse/internal/web/checkout"
)

// Trades is the work on trades that involves their providers.
type Trades interface {
	Sync(ctx context.Context, orderID string) (order.Order, error)
	ApplyNotice(ctx context.Context, gateway *payment.Gateway, notice payment.Notice) error
}

// addTrade registers a trade that has a reference, and opens one otherwise.
func (a *api) addTrade(ctx context.Context, r request) error {
	if !r.fields.Has("reference") {
		return a.openTrade(ctx, r)
	}
	decision, err := runOnOrder(ctx, a, r, func(f *input.Fields, id string, _ order.Actor) (order.AddTrade, error) {
		return input.AddTrade(f, id, a.Gateways.CheckTrade)
	})
	if err != nil {
		return err
	}
	return reply(r, createdIf(decision.NewTrade), decision.Trade)
}

func (a *api) openTrade(ctx context.Context, r request) error {
	id, err := r.orderID()
	if err != nil {
		return err
	}
	opening, err := input.OpenTrade(r.fields, false)
	if err != nil {
		return err
	}
	opened, err := a.Checkout.OpenForShop(ctx, id, opening)
	if err != nil {
		return err
	}
	return reply(r, createdIf(opened.IsNew), struct {
		order.Trade
		Action checkout.Action `json:"action"`
	}{opened.Trade, opened.Action})
}

// listTrades has just one page, as an order has few.
func (a *api) listTrades(ctx context.Context, r request) error {
	id, err := r.orderID()
	if err = cmp.Or(err, r.fields.Err()); err != nil {
		return err
	}
	trades, err := a.Reader.Trades(ctx, id)
	return replyPage(r, order.Page[order.Trade]{Data: trades}, err)
}

func (a *api) closeTrade(ctx context.Context, r request) error {
	decision, err := runOnOrder(ctx, a, r, func(f *input.Fields, id string, actor order.Actor) (order.CloseTrade, error) {
		command, err := input.CloseTrade(f, id, r.pathSegment("trade_id"), actor)
		if command.Force && !r.role.May(access.Overrule) {
			err = errForceNeedsAdmin
		}
		return command, err
	})
	if err != nil {
		return err
	}
	return reply(r, http.StatusAccepted, decision.Trade)
}

func (a *api) listUnknownTrades(ctx context.Context, r request) error {
	paging, err := input.Paging(r.fields)
	if err != nil {
		return err
	}
	page, err := a.Reader.UnknownTrades(ctx, paging)
	return replyPage(r, page, err)
}

func (a *api) syncOrder(ctx context.Context, r request) error {
	id, err := r.orderID()
	if err = cmp.Or(err, r.fields.Err()); err != nil {
		return err
	}
	synced, err := a.Trades.Sync(ctx, id)
	if err != nil {
		return err
	}
	return reply(r, http.StatusOK, &synced)
}

// takeNotice needs no key. It answers in the provider's own form, and says yes only after the commit.
func (a *api) takeNotice(ctx context.Context, r request) error {
	gateway := a.Gateways[order.Provider(r.pathSegment("name"))]
	if gateway == nil {
		return errNoProvider
	}
	err := a.applyNotice(ctx, gateway, r.gin.Request)
	status, cause := http.StatusOK, ""
	if err != nil {
		p := a.prepareProblem(r.gin, err)
		status, cause = p.Status, p.Detail
	}
	answer := gateway.Provider().Answer(err == nil, cause)
	r.gin.Data(status, answer.ContentType, []byte(answer.Body))
	return nil
}

func (a *api) applyNotice(ctx context.Context, gateway *payment.Gateway, r *http.Request) error {
	body, err := readBody(r, a.largeNotices)
	if err != nil {
		return err
	}
	notice, err := gateway.ReadNotice(r.Header, body)
	if err != nil {
		return newProblem(http.StatusBadRequest, "", "The notice is refused: "+err.Error())
	}
	return a.Trades.ApplyNotice(ctx, gateway, notice)
}
