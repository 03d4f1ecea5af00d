package input

import (
	"slices"
	"strconv"

	"lapse/internal/order"
)

// TradeCheck says which field of a trade its provider would not take, and why. The field is empty if all is well.
type TradeCheck func(order.NewTrade) (field, fault string)

// AddTrade reads a trade that the shop has opened.
func AddTrade(f *Fields, id string, check TradeCheck) (order.AddTrade, error) {
	command := order.AddTrade{ID: id, NewTrade: f.trade("", check)}
	return command, f.Err()
}

// Trades reads those that come with a create. One that is listed twice counts once.
func (f *Fields) Trades(check TradeCheck) (trades []order.NewTrade) {
	entries, _ := f.array("trades", `[{"provider": "stripe", "reference": "pi_1"}]`, order.MaxTrades, "entries")
	for i, entry := range entries {
		name := "trades[" + strconv.Itoa(i) + "]"
		members, err := split(entry.json)
		if err != nil || entry.json.Kind() != '{' {
			f.Fail(name, "must be an object with a provider and a reference")
			continue
		}
		inner := f.nested(name, members)
		trade := inner.trade("", check)
		inner.failUnknown()
		if !slices.ContainsFunc(trades, func(t order.NewTrade) bool { return t.TradeKey == trade.TradeKey }) {
			trades = append(trades, trade)
		}
	}
	return trades
}

// trade reads the fields whose names start with prefix.
func (f *Fields) trade(prefix string, check TradeCheck) order.NewTrade {
	faults := len(*f.faults)
	f.Require(prefix+"provider", prefix+"reference")
	trade := order.NewTrade{
		TradeKey: order.TradeKey{Provider: order.Provider(f.ID(prefix + "provider")), Reference: f.ID(prefix + "reference")}, ExpiresAt: f.Deadline(prefix + "expires_at"),
	}
	if field, fault := check(trade); field != "" && len(*f.faults) == faults {
		f.Fail(prefix+field, fault)
	}
	return trade
}

// RequestRefund reads a request to return a flagged payment.
func RequestRefund(f *Fields, id, paymentID string, actor order.Actor) (order.RequestRefund, error) {
	command := order.RequestRefund{ID: id, PaymentID: paymentID, IfVersion: f.ifVersion(), Note: f.Text("note"), Actor: actor}
	return command, f.Err()
}

// CreateRefund reads a request to return all or part of a payment.
func CreateRefund(f *Fields, id string, actor order.Actor) (order.CreateRefund, error) {
	f.Require("id")
	command := order.CreateRefund{
		ID: id, RefundID: f.ID("id"), PaymentID: f.ID("payment_id"), Amount: Get(f, "amount", Between(1, MaxAmount)),
		IfVersion: f.ifVersion(), Reason: f.Text("reason"), Actor: actor,
	}
	return command, f.Err()
}

// CloseTrade reads a request to close one trade.
func CloseTrade(f *Fields, id, tradeID string, actor order.Actor) (order.CloseTrade, error) {
	command := order.CloseTrade{ID: id, TradeID: tradeID, Force: Get(f, "force", ParseBool), Note: f.Text("note"), Actor: actor}
	return command, f.Err()
}

// UnmatchedQuery reads a request for unmatched payments.
func UnmatchedQuery(f *Fields) (query order.UnmatchedQuery, err error) {
	query.OrderID, query.NamesOrder = f.ID("order_id"), Get(f, "names_order", ParseBool)
	query.Paging, err = Paging(f)
	return query, err
}
