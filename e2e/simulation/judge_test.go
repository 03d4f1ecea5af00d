package simulation

import (
	"fmt"
	"slices"
	"time"

	"lapse/internal/order"
)

type promise string

const (
	buyerServed    promise = "whoever paid what was asked, in time, has the order or is in front of a person"
	goodsPaidFor   promise = "no order is paid with money that the shop does not have"
	moneyAccounted promise = "all money is counted, returned or listed"
	refundedOnce   promise = "no money goes back twice"
	nothingPayable promise = "nothing is payable on an ended order for long"
	soldOnce       promise = "no unit sells twice"
	holdsEnd       promise = "every hold ends"
	onTime         promise = "no order times out early"
)

const (
	// freshNotice is how long Lapse may go by a notice alone.
	freshNotice = 2*time.Minute + replyLimit
	// closingTime is ample to close a trade at a provider that answers, with all its lost replies and crashes.
	closingTime = 6 * time.Hour
)

type violation struct {
	promise         promise
	orderID, detail string
}

func (w *world) broken(what promise, orderID, format string, args ...any) {
	if w.violation == nil {
		w.violation = &violation{what, orderID, fmt.Sprintf(format, args...)}
	}
}

func (t *trade) String() string {
	return fmt.Sprintf("%s at %s (%s, %d charged for %d, %d refunded)", t.reference, t.p.name, t.state, t.charged, t.asked, t.refunded(byAnyone))
}

// paymentOf is what the shop is shown of a trade's money. It is zero if there is nothing.
func (w *world) paymentOf(t *trade) (shown order.Payment) {
	for _, p := range w.state(t.sale.id).Payments {
		if p.PaymentID == t.paymentID() {
			shown = p
		}
	}
	return shown
}

// noteMoney comes just before money moves. t is nil for cash.
func (w *world) noteMoney(s *sale, t *trade) {
	isFirst := !slices.ContainsFunc(s.trades, func(other *trade) bool { return other.state == paid })
	o := w.state(s.id).Order
	switch isInTime := o.Status == order.Pending && t != nil && (!t.wasDebit || w.now < o.ClosesAt.Add(maxHold-2*replyLimit)); {
	case isFirst && isInTime && t.isShown && t.asked == s.price:
		s.bought = t
	case t != nil && t.needsCapture && o.Status == order.Closed:
		w.broken(nothingPayable, s.id, "Lapse has captured %s for a closed order", t)
	default:
		s.isDisturbed = true
	}
}

func (w *world) judgeStep(command order.Command, before *order.State, d *order.Decision) {
	s := w.sale(d.Order.ID)
	for i := range d.Events {
		switch e := &d.Events[i]; e.Type {
		case order.OrderPaid:
			s.endedAt = w.now
			w.judgePaid(s, e, command)
			w.afterSale(s)
		case order.OrderClosed:
			if s.endedAt = w.now; e.Actor != order.ByAPI {
				w.judgeClose(s, e)
			}
		}
	}
	if before.Order.Status != d.Order.Status {
		w.judgeStock(s)
	}
	w.callSupport(s)
}

// judgeClose is for a close that nobody at the shop has asked for. It frees the stock.
func (w *world) judgeClose(s *sale, e *order.Event) {
	if e.IsTimeout() && w.now < e.Order.ClosesAt {
		w.broken(onTime, s.id, "it closed %s early", e.Order.ClosesAt.Sub(w.now))
	}
	pastMaxHold := e.Order.ClosesAt.Add(maxHold - 2*replyLimit)
	for _, t := range s.trades {
		isKept := t.state == paid && len(t.refunds) == 0 && !t.isDisputed
		switch shown := w.paymentOf(t); {
		case !t.isKnown, t.needsCapture && t.state != paid:
		case t.isShown && t.isPayable():
			w.broken(buyerServed, s.id, "it closed while the buyer could still pay %s", t)
		case (t.wasDebit || t.state == authorised) && w.now >= pastMaxHold && (t.state != paid || t.paidAt >= pastMaxHold):
			w.count("past max_hold")
		case t.state == debiting, t.state == authorised:
			w.broken(buyerServed, s.id, "it closed while the buyer's money was on its way through %s", t)
		case isKept && shown.Resolution == "" && (!s.inParts || !shown.Flagged || t.asked >= s.price):
			w.broken(buyerServed, s.id, "it closed, though the buyer has paid %s, and nobody has decided on that", t)
		}
	}
}

