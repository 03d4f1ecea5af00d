package order

import "time"

// MoveDeadline lengthens or shortens a pending order, and clears a hold.
type MoveDeadline struct {
	ID        string
	Expires   When
	IfVersion int64
	Note      string
	Actor     Actor
}

func (c MoveDeadline) orderID() string { return c.ID }

func (c MoveDeadline) apply(d *Decision) *Refusal {
	if refusal := d.requireVersion(c.IfVersion); refusal != nil {
		return refusal
	}
	if refusal := d.require(Pending); refusal != nil {
		return refusal
	}
	expiresAt := c.Expires.from(d.env.Now)
	if expiresAt == d.Order.ExpiresAt && !d.Order.Held.Active() {
		return nil
	}
	return d.restart(expiresAt, OrderDeadlineChanged, c.Actor, Detail{Note: c.Note})
}

// ExtendBy adds to the time that a pending order has left, which is none if its
// deadline has passed. So it never shortens an order.
type ExtendBy struct {
	ID        string
	By        time.Duration
	IfVersion int64
	Note      string
	Actor     Actor
}

func (c ExtendBy) orderID() string { return c.ID }

func (c ExtendBy) apply(d *Decision) *Refusal {
	expires := When{At: max(d.Order.ExpiresAt, d.env.Now).Add(c.By)}
	return MoveDeadline{Expires: expires, IfVersion: c.IfVersion, Note: c.Note, Actor: c.Actor}.apply(d)
}

// Extend gives a pending order more time if it expires before ExpiringBefore.
// It never shortens one, and passes over all others without a refusal.
type Extend struct {
	ID             string
	ExpiringBefore Time
	ExpiresAt      Time
	Note           string
	Actor          Actor
}

func (c Extend) orderID() string { return c.ID }

func (Extend) reads() Parts { return WithTimers }

func (c Extend) apply(d *Decision) *Refusal {
	if d.Order.Status != Pending || d.Order.ExpiresAt >= c.cutoff() {
		return nil
	}
	return d.restart(c.ExpiresAt, OrderDeadlineChanged, c.Actor, Detail{Note: c.Note})
}

// cutoff is the earliest deadline that Extend leaves alone.
func (c Extend) cutoff() Time { return min(c.ExpiringBefore, c.ExpiresAt) }

// Reopen makes a closed order pending again.
type Reopen struct {
	ID        string
	Expires   When
	IfVersion int64
	Note      string
	Actor     Actor
}

func (c Reopen) orderID() string { return c.ID }

func (c Reopen) apply(d *Decision) *Refusal {
	if refusal := d.requireVersion(c.IfVersion); refusal != nil {
		return refusal
	}
	if refusal := d.require(Closed); refusal != nil {
		return refusal
	}
	return d.restart(c.Expires.from(d.env.Now), OrderReopened, c.Actor, Detail{PreviousStatus: Closed, Note: c.Note})
}

// restart starts the countdown afresh, with the grace that the order had.
func (d *Decision) restart(expiresAt Time, kind EventType, actor Actor, detail Detail) *Refusal {
	if refusal := requireFuture(expiresAt, d.env.Now); refusal != nil {
		return refusal
	}
	d.enter(Pending)
	d.setDeadline(expiresAt, d.Order.Grace())
	d.change(kind, actor, detail)
	return nil
}

func (d *Decision) setDeadline(expiresAt Time, grace time.Duration) {
	o := &d.Order
	o.ExpiresAt = expiresAt
	o.ClosesAt = expiresAt.Add(grace)
	o.DueAt = o.ClosesAt
	d.followDeadline()
}

func requireFuture(expiresAt, now Time) *Refusal {
	if expiresAt > now {
		return nil
	}
	return Invalid("expires_at", "is in the past; the server's time is "+now.String())
}
