package console

import (
	"net/http"
	"strings"

	"lapse/internal/input"
	"lapse/internal/order"
)

// list is one page of rows under one filter.
type list[T any] struct {
	Rows   []T
	Filter string
	Pager  pager
}

func listOf[T any](v *visit, rows order.Page[T], filter string) list[T] {
	l := list[T]{Rows: rows.Data, Filter: filter, Pager: v.pager(rows.Next)}
	if len(l.Rows) == 0 {
		v.instead = l.Pager.First // An empty later page would say that the whole list is empty.
	}
	return l
}

// pager holds the links to a list's other pages, where there are any.
type pager struct{ First, Next string }

func (v *visit) pager(next order.Cursor) (p pager) {
	name, query := "./"+strings.TrimPrefix(v.request.URL.Path, directory)+"?", v.request.URL.Query()
	if query.Has("after") {
		query.Del("after")
		p.First = name + query.Encode()
	}
	if next != (order.Cursor{}) {
		query.Set("after", next.String())
		p.Next = name + query.Encode()
	}
	return p
}

type closures struct {
	list[order.Order]
	Counts *order.Counts // nil if unknown
}

// Most is how many orders one action can take.
func (closures) Most() int { return pageSize }

func closuresPage(v *visit) error {
	query, err := input.ClosureQuery(v.fields("state", "after"))
	if err != nil {
		return err
	}
	query.Limit = pageSize
	rows, err := v.Reader.Closures(v.ctx, query)
	if err != nil {
		return err
	}
	body := closures{list: listOf(v, rows, string(query.State))}
	if counts, err := v.Reader.Counts(v.ctx); err == nil {
		body.Counts = &counts
	}
	providers, err := v.providersHolding(rows.Data)
	if err != nil {
		return err
	}
	return v.render(page{template: "closures", Title: v.say("nav.closures"), Section: "closures", Live: true, Body: body, Providers: providers})
}

func (v *visit) providersHolding(orders []order.Order) (map[string][]order.Provider, error) {
	var held []string
	for _, o := range orders {
		if o.Held.Active() {
			held = append(held, o.ID)
		}
	}
	return v.Reader.ProvidersInPlay(v.ctx, held)
}

var errSelection = &failure{http.StatusUnprocessableEntity, "error.selection"}

// closureRows tells a live list what became of the rows that have left it. It leaves out orders that have been deleted.
func closureRows(v *visit) error {
	if len(v.values["id"]) > pageSize {
		return errSelection
	}
	var orders []order.Order
	for _, id := range v.values["id"] {
		if o, err := v.findOrder(id); err == nil {
			orders = append(orders, o)
		} else if !isNotFound(err) {
			return err
		}
	}
	providers, err := v.providersHolding(orders)
	if err != nil {
		return err
	}
	return v.write("closure-table", page{Body: orders, Providers: providers, Now: v.Reader.Now(), Holder: v.holder, rights: v.rights})
}

// selectedOrders reads the orders that the request names.
func (v *visit) selectedOrders() ([]order.Order, error) {
	ids := v.values["id"]
	if len(ids) == 0 || len(ids) > pageSize {
		return nil, errSelection
	}
	orders := make([]order.Order, len(ids))
	for i, id := range ids {
		var err error
		if orders[i], err = v.findOrder(id); err != nil {
			return nil, err
		}
	}
	return orders, nil
}

// paymentsPage has a tab for each kind of money that needs a person.
func paymentsPage(v *visit) error {
	paging, err := input.Paging(v.fields("after"))
	if err != nil {
		return err
	}
	paging.Limit = pageSize
	p := page{Title: v.say("nav.payments"), Section: "payments", Live: true}
	switch tab := v.values.Get("show"); tab {
	case "unmatched":
		rows, err := v.Reader.UnmatchedPayments(v.ctx, order.UnmatchedQuery{Paging: paging})
		if p.template, p.Body = "unmatched", listOf(v, rows, tab); err != nil {
			return err
		}
	case "unknown":
		rows, err := v.Reader.UnknownTrades(v.ctx, paging)
		if p.template, p.Body = "unknown-trades", listOf(v, rows, tab); err != nil {
			return err
		}
	default:
		return v.listPayments(p, order.PaymentQuery{Paging: paging})
	}
	return v.render(p)
}

func (v *visit) listPayments(p page, query order.PaymentQuery) error {
	filter := "all"
	if v.values.Get("show") != filter {
		filter, query.Flagged = "flagged", new(true)
	}
	rows, err := v.Reader.Payments(v.ctx, query)
	if err != nil {
		return err
	}
	if p.orders, err = v.ordersOf(rows.Data); err != nil {
		return err
	}
	p.template, p.Body = "payments", listOf(v, rows, filter)
	return v.render(p)
}

// ordersOf reads the orders of those payments that wait for a decision.
func (v *visit) ordersOf(payments []order.Payment) (orders map[string]order.Order, err error) {
	orders = map[string]order.Order{}
	for _, p := range payments {
		if _, known := orders[p.OrderID]; p.Flagged && !known && err == nil {
			orders[p.OrderID], err = v.findOrder(p.OrderID)
		}
	}
	return orders, err
}
