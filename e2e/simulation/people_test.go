package simulation

import (
	"fmt"
	"slices"
	"time"

	"lapse/internal/order"
)

const (
	price    = 1000
	currency = "EUR"
	timeout  = 30 * time.Minute
)

// sale is one buyer's purchase, as the buyer and the shop know it.
type sale struct {
	id              string
	quantity, price int64
	inParts         bool
	trades          []*trade
	// cash is what was paid to the shop itself, and reported.
	cash int64
	// repricedAt and endedAt are when its trades last lost their use.
	repricedAt, endedAt order.Time

	// bought is the trade that took the whole price while the order was open. That is all the buyer
	// needs, unless the sale isDisturbed: by other money, by its money going back, or by a change at the shop.
	bought      *trade
	isDisturbed bool
	isAttended  bool
}

func (w *world) sale(id string) *sale {
	return w.sales[slices.IndexFunc(w.sales, func(s *sale) bool { return s.id == id })]
}

func (w *world) buy(s *sale) {
	create := order.Create{
		ID: s.id, Amount: s.price, Currency: currency, Content: order.Content{Items: order.Items{{SKU: "tea", Quantity: s.quantity}}}, Actor: order.ByAPI,
		Terms: order.Terms{Expires: order.When{After: timeout}, Grace: new(pick(w, 0, 0, time.Minute)), PartPayments: &s.inParts},
	}
	if w.commit(create).Refusal != nil {
		w.within(2*time.Hour, func() { w.commit(create); w.goOn(s) })
		return
	}
	w.goOn(s)
}

// goOn plans what the buyer and the shop do while an order is open.
func (w *world) goOn(s *sale) {
	if w.state(s.id).Order.Status != order.Pending {
		return
	}
	for range pick(w, 0, 1, 1, 1, 1, 2, 3) {
		w.within(timeout, func() { w.checkOut(s) })
	}
	if w.oneIn(8) {
		w.at(w.moment(s), func() { w.cancelForBuyer(s.id) })
	}
	if w.oneIn(3) {
		w.at(w.moment(s), func() { w.interfere(s) })
	}
}

// moment is often at the deadline, to race it.
func (w *world) moment(s *sale) order.Time {
	deadline := w.state(s.id).Order.ClosesAt
	return pick(w, w.now.Add(w.upTo(time.Minute)), w.now.Add(w.upTo(timeout)), deadline.Add(w.upTo(time.Second)-700*time.Millisecond), deadline.Add(w.upTo(2*time.Hour)))
}

// checkOut takes one of the ways to pay.
func (w *world) checkOut(s *sale) {
	o, p := w.state(s.id).Order, pick(w, w.providers...)
	if o.Status != order.Pending {
		return
	}
	asked := o.Balance()
	if s.inParts && w.oneIn(2) {
		asked = (asked + 1) / 2
	} else if w.oneIn(15) {
		asked += 200 // The shop's mistake.
	}
	openByShop := func() *trade {
		t := p.openTrade(s, fmt.Sprint(s.id, "-", len(s.trades)), asked, 0)
		if p.needsDeadline() {
			t.deadline = max(o.ExpiresAt, w.now.Add(2*time.Minute))
		}
		return t
	}
	var t *trade
	switch way := w.random.IntN(10); {
	case way < 4 || p.captures:
		t = w.open(s.id, p)
	case way < 8:
		if t = openByShop(); w.register(t).Refusal != nil {
			return
		}
	case way == 8: // The shop charges a saved card, and registers that later or never.
		if t = openByShop(); !w.oneIn(4) {
			w.at(w.moment(s), func() { w.register(t) })
		}
		t.takeMoney()
		return
	default:
		w.noteMoney(s, nil)
		w.at(w.moment(s), func() {
			s.cash += asked
			w.do(order.Pay{ID: s.id, PaymentID: fmt.Sprint("cash-", s.cash), Provider: "till", Amount: &asked, Actor: order.ByAPI})
		})
	}
	if t != nil {
		w.visit(t)
	}
}

func (w *world) register(t *trade) order.Decision {
	t.isKnown = true
	return w.commit(order.AddTrade{ID: t.sale.id, NewTrade: order.NewTrade{TradeKey: t.key(), ExpiresAt: t.deadline}})
}

