package faults

import (
	"net/http"
	"time"

	"lapse/e2e/faults/history"
	"lapse/e2e/harness"
)

const (
	// currency is one that every provider takes.
	currency     = "CNY"
	followUpName = "follow-up"
	outOfStock   = "out_of_stock"
)

func (r *rig) deadline(timeout time.Duration) time.Time {
	return r.now().Add(timeout).Truncate(time.Millisecond)
}

// call sends one request and records it.
func (r *rig) call(client *harness.Client, request history.Request) history.Call {
	call := history.Call{Request: request, Start: r.now()}
	reply := r.send(client, &call.Request)
	call.End, call.Status, call.Code, call.Order = r.now(), reply.Status, reply.Problem.Code, reply.Value
	if reply.Err != nil {
		call.Order = reply.Problem.Order
	}
	if client.Released && call.Status == http.StatusInternalServerError { // The migration has shut it out.
		call.Status = http.StatusServiceUnavailable
	}
	// The model knows of one order at a time, and so of no stock. If such a call did change something, the history cannot explain that.
	if call.Code != outOfStock {
		r.record(func(h *history.History) { h.Calls = append(h.Calls, call) })
	}
	return call
}

func (r *rig) send(client *harness.Client, request *history.Request) harness.Reply[harness.Order] {
	id := request.OrderID
	deadline := struct {
		ExpiresAt time.Time `json:"expires_at"`
		Policy    string    `json:"policy,omitempty"`
	}{request.ExpiresAt, request.Terms.Policy}
	switch request.Action {
	case history.Create:
		return client.Create(newOrder(*request))
	case history.Pay:
		return harness.Call[harness.Order](r.t.Context(), client, http.MethodPost, "/v1/orders/"+id+"/pay", struct {
			PaymentID string `json:"payment_id"`
			Amount    int64  `json:"amount,omitempty"`
		}{request.PaymentID, request.Amount})
	case history.Cancel:
		return client.Cancel(id)
	case history.Extend:
		return harness.Call[harness.Order](r.t.Context(), client, http.MethodPut, "/v1/orders/"+id+"/deadline", deadline)
	case history.Reopen:
		return harness.Call[harness.Order](r.t.Context(), client, http.MethodPost, "/v1/orders/"+id+"/reopen", deadline)
	case history.Confirm:
		return client.Confirm(id)
	case history.Resolve:
		return withoutValue(harness.Call[struct{}](r.t.Context(), client, http.MethodPost, "/v1/orders/"+id+"/payments/"+request.PaymentID+"/resolve", struct {
			Resolution string `json:"resolution"`
			Forgive    bool   `json:"forgive_balance,omitempty"`
		}{request.Resolution, request.Forgive}))
	case history.SetTimer:
		return withoutValue(client.SetTimer(id, followUpName, harness.NewTimer{At: request.FollowUp.At, OnlyIf: request.FollowUp.OnlyIf}))
	case history.DeleteTimer:
		return withoutValue(client.DeleteTimer(id, followUpName))
	case history.AddTrade:
		return withoutValue(client.AddTrade(id, request.Trade))
	case history.OpenTrade:
		reply := client.OpenTrade(id, harness.Opening{Provider: request.Trade.Provider})
		request.Trade.Reference = reply.Value.Reference
		return withoutValue(reply)
	case history.CreateRefund:
		return withoutValue(client.CreateRefund(id, harness.Refund{ID: request.RefundID, Amount: request.Amount}))
	case history.Sync:
		return client.Sync(id)
	case history.Refund:
		return withoutValue(client.Refund(id, request.PaymentID))
	case history.BuyerCancel:
		reply := withoutValue(client.BuyerCancel(request.Token))
		reply.Problem.Order = harness.Order{} // A buyer is shown only a part of it.
		return reply
	}
	return client.Get(id)
}

// withoutValue is for a call whose 2xx is not an order.
func withoutValue[T any](reply harness.Reply[T]) harness.Reply[harness.Order] {
	return harness.Reply[harness.Order]{Status: reply.Status, Problem: reply.Problem, Err: reply.Err}
}

func newOrder(request history.Request) harness.NewOrder {
	terms := request.Terms
	order := harness.NewOrder{ID: request.OrderID, Amount: history.Price, Currency: currency, Policy: terms.Policy}
	if terms.Policy == "" {
		order.Grace, order.RemindBefore, order.PaymentCheck, order.PartPayments = terms.Grace.String(), remindersOf(terms), &terms.Checked, terms.InParts
	}
	if !request.ExpiresAt.IsZero() {
		order.ExpiresAt = request.ExpiresAt.Format(time.RFC3339Nano)
	}
	if request.SKU != "" {
		order.Items = []harness.Item{{SKU: request.SKU, Quantity: 1}, {SKU: plenty, Quantity: 2}}
	}
	if request.Trade.Reference != "" {
		order.Trades = []harness.Trade{request.Trade}
	}
	return order
}

func remindersOf(terms history.Terms) []string {
	if terms.RemindBefore == 0 {
		return nil
	}
	return []string{terms.RemindBefore.String()}
}
