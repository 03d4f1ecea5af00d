package simulation

import (
	"fmt"
	"strings"
	"time"

	"lapse/internal/order"
	"lapse/internal/payment"
)

type tradeState string

const (
	unvisited  tradeState = "unvisited"
	open       tradeState = "open"
	debiting   tradeState = "debiting"
	authorised tradeState = "authorised"
	paid       tradeState = "paid"
	closed     tradeState = "closed"
)

// trade is the provider's own record.
type trade struct {
	p                  *provider
	sale               *sale
	reference          string
	state              tradeState
	openedAt, deadline order.Time
	needsCapture       bool
	// asked is the price that the buyer is shown. charged also has the provider's discounts and tax.
	asked, charged int64
	paidAt         order.Time
	wasDebit       bool
	refunds        []*refund
	isDisputed     bool
	// takenBackAt is when the first refund by hand, or a dispute, could be seen by asking.
	takenBackAt order.Time

	// isShown is true once the buyer can reach it, and isKnown once Lapse has been told of it.
	isShown, isKnown bool
	// wasAsked is true once Lapse has made any call about it.
	wasAsked bool
	// isReported is true once the shop has reported its payment too.
	isReported bool
}

type refund struct {
	reference string
	amount    int64
	state     order.RefundState
	key       int
}

func (p *provider) openTrade(s *sale, reference string, asked int64, deadline order.Time) *trade {
	t := &trade{p: p, sale: s, reference: reference, state: open, asked: asked, charged: asked, openedAt: p.w.now, deadline: deadline}
	if p.isLazy {
		t.state = unvisited
	}
	p.trades[reference], s.trades = t, append(s.trades, t)
	return t
}

func (t *trade) key() order.TradeKey {
	return order.TradeKey{Provider: t.p.name, Reference: t.reference}
}

func (t *trade) paymentID() string { return "pay-" + t.reference }

func (t *trade) isPayable() bool {
	return (t.state == open || t.state == unvisited) && (t.deadline == 0 || t.p.w.now < t.deadline)
}

func (t *trade) become(state tradeState) {
	t.state = state
	t.p.w.log(t.sale.id, "%s: %s is %s, for %d of %d", t.p.name, t.reference, state, t.charged, t.asked)
	if state == paid || t.p.isCard || t.p.captures {
		notice := payment.Notice{Report: t.answer()}
		notice.Report.AllRefunds = false
		t.notify(notice, true)
	}
}

// pay is the buyer's last step on the provider's page.
func (t *trade) pay() {
	w := t.p.w
	if !t.isPayable() {
		return
	}
	if w.judgePayable(t); t.p.isCard && w.oneIn(3) {
		w.count("adjusted total")
		t.charged = t.asked + pick[int64](w, -t.asked/4, t.asked/5)
	}
	switch {
	case t.needsCapture:
		t.become(authorised)
	case t.p.isCard && w.oneIn(8): // The shop captures it, unless the order has ended.
		t.become(authorised)
		w.within(2*time.Hour, func() {
			if t.state == authorised && w.state(t.sale.id).Order.Status == order.Pending {
				t.takeMoney()
			}
		})
	case t.p.isCard && w.oneIn(5):
		t.wasDebit = true
		t.become(debiting)
		if !w.oneIn(20) { // Otherwise it never ends.
			w.within(pick(w, time.Hour, 2*maxHold), pick(w, t.takeMoney, t.takeMoney, func() { t.become(closed) }))
		}
	default:
		t.takeMoney()
	}
}

func (t *trade) takeMoney() {
	w := t.p.w
	w.noteMoney(t.sale, t)
	t.paidAt = w.now
	t.become(paid)
	if w.oneIn(10) || t.sale.bought != t && w.oneIn(3) { // A buyer who has no order complains.
		w.within(pick(w, time.Minute, time.Hour, 3*day), t.takeBack)
	}
	w.shopMayReport(t)
}

// takeBack is a dispute, or somebody's refund in the provider's dashboard.
func (t *trade) takeBack() {
	w, left := t.p.w, t.charged-t.refunded(byAnyone)
	if left <= 0 {
		return
	}
	t.sale.isDisturbed = true
	if amount := pick(w, left, (left+2)/3); t.p.isCard && w.now.Sub(t.paidAt) > 10*time.Minute && w.oneIn(2) { // A bank takes a while.
		t.isDisputed, t.takenBackAt = true, w.now
		w.log(t.sale.id, "%s: %s is disputed", t.p.name, t.reference)
		t.notify(payment.Notice{AboutRefund: true, Report: order.TradeReport{Charge: order.Charge{Returned: order.Returned{Disputed: true}}}}, false)
	} else if t.startRefund(fmt.Sprint("hand-", len(t.refunds)), amount); !t.p.isLazy || amount == t.charged {
		t.takenBackAt = w.now
	}
}