// visit is the buyer on the provider's page, which may stay open in a tab for days.
func (w *world) visit(t *trade) {
	if t.isShown, t.isKnown = true, true; t.state == unvisited && w.oneIn(2) {
		t.state = open
	}
	if w.oneIn(5) {
		return
	}
	w.at(pick(w, w.moment(t.sale), w.moment(t.sale), w.moment(t.sale), w.now.Add(w.upTo(3*day))), func() {
		t.pay()
		for _, known := range w.state(t.sale.id).Trades { // The buyer comes back through Lapse's page.
			if known.TradeKey == t.key() && known.Live() && w.oneIn(3) {
				w.ask(known)
			}
		}
	})
}

// shopMayReport is a shop that also gets the provider's notices, and passes the payment on.
func (w *world) shopMayReport(t *trade) {
	if w.oneIn(6) {
		w.within(pick(w, time.Second, time.Hour), func() {
			t.isReported = true
			w.do(order.Pay{ID: t.sale.id, PaymentID: t.paymentID(), Amount: new(pick(w, t.asked, t.charged)), Actor: order.ByAPI})
		})
	}
}

// interfere is the shop changing an order under its buyer.
func (w *world) interfere(s *sale) {
	switch w.random.IntN(4) {
	case 0:
		s.isDisturbed = w.commit(order.Cancel{ID: s.id, Actor: order.ByAPI}).Refusal == nil || s.isDisturbed
	case 1:
		if amount := s.price + 100; w.commit(order.Patch{ID: s.id, Amount: &amount}).Refusal == nil {
			s.price, s.repricedAt, s.isDisturbed = amount, w.now, true
		}
	case 2:
		w.commit(order.MoveDeadline{ID: s.id, Terms: order.Terms{Expires: order.When{After: time.Second + w.upTo(timeout)}}})
	default:
		if w.do(order.Reopen{ID: s.id, Expires: order.When{After: timeout}}).Refusal == nil {
			w.goOn(s)
		}
	}
}

// afterSale is the buyer sending some of the goods back. The shop repeats each request.
func (w *world) afterSale(s *sale) {
	for n := range pick(w, 0, 0, 1, 3) {
		request := order.CreateRefund{ID: s.id, RefundID: fmt.Sprint("return-", n), Amount: pick[int64](w, 0, 300, 600)}
		for range 2 {
			w.within(pick(w, time.Second, time.Hour), func() { w.commit(request) })
		}
	}
}

// callSupport has somebody look at an order in a while, for as long as the console lists any of its money.
func (w *world) callSupport(s *sale) {
	if s.isAttended || w.state(s.id).FlaggedCount == 0 && len(w.stored.Charges.Unmatched(s.id)) == 0 {
		return
	}
	s.isAttended = true
	w.within(pick(w, time.Minute, 3*time.Hour, 2*day), func() {
		for _, charge := range w.stored.Charges.Unmatched(s.id) {
			w.register(w.provider(charge.Provider).trades[charge.Reference])
		}
		for _, p := range w.state(s.id).Payments {
			if p.Flagged {
				w.decide(s, p)
			}
		}
		s.isAttended = false
		w.callSupport(s)
	})
}

func (w *world) decide(s *sale, p order.Payment) {
	resolve := func(as order.Resolution) order.Command {
		return order.Resolve{ID: s.id, PaymentID: p.PaymentID, Resolution: as, ForgiveBalance: true, Actor: order.ByAdmin}
	}
	refund := order.RequestRefund{ID: s.id, PaymentID: p.PaymentID, Actor: order.ByAdmin}
	part := order.CreateRefund{ID: s.id, PaymentID: p.PaymentID, RefundID: fmt.Sprint("part-", w.steps), Amount: pick[int64](w, 0, 300), Actor: order.ByAdmin}
	reopen := order.Reopen{ID: s.id, Expires: order.When{After: timeout}, Actor: order.ByAdmin}
	w.do(pick[order.Command](w, resolve(order.ResolutionAccepted), resolve(order.ResolutionAccepted), refund, refund, part, reopen, resolve(order.ResolutionDismissed)))
}
