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
	command := order.AddTrade{ID: id, NewTrade: f.trade(check)}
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
		trade := inner.trade(check)
		inner.failUnknown()
		if !slices.ContainsFunc(trades, func(t order.NewTrade) bool { return t.TradeKey == trade.TradeKey }) {
			trades = append(trades, trade)
		}
	}
	return trades
}

func (f *Fields) trade(check TradeCheck) order.NewTrade {
	faults := len(*f.faults)
	f.Require("provider", "reference")
	trade := order.NewTrade{
		TradeKey: order.TradeKey{Provider: order.Provider(f.ID("provider")), Reference: f.ID("reference")}, ExpiresAt: f.Deadline("expires_at"),
	}
	if field, fault := check(trade); field != "" && len(*f.faults) == faults {
		f.Fail(field, fault)
	}
	return trade
}

// RequestRefund reads a request to return a flagged payment.
func RequestRefund(f *Fields, id, paymentID string, actor order.Actor) (order.RequestRefund, error) {
	command := order.RequestRefund{ID: id, PaymentID: paymentID, Note: f.Text("note"), Actor: actor}
	return command, f.Err()
}
