package order

import "cmp"

// Hold describes an order that the payment check or a trade keeps open past ClosesAt.
// The zero Hold means not held.
type Hold struct {
	Since       Time       `json:"since" gorm:"column:held_since"`
	Reason      HoldReason `json:"reason" gorm:"column:held_reason"`
	NextCheckAt Time       `json:"next_check_at"`
}

// Active reports whether the order is held.
func (h Hold) Active() bool { return h.Since != 0 }

// HoldReason says why an order is held.
type HoldReason string

const (
	HeldByShop     HoldReason = "wait"
	HeldUnclear    HoldReason = "no_clear_answer"
	HeldOnPayment  HoldReason = "payment_flagged"
	HeldOnPart     HoldReason = "part_paid"
	HeldOnTrade    HoldReason = "trade_open"
	HeldOnProvider HoldReason = "provider_unclear"
)

// holdUntil makes only the start of a hold a change: a long outage must not write an event for every attempt.
func (d *Decision) holdUntil(next Time, reason HoldReason, detail Detail) {
	o := &d.Order
	starting := !o.Held.Active()
	o.Held = Hold{Since: cmp.Or(o.Held.Since, d.env.Now), Reason: reason, NextCheckAt: next}
	if starting {
		d.change(OrderHeld, ByChecker, detail)
	}
}
