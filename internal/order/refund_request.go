package order

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
)

const (
	// MaxRefunds is how many refunds an order can have before Lapse makes no more, failed ones included.
	MaxRefunds = 100
	// RefundPrefix starts the reference of each refund that Lapse makes.
	RefundPrefix = "lapse_"
)

// CreateRefund returns all or part of a payment through its provider.
type CreateRefund struct {
	ID string
	// RefundID is the caller's own. It makes a repeat safe, also after the database was restored.
	RefundID string
	// PaymentID may be empty if only one payment can be meant. Amount is zero for all that is left of it.
	PaymentID string
	Amount    int64
	IfVersion int64
	Reason    string
	Actor     Actor
}

func (c CreateRefund) orderID() string { return c.ID }

func (c CreateRefund) paymentID() string { return c.PaymentID }

func (c CreateRefund) apply(d *Decision) *Refusal {
	if known := d.Refunds.first(func(r Refund) bool { return r.ID == c.RefundID }); known != nil {
		return c.repeat(d, known)
	}
	p, refusal := c.choosePayment(d)
	if refusal != nil {
		return refusal
	}
	d.Payment = &p
	reference := p.refundReference(c.RefundID)
	if forgotten := d.Refunds.first(func(r Refund) bool { return r.Reference == reference }); forgotten != nil {
		// A restored database has heard of it from the provider.
		if refusal = c.repeat(d, forgotten); refusal == nil {
			forgotten.ID, forgotten.Reason = c.RefundID, Text(c.Reason)
		}
		return refusal
	}
	if refusal = cmp.Or(d.requireVersion(c.IfVersion), c.admit(d, p)); refusal == nil {
		d.startRefund(p, Refund{ID: c.RefundID, Reference: reference, Amount: cmp.Or(c.Amount, d.Refunds.Room(p)), Reason: Text(c.Reason)}, c.Actor)
	}
	return refusal
}

func (c CreateRefund) repeat(d *Decision, known *Refund) *Refusal {
	if d.Refund = known; cmp.Or(c.PaymentID, known.PaymentID) != known.PaymentID || cmp.Or(c.Amount, known.Amount) != known.Amount {
		return d.conflict(CodeRefundConflict, fmt.Sprintf(
			"A refund with this id is already stored, as %d %s of the payment %s. Nothing was changed.", known.Amount, known.Currency, known.PaymentID))
	}
	return nil
}

func (c CreateRefund) choosePayment(d *Decision) (Payment, *Refusal) {
	candidates := d.paymentsThat(func(p Payment) bool { return p.PaymentID == c.PaymentID || c.PaymentID == "" && p.Trade != "" })
	if counting := slices.DeleteFunc(slices.Clone(candidates), func(p Payment) bool { return !p.Counts() }); len(counting) > 0 {
		candidates = counting
	}
	switch {
	case len(candidates) == 1:
		return candidates[0], nil
	case len(candidates) > 1:
		return Payment{}, Invalid("payment_id", "is required, because the order has several payments")
	case c.PaymentID != "":
		return Payment{}, paymentNotFound()
	}
	return Payment{}, d.notRefundable()
}

func (c CreateRefund) admit(d *Decision, p Payment) *Refusal {
	switch room := d.Refunds.Room(p); {
	case !d.canReach(p):
		return d.notRefundable()
	case p.Counts() && d.Order.Status != Paid:
		return d.conflict(CodeOrderPending, "The payment is a part of an order that is still pending. Cancel the order first.")
	case p.Resolution == ResolutionRefunded && !p.ResolvedByRefund:
		return d.alreadyResolved()
	case p.Disputed:
		return d.disputed()
	case room == 0 || c.Amount > room:
		return d.conflict(CodeRefundTooLarge, fmt.Sprintf("Of the %d %s that were charged, %d can still be refunded.", p.Amount, p.Currency, room))
	case p.Flagged && p.Refund.MayHaveLeft() && p.Refund.Status != RefundSucceeded:
		return d.requireMoney(p)
	case d.Refunds.sum(p, Refund.IsUnsure) > 0: // The shop has heard refund.failed, so this may be its second try.
		return d.conflict(CodeRefundPending, "An earlier refund of the payment may still go through. Look it up at the provider.")
	case c.Amount == 0 && p.HasRefunds && room == p.Amount:
		return Invalid("amount", "is required, because some of the payment was refunded at its provider, which does not say how much")
	}
	return d.requireRoomForRefund()
}

// MayRefund reports whether [CreateRefund] would return some of a payment, given that the provider is configured.
func (o *Order) MayRefund(p Payment, refunds Refunds) bool {
	d := Decision{State: State{Order: *o, Refunds: refunds}, env: Env{Settings: Settings{Providers: map[Provider]ProviderRules{p.Provider: {}}}}}
	return CreateRefund{Amount: 1}.admit(&d, p) == nil
}

// Refundable reports whether [RequestRefund] would start a refund, given that the provider is configured.
func (p Payment) Refundable() bool {
	return p.Flagged && p.Trade != "" && p.Amount > 0 && !p.TakenBack() && !p.Refund.MayHaveLeft()
}

// RequestRefund returns all of a flagged payment. It needs no id, as it starts nothing new unless the last attempt has failed.
type RequestRefund struct {
	ID        string
	PaymentID string
	IfVersion int64
	Note      string
	Actor     Actor
}

func (c RequestRefund) orderID() string { return c.ID }

func (c RequestRefund) paymentID() string { return c.PaymentID }

