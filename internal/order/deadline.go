package order

import (
	"cmp"
	"slices"
	"time"
)

// MoveDeadline lengthens or shortens a pending order. It clears a hold, unless the order is in doubt, and undoes a [Confirm].
// With a Policy, the order takes the terms that a new order would get. Without one, it keeps those that are not given.
type MoveDeadline struct {
	ID     string
	Policy PolicyName
	Terms
	IfVersion int64
	Note      string
	Actor     Actor
}

func (c MoveDeadline) orderID() string { return c.ID }

func (c MoveDeadline) apply(d *Decision) (refusal *Refusal) {
	if refusal := cmp.Or(d.requireVersion(c.IfVersion), d.require(Pending)); refusal != nil {
		return refusal
	}
	terms, policy := c.Terms, cmp.Or(c.Policy, d.Order.Policy)
	if c.Policy != "" {
		if terms, refusal = d.env.complete(terms, policy); refusal != nil {
			return refusal
		}
	}
	if policy == d.Order.Policy && d.hasTerms(terms) && (!d.Order.Held.Active() || d.Order.InDoubt) {
		return nil
	}
	if refusal := d.restart(terms); refusal != nil {
		return refusal
	}
	d.Order.Policy = policy
	d.change(OrderDeadlineChanged, c.Actor, Detail{Note: c.Note})
	return nil
}

// ExtendBy adds to the time that a pending order has left, which is none if its
// deadline has passed, or no longer applies because it is confirmed.
type ExtendBy struct {
	ID        string
	By        time.Duration
	IfVersion int64
	Note      string
	Actor     Actor
}

func (c ExtendBy) orderID() string { return c.ID }

// Deadline is the one that the order would get.
func (c ExtendBy) Deadline(o *Order, now Time) Time { return c.expires(o, now).from(now) }

func (c ExtendBy) expires(o *Order, now Time) When {
	if o.CountsDown() && o.ExpiresAt > now {
		return When{At: o.ExpiresAt.Add(c.By)}
	}
	return When{After: c.By}
}

func (c ExtendBy) apply(d *Decision) *Refusal {
	return MoveDeadline{Terms: Terms{Expires: c.expires(&d.Order, d.env.Now)}, IfVersion: c.IfVersion, Note: c.Note, Actor: c.Actor}.apply(d)
}

// Extend gives an order that counts down more time if it expires before ExpiringBefore.
// It never shortens one, and passes over all others without a refusal.
type Extend struct {
	ID             string
	ExpiringBefore Time
	ExpiresAt      Time
	Note           string
	Actor          Actor
}

func (c Extend) orderID() string { return c.ID }

func (Extend) reads() Parts { return WithTimers | WithTrades | WithPayments }

func (c Extend) apply(d *Decision) *Refusal {
	if !d.Order.CountsDown() || d.Order.ExpiresAt >= c.Cutoff() {
		return nil
	}
	return MoveDeadline{Terms: Terms{Expires: When{At: c.ExpiresAt}}, Note: c.Note, Actor: c.Actor}.apply(d)
}

// Cutoff is the earliest deadline that Extend leaves alone.
func (c Extend) Cutoff() Time { return min(c.ExpiringBefore, c.ExpiresAt) }

// Reopen makes a closed order pending again. Its parts that nobody has resolved count again, and so do late ones.
type Reopen struct {
	ID        string
	Expires   When
	IfVersion int64
	Note      string
	Actor     Actor

	asked bool
}

func (c Reopen) orderID() string { return c.ID }

func (c Reopen) afterAsking() Command {
	c.asked = true
	return c
}

func (c Reopen) apply(d *Decision) *Refusal {
	if refusal := cmp.Or(d.requireVersion(c.IfVersion), d.require(Closed)); refusal != nil {
		return refusal
	}
	if !c.asked {
		if refusal := d.askFirst(slices.Concat(d.openParts(), d.lateParts())...); refusal != nil {
			return refusal
		}
	}
	if refusal := d.restart(Terms{Expires: c.Expires}); refusal != nil {
		return refusal
	}
	d.flagParts(false)
	d.change(OrderReopened, c.Actor, Detail{PreviousStatus: Closed, Note: c.Note})
	for _, part := range d.lateParts() {
		if outcome := d.outcomeOf(part); outcome == OutcomePartial || outcome == OutcomeAccepted {
			d.receive(part, c.Actor, Detail{})
		}
	}
	return nil
}

// Confirm lifts a pending order's deadline, as for cash on delivery. The order
// can then be paid or cancelled by the shop, and nothing else ends it.
type Confirm struct {
	ID        string
	IfVersion int64
	Note      string
	Actor     Actor
}

func (c Confirm) orderID() string { return c.ID }

func (c Confirm) apply(d *Decision) *Refusal {
	refusal := cmp.Or(d.requireVersion(c.IfVersion), d.require(Pending))
	if refusal == nil && !d.Order.Confirmed() {
		c.confirm(d, d.env.Now)
	}
	return refusal
}

func (c Confirm) confirm(d *Decision, at Time) {
	d.Order.ConfirmedAt = at
	d.enter(Pending)
	d.change(OrderConfirmed, c.Actor, Detail{Note: c.Note})
}

// restart starts the countdown afresh.
func (d *Decision) restart(terms Terms) *Refusal {
	if refusal := RequireFuture(terms.Expires.from(d.env.Now), d.env.Now); refusal != nil {
		return refusal
	}
	d.Order.ConfirmedAt = 0
	d.enter(Pending)
	d.setTerms(terms, d.env.Now)
	return nil
}

// RequireFuture refuses a deadline that has passed.
func RequireFuture(expiresAt, now Time) *Refusal {
	if expiresAt > now {
		return nil
	}
	return Invalid("expires_at", "is in the past; the server's time is "+now.String())
}
