package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lapse/internal/order"
	"lapse/internal/payment"
)

// lapse is all that is around the rules: a database in memory, the workers, and the cashier. The gateways are the real ones.
type lapse struct {
	stored   order.Snapshot
	stock    order.Stock
	settings order.Settings
	attempts int
}

// replyLimit keeps an answer within its lease.
const replyLimit = order.ProviderTimeout

func (w *world) startLapse() {
	w.stored = order.Snapshot{States: map[string]*order.State{}, TradeOwners: map[order.TradeKey]string{}}
	w.stock = order.Stock{ID: "1", SKU: "tea", Total: w.units}
	w.settings = order.Settings{Providers: map[order.Provider]order.ProviderRules{}}
}

func (w *world) state(id string) *order.State {
	if state := w.stored.States[id]; state != nil {
		return state
	}
	return &order.State{}
}

// commit is one step.
func (w *world) commit(command order.Command) order.Decision {
	id := order.IDOf(command)
	if w.steps++; w.steps > maxSteps {
		w.broken(holdsEnd, id, "the work never ends")
	}
	w.stored.Now, w.stored.Shelf = w.now, order.ShelfOf(w.stock)
	results, changes := order.DecideAll(w.stored, w.settings, []order.Command{command}, nil)
	d, before, after := results[0].Decision, changes.Transitions[0].Before, changes.Transitions[0].After
	w.stored.Charges = changes.Charges
	w.stock.Reserved += changes.Stock[w.stock.ID].Reserved
	w.stock.Sold += changes.Stock[w.stock.ID].Sold
	for _, event := range d.Events {
		w.count(string(event.Type))
	}
	if d.Refusal != nil {
		w.count(string(d.Refusal.Code))
	}
	if _, isLease := command.(order.BeginCall); id == w.subject && !isLease {
		w.log(id, "Lapse: %s", describe(command, &d))
	}
	if after.Exists() {
		w.stored.States[id] = after
		w.schedule(before, after)
		w.judgeStep(command, before, &d)
	}
	if d.Call != nil {
		w.within(200*time.Millisecond, func() { w.call(d.Call) })
	}
	return d
}

func describe(command order.Command, d *order.Decision) string {
	text := fmt.Sprintf("%T", command)[len("order."):]
	switch c := command.(type) {
	case order.ReportTrade:
		text += fmt.Sprintf(" %s %s %v", c.Trade.Reference, c.Report.State, c.Report.Charge.Returned)
	case order.TakeNotice:
		text += fmt.Sprintf(" %s %s %v %v", c.Trade.Reference, c.Report.State, c.Report.Charge.Returned, c.Report.Refunds)
	case order.ReportRefund:
		text += fmt.Sprintf(" %s %s", c.Call.Refund.Reference, c.Report.State)
	case order.Pay:
		text += fmt.Sprintf(" %s %d", c.PaymentID, *c.Amount)
	case order.CreateRefund:
		text += fmt.Sprintf(" %s %d", c.RefundID, c.Amount)
	case order.AddTrade:
		text += " " + c.Reference
	case order.Resolve:
		text += fmt.Sprintf(" %s %s", c.PaymentID, c.Resolution)
	}
	for _, event := range d.Events {
		text += " -> " + string(event.Type)
	}
	if d.Refusal != nil {
		text += " refused: " + string(d.Refusal.Code)
	}
	return text
}

// schedule is the queue. It knows only the due times that the rules have stored.
func (w *world) schedule(before, after *order.State) {
	id := after.Order.ID
	if due := after.Order.DueAt; due != 0 && due != before.Order.DueAt {
		w.at(due, func() {
			if w.state(id).Order.DueAt == due {
				w.commit(order.Expire{ID: id})
			}
		})
	}
	for i := range after.Trades {
		if t := &after.Trades[i]; t.DueAt != 0 && (i >= len(before.Trades) || t.DueAt != before.Trades[i].DueAt) {
			w.at(t.DueAt, func() { w.beginCall(id, i) })
		}
	}
}

func (w *world) beginCall(id string, index int) {
	for t := w.state(id).Trades[index]; t.DueAt != 0 && t.DueAt <= w.now && w.violation == nil; t = w.state(id).Trades[index] {
		w.commit(order.BeginCall{ID: id, Topic: t.Topic()})
	}
}

