package order

import (
	"cmp"
	"slices"
)

// This file is where a provider's word about money becomes a payment, or corrects one.

// isOf reports whether the payment is the trade's money, whoever told of it.
func (p Payment) isOf(t *Trade) bool {
	return p.PaymentID == string(t.PaymentID) || t.Status != TradePaid && t.isNamedBy(p.PaymentID, p.Provider)
}

func (d *Decision) tradePaid(t *Trade, report TradeReport, detail Detail) {
	charge := report.Charge
	i := slices.IndexFunc(d.Payments, func(p Payment) bool { return p.isOf(t) || p.PaymentID == charge.PaymentID && t.Status != TradePaid })
	if twin := d.firstTrade(func(other Trade) bool {
		return other.Status == TradePaid && other.Provider == t.Provider && other.goesBy(charge.PaymentID)
	}); i < 0 && twin != nil { // The order has this payment under both of its references.
		i = d.findPayment(string(twin.PaymentID))
	}
	if t.Status != TradePaid {
		t.end(TradePaid)
		t.Unseen, t.Closing, t.PaymentID = false, "", Text(charge.PaymentID)
	}
	if i >= 0 {
		t.PaymentID = Text(d.Payments[i].PaymentID)
		d.correct(t, d.Payments[i], report, detail)
		return
	}
	p := d.newPayment(charge.PaymentID, min(charge.PaidAt, d.env.Now))
	p.Provider, p.Trade, p.Amount, p.Currency = t.Provider, Text(t.Reference), charge.Amount, charge.Currency
	p.Adjustment, p.Returned = d.Order.adjustment(charge, cmp.Or(t.Amount, d.Order.amountDue())), p.after(report, charge.Amount)
	if p.Outcome = d.outcomeOf(p); !d.acceptIfAutomatic(p) {
		d.refundIfAutomatic(d.receive(p, ByProvider(t.Provider), detail))
	}
	d.hearReturns(t, false, report)
}

// adjustment is what the provider has added to the price by itself, given what was due.
// For a trade that Lapse has opened, that is its own amount, whatever the order has cost since.
func (o *Order) adjustment(c Charge, due int64) int64 {
	if c.Subtotal == 0 || c.Currency != o.Currency || c.Amount == due || c.Subtotal != due && !o.PartPayments {
		return 0
	}
	return c.Amount - c.Subtotal
}

// wouldTake reports whether a trade for this price would count towards the order if it were paid now.
func (o *Order) wouldTake(c Charge) bool {
	value := c.Amount - o.adjustment(c, o.Balance())
	return c.Currency == o.Currency && (value == o.Balance() || o.PartPayments && 0 < value && value < o.Balance())
}

// correct puts a provider's figures in place of those that a stored payment has.
func (d *Decision) correct(t *Trade, was Payment, report TradeReport, detail Detail) {
	o, charge, p, wasShops := &d.Order, report.Charge, was, was.Trade == ""
	// The notice about a payment may come before the one about its trade, which has the subtotal.
	if wasShops || charge.Subtotal != 0 && was.Flagged && was.Outcome == OutcomeMismatch && was.Adjustment == 0 {
		due := o.amountDue()
		if was.isInAmountPaid() && o.Status == Pending {
			due += was.Value()
		} else if was.isInAmountPaid() && (was.Value() == charge.Amount || was.Value() == charge.Subtotal) {
			due = was.Value()
		}
		p.Amount, p.Currency, p.Adjustment = charge.Amount, charge.Currency, o.adjustment(charge, cmp.Or(t.Amount, due))
	}
	if p.Returned = p.after(report, p.Amount); wasShops {
		p.Provider, p.Trade = t.Provider, Text(t.Reference)
		if p.Amount != was.Amount || p.Currency != was.Currency {
			p.Reported = Reported{was.Amount, Text(was.Currency)}
		}
	}
	// A return after the order was paid changes nothing here: that is between the shop and its buyer.
	isGone := p.TakenBack() && !was.TakenBack() && (wasShops || was.Flagged || o.Status != Paid)
	if p = d.judgeAgain(was, p, isGone, ByProvider(t.Provider), detail); wasShops && !d.acceptIfAutomatic(p) {
		d.refundIfAutomatic(p)
	}
	d.hearReturns(t, was.Disputed, report)
}

// judgeAgain stores p in place of was, and works out anew what it does for the order if its worth has changed.
func (d *Decision) judgeAgain(was, p Payment, isGone bool, actor Actor, detail Detail) Payment {
	o := &d.Order
	isRepriced := p.Value() != was.Value() || p.Currency != was.Currency
	switch {
	case !isGone && !isRepriced, was.Refund.ID != "", was.Resolution != "" && (was.Resolution != ResolutionAccepted || o.standsForBalance(was)):
		d.putPayment(p)
		return p
	case was.isInAmountPaid():
		o.AmountPaid -= was.Value()
		if p.Resolution = ""; o.Status != Paid || p.TakenBack() {
			p.Outcome = d.outcomeOf(p)
		} else {
			p.Outcome = OutcomeMismatch
		}
		return d.record(p, actor, detail, true)
	case o.Status == Pending && was.Outcome == OutcomeMismatch && !isGone:
		p.Outcome = d.outcomeOf(p)
	}
	return d.record(p, actor, detail, false)
}

// disprove takes back a payment that the shop reported for a trade which has ended unpaid. Without
// the provider's name or a payment under way, an equal id could be chance, such as the order's own.
func (d *Decision) disprove(t *Trade, wasProcessing bool) {
	for _, was := range d.Payments {
		if was.isOf(t) && was.Trade == "" && (wasProcessing || was.Provider == t.Provider) && was.Amount != 0 {
			p := was
			p.Amount, p.Reported = 0, Reported{was.Amount, Text(was.Currency)}
			d.judgeAgain(was, p, false, ByProvider(t.Provider), t.detail())
		}
	}
}

// newPayment is the order's next, and is not yet stored.
func (d *Decision) newPayment(id string, paidAt Time) Payment {
	d.PaymentCount++
	return Payment{OrderID: d.Order.ID, PaymentID: id, Number: d.PaymentCount, PaidAt: cmp.Or(paidAt, d.env.Now), ReceivedAt: d.env.Now}
}
