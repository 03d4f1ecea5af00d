package console

import (
	"errors"
	"strings"

	"lapse/internal/input"
	"lapse/internal/order"
)

type search struct {
	Text      string
	Exact     []order.Order // the order with this id, if there is one
	Orders    list[order.Order]
	Payments  order.Page[order.Payment]
	Trades    []order.Trade
	Unmatched []order.Charge
}

// Found counts the results of all kinds.
func (s search) Found() int {
	return len(s.Exact) + len(s.Orders.Rows) + len(s.Payments.Data) + len(s.Trades) + len(s.Unmatched)
}

// searchPage lists the newest orders until there is something to look for.
func searchPage(v *visit) error {
	query, err := input.OrderQuery(v.fields("status", "confirmed", "after"))
	if err != nil {
		return err
	}
	s := search{Text: strings.TrimSpace(v.values.Get("q"))}
	query.Limit, query.CustomerID = pageSize, order.CustomerID(s.Text)
	if _, notAnID := input.ParseID(s.Text); notAnID == nil || s.Text == "" {
		if err := v.search(&s, query); err != nil {
			return err
		}
	}
	if len(s.Exact) == 1 && s.Found() == 1 {
		return v.redirect(orderLink(s.Text))
	}
	orders, err := v.ordersOf(s.Payments.Data)
	if err != nil {
		return err
	}
	return v.render(page{orders: orders, template: "search", Title: v.say("nav.orders"), Section: "search", Query: s.Text, Body: s})
}

func (v *visit) search(s *search, query order.OrderQuery) error {
	orders, err := v.Reader.Orders(v.ctx, query)
	s.Orders = listOf(v, orders, string(query.Status))
	if query.Confirmed != nil && *query.Confirmed {
		s.Orders.Filter = "confirmed"
	}
	if err != nil || s.Text == "" {
		return err
	}
	if exact, err := v.findOrder(s.Text); err == nil {
		s.Exact = []order.Order{exact}
	} else if !isNotFound(err) {
		return err
	}
	if s.Trades, err = v.Reader.TradesByReference(v.ctx, s.Text); err != nil {
		return err
	}
	if s.Unmatched, err = v.Reader.UnmatchedByReference(v.ctx, s.Text, pageSize); err != nil {
		return err
	}
	s.Payments, err = v.Reader.Payments(v.ctx, order.PaymentQuery{PaymentID: s.Text, Paging: order.Paging{Limit: pageSize}})
	return err
}

func isNotFound(err error) bool {
	refusal, ok := errors.AsType[*order.Refusal](err)
	return ok && refusal.Code == order.CodeOrderNotFound
}