// call does what a lease was taken for. Its answer takes a while, and the instance may die before storing it.
func (w *world) call(call *order.Call) {
	answer := w.answerTo(call)
	if w.oneIn(25) {
		w.count("crash")
		w.log(call.Trade.OrderID, "the instance dies with its answer")
		return
	}
	w.within(pick(w, 100*time.Millisecond, 100*time.Millisecond, replyLimit), func() { w.commit(answer) })
}

func (w *world) answerTo(call *order.Call) order.Command {
	ctx, t := context.Background(), call.Trade
	p := w.provider(t.Provider)
	switch r := call.Refund; {
	case t.Status == order.TradeOpening:
		return order.FinishOpen{ID: t.OrderID, TradeID: t.ID, Report: p.openForLapse(t), Lease: t.LeaseUntil}
	case r != nil:
		refund := payment.Refund{ID: string(r.Reference), Reference: t.Reference, Amount: r.Amount, Tries: r.Tries}
		return order.ReportRefund{Call: call, Report: p.gateway.Refund(ctx, refund, r.Status != order.RefundPending)}
	}
	settle := p.gateway.Settle
	if call.Capture {
		settle = p.gateway.Capture
	}
	return order.ReportTrade{
		ID: t.OrderID, Trade: t.TradeKey, Report: settle(ctx, call), AskedAt: call.At, Lease: t.LeaseUntil, ForBuyerCancel: call.ForBuyerCancel, OfCapture: call.Capture,
	}
}

// do runs somebody's request. It first asks the providers, if the rules want that.
func (w *world) do(command order.Command) order.Decision {
	d := w.commit(command)
	for _, t := range d.AskFirst {
		if state := w.ask(t); state != order.StatePaid && state != order.StateClosed {
			return d
		}
	}
	if len(d.AskFirst) > 0 {
		return w.commit(order.AfterAsking(command))
	}
	return d
}

func (w *world) ask(t order.Trade) order.TradeState {
	report := w.provider(t.Provider).gateway.Query(context.Background(), t)
	w.commit(order.ReportTrade{ID: t.OrderID, Trade: t.TradeKey, Report: report, AskedAt: w.now})
	return report.State
}

// open is nil unless the buyer is handed a trade.
func (w *world) open(id string, p *provider) *trade {
	for range 3 {
		w.attempts++
		d := w.commit(order.BeginOpen{ID: id, Provider: p.name, TradeID: fmt.Sprint("trd_", w.attempts), Request: order.OpenRequest{Method: "page"}})
		for _, call := range d.Replaced {
			w.commit(w.answerTo(call))
		}
		if d.Trade != nil && d.Action.Type == "" {
			d = w.commit(order.FinishOpen{ID: id, TradeID: d.Trade.ID, Report: p.openForLapse(*d.Trade)})
		}
		if d.Action.Type != "" {
			return p.trades[d.Trade.Reference]
		}
	}
	return nil
}

func (w *world) cancelForBuyer(id string) {
	for _, t := range w.state(id).Trades {
		if t.MayBringMoney() {
			w.commit(order.BeginCall{ID: id, Trade: t.TradeKey})
		}
	}
	w.within(time.Second, func() { w.commit(order.BeginCheck{ID: id, Trigger: order.TriggerBuyerCancel}) })
}

func (w *world) takeNotice(t *trade, notice payment.Notice) {
	key := t.key()
	switch isRegistered := slices.ContainsFunc(w.state(t.sale.id).Trades, func(known order.Trade) bool { return known.TradeKey == key }); {
	case isRegistered:
		w.commit(order.TakeNotice{ID: t.sale.id, Trade: key, Report: notice.Report, AboutRefund: notice.AboutRefund, IsHint: notice.IsHint})
	case notice.Report.State == order.StatePaid:
		w.count("unmatched payment")
		notice.Report.Charge.Provider, notice.Report.Charge.OrderID = key.Provider, order.Text(t.sale.id)
		t.isKnown = t.isKnown || !notice.AboutRefund
		w.commit(order.KeepUnmatched{Report: notice.Report, AboutRefund: notice.AboutRefund})
	}
}