func (t *trade) startRefund(reference string, amount int64) *refund {
	w, r := t.p.w, &refund{reference: reference, amount: amount, state: order.RefundUnderWay}
	t.refunds = append(t.refunds, r)
	settle := func(state order.RefundState) func() {
		return func() {
			r.state = state
			w.log(t.sale.id, "%s: the refund %s of %d is %s", t.p.name, reference, amount, state)
			t.notify(t.refundNotice(r), false)
		}
	}
	// WeChat Pay's platform tells of a refund made there only once it is through.
	isUndoable := !t.p.isLazy && (byLapse(r) || !t.p.hidesSum)
	if isUndoable && w.oneIn(4) {
		w.log(t.sale.id, "%s: the refund %s of %d is taken on", t.p.name, reference, amount)
		w.within(pick(w, time.Minute, 2*day), settle(pick(w, order.RefundDone, order.RefundDone, order.RefundUndone)))
		return r
	}
	if settle(order.RefundDone)(); isUndoable && w.oneIn(15) {
		w.within(pick(w, time.Hour, 30*day), settle(order.RefundUndone))
	}
	return r
}

func (t *trade) refund(reference string) *refund {
	for _, r := range t.refunds {
		if r.reference == reference {
			return r
		}
	}
	return nil
}

func byLapse(r *refund) bool { return strings.HasPrefix(r.reference, order.RefundPrefix) }
func byHand(r *refund) bool  { return !byLapse(r) }
func byAnyone(*refund) bool  { return true }

// refunded is what has left, or is leaving.
func (t *trade) refunded(by func(*refund) bool) (sum int64) {
	for _, r := range t.refunds {
		if r.state != order.RefundUndone && by(r) {
			sum += r.amount
		}
	}
	return sum
}

func (r *refund) report() order.RefundReport {
	return order.RefundReport{State: r.state, Reference: r.reference, Amount: r.amount}
}

func (t *trade) namedRefunds() (named []order.RefundReport) {
	for _, r := range t.refunds {
		named = append(named, r.report())
	}
	return named
}

var reportedStates = map[tradeState]order.TradeState{
	unvisited: order.StateMissing, open: order.StatePayable, debiting: order.StateUnderWay, authorised: order.StateAuthorised, paid: order.StatePaid, closed: order.StateClosed,
}

// answer is what a question about the trade gets now.
func (t *trade) answer() order.TradeReport {
	report := order.TradeReport{State: reportedStates[t.state], Charge: order.Charge{Reference: t.reference, Amount: t.charged, Subtotal: t.asked, Currency: currency}}
	c, sum := &report.Charge, t.refunded(byAnyone)
	if t.state != paid {
		return report
	}
	switch c.PaymentID, c.PaidAt = t.paymentID(), t.paidAt; {
	case t.p.isLazy && sum < t.charged:
	case t.p.hidesSum:
		c.HasRefunds, report.AllRefunds = sum > 0, sum == 0
	default:
		c.Returned, report.AllRefunds = order.Returned{AmountRefunded: sum, HasRefunds: sum > 0, Disputed: t.isDisputed}, !t.p.isLazy
	}
	if t.p.cannotClose {
		report.Refunds = t.namedRefunds()
	}
	return report
}

func (t *trade) refundNotice(r *refund) payment.Notice {
	report := t.answer()
	switch report.AllRefunds = false; {
	case t.p.isLazy:
		report.Charge.Returned = order.Returned{AmountRefunded: t.refunded(byAnyone), HasRefunds: true}
		report.Refunds = []order.RefundReport{{State: order.RefundDone, Reference: r.reference}}
	case t.p.hidesSum:
		report.Refunds = []order.RefundReport{r.report()}
	}
	if r.state == order.RefundUndone {
		report.State, report.Charge = "", order.Charge{Reference: t.reference}
	}
	return payment.Notice{Report: report, AboutRefund: true}
}

// notify delivers a notice late and perhaps twice, so that notices overtake each other.
func (t *trade) notify(notice payment.Notice, mayBeLost bool) {
	w := t.p.w
	if t.p.cannotClose {
		notice = payment.Notice{IsHint: true, AboutRefund: notice.AboutRefund}
	}
	if mayBeLost && w.oneIn(5) {
		w.count("lost notice")
		return
	}
	for range pick(w, 1, 1, 1, 2) {
		w.within(pick(w, time.Second, time.Second, 5*time.Minute, day), func() { w.takeNotice(t, notice) })
	}
}
