package order

import (
	"cmp"
	"slices"
	"time"
)

const (
	// UnclaimedLife is how long a charge is kept that concerns no order, or that a person has dismissed.
	UnclaimedLife = 30 * 24 * time.Hour
	// twinNoticeWait is how long the notice about a trade may trail the notice about its payment.
	twinNoticeWait = 5 * time.Second
)

// ChargeKey is how a provider knows a payment.
type ChargeKey struct {
	Provider  Provider `json:"provider" gorm:"primaryKey"`
	PaymentID string   `json:"payment_id" gorm:"primaryKey"`
}

// ChargeStatus says whose a charge is.
type ChargeStatus string

const (
	// ChargeMatched belongs to a trade, and so to one order for good. Its figures are then kept on the [Payment].
	ChargeMatched ChargeStatus = "matched"
	// ChargeUnmatched waits for a trade or a person.
	ChargeUnmatched ChargeStatus = "unmatched"
	ChargeDismissed ChargeStatus = "dismissed"
	// ChargeRefundOnly is known only from the notice of a refund, which may have overtaken that of the payment.
	ChargeRefundOnly ChargeStatus = "refund_only"
)

// Charge is a provider's word about money that it took. Its JSON form is the API's for an unmatched payment.
type Charge struct {
	ChargeKey
	// Reference is that of its trade.
	Reference string `json:"reference"`
	// OrderID is the order that it is matched to. Otherwise it is the id that the payment names, which may be no order's.
	OrderID  Text   `json:"order_id"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	Returned
	PaidAt     Time `json:"paid_at"`
	ReceivedAt Time `json:"received_at"`
	// Subtotal is the price before the provider's discounts, tax and shipping, or zero if it did not say.
	Subtotal int64 `json:"-"`
	// Alias is a further id that the provider has for it.
	Alias  Text         `json:"-"`
	Status ChargeStatus `json:"-"`
}

// AsNotice is what its notice said, for a trade that was registered after that came.
func (c Charge) AsNotice() TradeReport {
	return TradeReport{State: StatePaid, Charge: c, Said: "paid before it was registered"}
}

func (c Charge) belongsElsewhere(orderID string) bool {
	return c.Status == ChargeMatched && string(c.OrderID) != orderID
}

// Returned is what a provider says has gone back to the buyer, whoever asked for it.
type Returned struct {
	AmountRefunded int64 `json:"amount_refunded"`
	// HasRefunds is also true if the provider does not say how much.
	HasRefunds bool `json:"has_refunds"`
	Disputed   bool `json:"disputed"`
	// Summed is the refunds that a notice must not add to AmountRefunded: those that one has added, and Lapse's own.
	Summed IDSet `json:"-" gorm:"column:summed_refunds"`
}

// TakenBack reports whether some of the money is gone, or is contested.
func (r Returned) TakenBack() bool { return r.HasRefunds || r.Disputed }

// after adds what a report says of a payment of this amount.
func (r Returned) after(report TradeReport, amount int64) Returned {
	said := report.Charge.Returned
	said.Disputed, said.Summed = said.Disputed || r.Disputed, cmp.Or(r.Summed, said.Summed)
	if report.AllRefunds {
		return said
	}
	r.AmountRefunded, r.Summed = max(r.AmountRefunded, said.AmountRefunded), said.Summed
	for _, named := range report.Refunds {
		if named.State == RefundDone && named.Amount > 0 && !r.Summed.has(named.Reference) {
			r.AmountRefunded, r.Summed = min(r.AmountRefunded+named.Amount, amount), r.Summed.with(named.Reference)
		}
	}
	r.HasRefunds, r.Disputed = r.HasRefunds || said.HasRefunds, said.Disputed
	return r
}

// Charges is those that one transaction has loaded. They belong to no one order, so its commands hand them on.
type Charges []Charge

// find is the zero Charge if there is none.
func (cs Charges) find(key ChargeKey) Charge {
	return cs.first(func(c Charge) bool { return c.ChargeKey == key })
}

// of finds the charge that a trade's reference names.
func (cs Charges) of(trade TradeKey) Charge {
	return cs.first(func(c Charge) bool {
		return c.Provider == trade.Provider && (c.Reference == trade.Reference || c.PaymentID == trade.Reference)
	})
}

func (cs Charges) first(matches func(Charge) bool) (found Charge) {
	if i := slices.IndexFunc(cs, matches); i >= 0 {
		found = cs[i]
	}
	return found
}

// Unmatched is those that name an order and wait for a person.
func (cs Charges) Unmatched(orderID string) (named []Charge) {
	for _, c := range cs {
		if c.Status == ChargeUnmatched && c.OrderID != "" && string(c.OrderID) == orderID {
			named = append(named, c)
		}
	}
	return named
}

func (d *Decision) unmatched() []Charge { return d.Charges.Unmatched(d.Order.ID) }

func (d *Decision) putCharge(charge Charge) {
	d.Charges = slices.Clone(d.Charges)
	if i := slices.IndexFunc(d.Charges, func(c Charge) bool { return c.ChargeKey == charge.ChargeKey }); i >= 0 {
		d.Charges[i] = charge
	} else {
		d.Charges = append(d.Charges, charge)
	}
}

// merged is a report's charge, with what earlier notices said of it besides.
func (d *Decision) merged(report TradeReport, c Charge) Charge {
	known := d.Charges.find(c.ChargeKey)
	c.Returned, c.Alias = known.after(report, c.Amount), cmp.Or(c.Alias, known.Alias)
	c.PaidAt, c.ReceivedAt = cmp.Or(known.PaidAt, c.PaidAt), cmp.Or(known.ReceivedAt, d.env.Now)
	if c.Amount == known.Amount {
		c.Subtotal = cmp.Or(c.Subtotal, known.Subtotal)
	}
	if c.Reference == c.PaymentID { // The payment's own notice does not know its trade.
		c.Reference = cmp.Or(known.Reference, c.Reference)
	}
	return c
}

// claim matches a report's charge to a trade, and completes the report. One payment pays one order,
// so if another has it, the trade is closed instead.
func (d *Decision) claim(t *Trade, report *TradeReport) (isOurs bool) {
	charge := report.Charge
	if charge.Provider = t.Provider; charge.PaymentID == "" {
		return true
	}
	known := d.Charges.find(charge.ChargeKey)
	if known.belongsElsewhere(d.Order.ID) && t.Status != TradePaid {
		if t.Live() {
			d.closeTrade(t, ByChecker, "Its payment "+charge.PaymentID+" belongs to the order "+string(known.OrderID)+".")
		}
		return false
	}
	t.Aliases = t.Aliases.with(charge.PaymentID, string(charge.Alias))
	switch {
	case known.Status == ChargeMatched:
		return true
	case known.Status != "" && report.State != StatePaid: // The notice of the payment has overtaken this one.
		d.ask(t, d.env.Now)
		return true
	}
	charge = d.merged(*report, charge)
	report.Charge = charge
	t.Aliases = t.Aliases.with(string(charge.Alias))
	d.putCharge(Charge{
		ChargeKey: charge.ChargeKey, Status: ChargeMatched, OrderID: Text(d.Order.ID), Reference: t.Reference, ReceivedAt: charge.ReceivedAt,
	})
	return true
}

// keepUnmatched stores a charge that no trade has claimed. It names the decision's order, if that exists.
func (d *Decision) keepUnmatched(report TradeReport, charge Charge, status ChargeStatus) Charge {
	known := d.Charges.find(charge.ChargeKey)
	charge = d.merged(report, charge)
	charge.Status, charge.OrderID = status, cmp.Or(Text(d.Order.ID), known.OrderID, charge.OrderID)
	d.putCharge(charge)
	return charge
}

// KeepUnmatched stores the notice of a payment whose trade is not registered. It holds the order that it names.
type KeepUnmatched struct {
	// Report has a whole charge, with its provider and any order that it names.
	Report      TradeReport
	AboutRefund bool
}

func (c KeepUnmatched) orderID() string { return string(c.Report.Charge.OrderID) }

func (c KeepUnmatched) charge() ChargeKey { return c.Report.Charge.ChargeKey }

func (KeepUnmatched) needsNoOrder() {}

func (c KeepUnmatched) apply(d *Decision) *Refusal {
	status := d.Charges.find(c.charge()).Status
	switch {
	case status == ChargeMatched:
		return nil
	case c.AboutRefund:
		status = cmp.Or(status, ChargeRefundOnly)
	case status != ChargeDismissed:
		status = ChargeUnmatched
	}
	if charge := d.keepUnmatched(c.Report, c.Report.Charge, status); status == ChargeUnmatched {
		for i := range d.Trades {
			// It may be the money of one of these, under an id that Lapse has yet to learn.
			if t := &d.Trades[i]; t.Live() && t.Provider == charge.Provider && charge.Reference == charge.PaymentID {
				d.ask(t, d.env.Now.Add(twinNoticeWait))
			}
		}
		d.adoptReported()
	}
	return nil
}

// adoptReported registers the trade of each unmatched payment that the shop has also reported for this order.
func (d *Decision) adoptReported() {
	for _, c := range d.unmatched() {
		trade := []NewTrade{{TradeKey: TradeKey{c.Provider, c.Reference}}}
		names := Trade{TradeKey: trade[0].TradeKey, Aliases: IDSet("").with(c.PaymentID, string(c.Alias))}
		isReported := slices.ContainsFunc(d.Payments, func(p Payment) bool { return p.isOf(&names) })
		// A trade that is registered will claim it when its provider answers.
		hasTrade := slices.ContainsFunc(d.Trades, func(t Trade) bool { return t.Provider == c.Provider && (t.Live() || t.Reference == c.Reference) })
		if isReported && !hasTrade {
			_ = d.registerTrades(trade) // If the order has no room for it, it stays on the list.
		}
	}
}

// DismissUnmatched takes a payment off the list of those that wait for a person. Registering its trade still applies it.
type DismissUnmatched struct {
	// ID is the order that it names, if any.
	ID     string
	Charge ChargeKey
}

func (c DismissUnmatched) orderID() string { return c.ID }

func (c DismissUnmatched) charge() ChargeKey { return c.Charge }

func (DismissUnmatched) needsNoOrder() {}

func (c DismissUnmatched) apply(d *Decision) *Refusal {
	charge := d.Charges.find(c.Charge)
	if charge.Status != ChargeUnmatched && charge.Status != ChargeDismissed {
		return UnmatchedNotFound()
	}
	charge.Status = ChargeDismissed
	d.putCharge(charge)
	return nil
}

// UnmatchedNotFound refuses a request about a payment that is not, or no longer, unmatched.
func UnmatchedNotFound() *Refusal {
	return &Refusal{Code: CodePaymentNotFound, Message: "There is no unmatched payment with this provider and id."}
}