// judgePaid is for the moment at which the shop ships.
func (w *world) judgePaid(s *sale, e *order.Event, command order.Command) {
	has, isAccepted := s.cash, false
	for _, t := range s.trades {
		shown := w.paymentOf(t)
		isAccepted = isAccepted || shown.Resolution == order.ResolutionAccepted
		// Lapse has to know of a refund only where it asks, and that is when it makes old money count.
		isGone := t.takenBackAt != 0 && w.now.Sub(t.takenBackAt) > freshNotice && (t.refunded(byHand) > 0 || t.isDisputed)
		if e.Payment.PaymentID == t.paymentID() && (isGone && !t.isReported || t.refunded(byLapse) > 0) {
			w.broken(goodsPaidFor, s.id, "a %T has made it paid with %s, which had gone back", command, t)
		}
		if t.state == paid && t.isReported { // The shop's word counts until the provider's has come.
			has += max(t.asked, t.charged)
		} else if t.state == paid {
			has += t.asked
		}
	}
	if has < e.Order.Amount && !isAccepted && e.Payment.Resolution == "" {
		w.broken(goodsPaidFor, s.id, "it is paid, with %d of %d", has, e.Order.Amount)
	}
}

func (w *world) judgeStock(changed *sale) {
	var promised int64
	for _, s := range w.sales {
		if status := w.state(s.id).Order.Status; status == order.Pending || status == order.Paid {
			promised += s.quantity
		}
	}
	if promised > w.units || promised != w.stock.Taken() {
		w.broken(soldOnce, changed.id, "buyers were promised %d of %d units, and the shop is shown %d", promised, w.units, w.stock.Taken())
	}
}

// judgePayable is for the moment at which a buyer gets through on an old page.
func (w *world) judgePayable(t *trade) {
	s := t.sale
	since := s.endedAt
	if w.state(s.id).Order.Status == order.Pending {
		if since = s.repricedAt; t.asked == s.price || s.inParts || t.openedAt >= since {
			return
		}
	}
	isOverdue := w.now.Sub(max(since, t.p.troubleUntil)) > closingTime || !t.wasAsked && w.now.Sub(since) > time.Minute
	if since != 0 && !t.needsCapture && t.state != unvisited && isOverdue {
		w.broken(nothingPayable, s.id, "%s could still be paid %s after it had lost its use", t, w.now.Sub(since))
	}
}

// judgeRefund is for the moment at which Lapse sends money.
func (w *world) judgeRefund(t *trade, made *refund) {
	if t.refund(made.reference) != made || t.refunded(byLapse) > t.charged {
		w.broken(refundedOnce, t.sale.id, "%s has got the refund %s of %d", t, made.reference, made.amount)
	}
}

// judgeAtRest is for when every notice has come, and support has emptied its lists.
func (w *world) judgeAtRest(s *sale) {
	state := w.state(s.id)
	if state.Order.Status == order.Pending {
		w.broken(holdsEnd, s.id, "it is still open, held as %q", state.Order.Held.Reason)
	}
	if s.bought != nil && !s.isDisturbed {
		// Nobody should have had to look at it, unless the shop has told Lapse of another sum.
		needsNobody := !s.bought.isReported || s.bought.charged == s.bought.asked
		if w.count("undisturbed sale"); needsNobody && (state.Order.Status != order.Paid || w.paymentOf(s.bought).Resolution != "") {
			w.broken(buyerServed, s.id, "the buyer paid %s in time, and the order is %s, with %+v", s.bought, state.Order.Status, w.paymentOf(s.bought))
		}
	}
	for _, t := range s.trades {
		switch {
		case t.state == paid && t.isKnown:
			w.judgeMoney(t, state)
		case t.isShown && !t.p.cannotClose && (t.isPayable() || t.state == authorised):
			w.broken(nothingPayable, s.id, "it is %s, and %s is left", state.Order.Status, t)
		}
	}
}

// judgeMoney compares the shop's ledger with the provider's statement.
func (w *world) judgeMoney(t *trade, state *order.State) {
	shown := w.paymentOf(t)
	listed := shown.Amount
	for _, r := range state.Refunds {
		if r.PaymentID == shown.PaymentID && r.LeftAt != 0 && r.CameBackAt == 0 {
			listed -= r.Amount
		}
	}
	switch kept := t.charged - t.refunded(byAnyone); {
	case shown.Amount != t.charged || listed != kept || shown.Disputed != t.isDisputed:
		w.broken(moneyAccounted, t.sale.id, "the provider has %s, and the ledger comes to %d, with %+v and %+v", t, listed, shown, state.Refunds)
	case shown.ResolvedByRefund && kept != 0:
		w.broken(moneyAccounted, t.sale.id, "the shop is told that %s has gone back", t)
	case shown.Counts() && state.Order.Status != order.Paid:
		w.broken(moneyAccounted, t.sale.id, "%s counts, for an order that is %s", t, state.Order.Status)
	}
}