func (c RequestRefund) apply(d *Decision) *Refusal {
	i := d.findPayment(c.PaymentID)
	if i < 0 {
		return paymentNotFound()
	}
	p := d.Payments[i]
	d.Payment = &p
	switch {
	case p.Refund.ID != "" && p.Refund.Status != RefundFailed && d.Refunds.Room(p) == 0:
	case p.Resolution != "":
		return d.alreadyResolved()
	case d.requireVersion(c.IfVersion) != nil:
		return d.requireVersion(c.IfVersion)
	case !p.Flagged:
		return d.conflict(CodePaymentNotFlagged, "This payment counts towards the order. To return it all the same, create a refund with an id.")
	case d.requireMoney(p) != nil:
		return d.requireMoney(p)
	case !p.Refundable() || !d.canReach(p):
		return d.notRefundable()
	case d.requireRoomForRefund() != nil:
		return d.requireRoomForRefund()
	default:
		d.refundFlagged(p, c.Actor, c.Note)
		p = d.payment(p.PaymentID)
	}
	return nil
}

// canReach reports whether Lapse can ask a provider to return the payment.
func (d *Decision) canReach(p Payment) bool {
	_, isConfigured := d.env.Providers[p.Provider]
	return p.Trade != "" && isConfigured
}

func (d *Decision) notRefundable() *Refusal {
	return d.conflict(CodeNotRefundable, "Lapse refunds only money that came through a trade at a configured provider.")
}

func (d *Decision) disputed() *Refusal {
	return d.conflict(CodePaymentDisputed, "The buyer has disputed the payment at its provider, so it can be neither accepted nor refunded.")
}

func (d *Decision) requireRoomForRefund() *Refusal {
	if len(d.Refunds) < MaxRefunds {
		return nil
	}
	return d.conflict(CodeTooManyRefunds, fmt.Sprintf("An order can have %d refunds, failed ones included. Make this one at the provider.", MaxRefunds))
}

// requireMoney refuses unless all of a flagged payment is still with the shop.
func (d *Decision) requireMoney(p Payment) *Refusal {
	switch {
	case p.Refund.MayHaveLeft() && p.Refund.Status != RefundSucceeded:
		return d.conflict(CodeRefundPending, "The payment's refund may still go through.")
	case p.Disputed:
		return d.disputed()
	case p.HasRefunds || p.Refund.MayHaveLeft():
		return d.conflict(CodeAlreadyRefunded, "The payment was refunded, in whole or in part. Resolve it as refunded or dismissed.")
	}
	return nil
}

// refundIfAutomatic leaves to a person any money that the order may be relying on.
func (d *Decision) refundIfAutomatic(p Payment) {
	if !p.Refundable() || p.Refund.Status != "" || !slices.Contains(d.env.Providers[p.Provider].AutoRefund, p.Outcome) {
		return
	}
	t := d.tradeOf(p)
	// The shop may have reported this same money under an id of its own, or under its own name for the provider.
	mayBeSame := func(other Payment) bool {
		isUndecided := other.Trade == "" && (other.Resolution == "" || other.Resolution == ResolutionAccepted)
		fits := p.Outcome == OutcomeDuplicate || other.Amount == p.Amount || other.Amount == p.Value()
		return isUndecided && (t.goesBy(other.PaymentID) || d.mayBeAt(t, other.Provider) && fits)
	}
	hasGoneBack := func(other Payment) bool {
		return other.Counts() && (other.TakenBack() || d.Refunds.committed(other) > 0)
	}
	lacksMoney := d.Order.Status == Paid && (d.Order.Balance() > 0 || slices.ContainsFunc(d.Payments, hasGoneBack))
	if !lacksMoney && !slices.ContainsFunc(d.Payments, mayBeSame) {
		d.refundFlagged(p, ByChecker, "")
	}
}

func (d *Decision) tradeOf(p Payment) *Trade {
	return d.findTrade(TradeKey{p.Provider, string(p.Trade)})
}

// refundReference follows from what a repeat has too. So a database that is restored from a backup finds the refunds that it has forgotten.
func refundReference(format string, provider Provider, payment, attempt string) Text {
	digest := sha256.Sum256(fmt.Appendf(nil, format, provider, payment, attempt))
	return Text(fmt.Sprintf("%s%x", RefundPrefix, digest[:12]))
}

func (p Payment) refundReference(refundID string) Text {
	return refundReference("%q %q id %q", p.Provider, string(p.Trade), refundID)
}

// UnusedID is a numbered id for a new refund of the payment. It passes over those that a restored database has only heard of.
func (rs Refunds) UnusedID(p Payment, prefix string) string {
	for n := rs.NextNumber(); ; n++ {
		id := fmt.Sprint(prefix, n)
		if rs.first(func(r Refund) bool { return r.ID == id || r.Reference == p.refundReference(id) }) == nil {
			return id
		}
	}
}

func (d *Decision) refundFlagged(p Payment, actor Actor, note string) {
	reference := refundReference("%q %q %q", p.Provider, p.PaymentID, string(p.Refund.ID))
	d.startRefund(p, Refund{ID: string(reference), Reference: reference, Amount: p.Amount, Reason: Text(note)}, actor)
}

func (d *Decision) startRefund(p Payment, r Refund, actor Actor) {
	r.Source, r.DueAt = RefundByLapse, d.env.Now
	d.Refund = d.addRefund(p, r)
	leavesAmountPaid := p.Flagged && p.IsOpenPart()
	if p.Summed = p.Summed.with(string(r.Reference)); p.Flagged {
		p.Refund = d.Refund.attempt()
	}
	d.putPayment(p)
	if detail := (Detail{Note: string(r.Reason), Payment: &p, Refund: new(*d.Refund)}); leavesAmountPaid {
		d.Order.AmountPaid -= p.Value() // It is on its way back, so it must not help to pay the order.
		d.change(RefundWasRequested, actor, detail)
	} else {
		d.emit(RefundWasRequested, actor, detail)
	}
}
