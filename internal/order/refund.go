package order

import (
	"cmp"
	"slices"
)

// RefundStatus is pending, and then one of the other two. A provider can undo either of those.
type RefundStatus string

const (
	RefundPending   RefundStatus = "pending"
	RefundSucceeded RefundStatus = "succeeded"
	RefundFailed    RefundStatus = "failed"
)

// RefundSource is who has sent the money back.
type RefundSource string

const (
	RefundByLapse RefundSource = "lapse"
	// RefundAtProvider is one that Lapse has only heard of, such as one made in the provider's dashboard.
	RefundAtProvider RefundSource = "provider"
	// RefundByPerson stands for a payment that was resolved as refunded, and of which no provider gives the sum.
	RefundByPerson RefundSource = "person"
)

// RefundProgress is how far a refund has got.
type RefundProgress struct {
	Status      RefundStatus `json:"status"`
	RequestedAt Time         `json:"requested_at"`
	// FinishedAt is zero for a refund that is pending, and for a failed one that may yet go through.
	FinishedAt Time `json:"finished_at"`
}

// MayHaveLeft reports whether money has left, or still may.
func (r RefundProgress) MayHaveLeft() bool {
	return r.Status != "" && (r.Status != RefundFailed || r.FinishedAt == 0)
}

// IsUnsure reports whether Lapse has given up waiting for a refund that may yet go through.
func (r RefundProgress) IsUnsure() bool { return r.Status == RefundFailed && r.MayHaveLeft() }

// Refund is money that goes back to the buyer, of one payment.
type Refund struct {
	ID      string `json:"id"`
	OrderID string `json:"order_id" gorm:"primaryKey"`
	// Number rises with each of the order's refunds.
	Number    int64    `json:"-" gorm:"primaryKey;autoIncrement:false"`
	PaymentID string   `json:"payment_id"`
	Provider  Provider `json:"provider"`
	// Reference is how its provider knows it. Lapse's own is stored before any call, so a refund that was sent can always be found again.
	Reference Text         `json:"reference"`
	Source    RefundSource `json:"source"`
	Amount    int64        `json:"amount"`
	Currency  string       `json:"currency"`
	// Reason is why it was asked for, and FailureReason why it failed.
	Reason        Text `json:"reason"`
	FailureReason Text `json:"failure_reason"`
	RefundProgress

	// LeftAt is when it succeeded, and CameBackAt when that was undone. Each is a row of the ledger.
	LeftAt     Time `json:"-"`
	CameBackAt Time `json:"-"`
	// DueAt is when its provider is next to be called, or zero for never. Tries counts the calls since the last final answer.
	DueAt Time `json:"-"`
	Tries int  `json:"-"`
	// Heard is the answer to the last call.
	Heard RefundState `json:"-"`
}

// RefundAttempt is what a flagged payment shows of Lapse's latest [Refund] of it. The zero RefundAttempt means none.
type RefundAttempt struct {
	ID     Text `json:"id"`     // its Reference
	Reason Text `json:"reason"` // its FailureReason
	RefundProgress
}

func (r *Refund) attempt() RefundAttempt {
	return RefundAttempt{r.Reference, r.FailureReason, r.RefundProgress}
}

// Refunds is an order's, oldest first.
type Refunds []Refund

// first is nil if there is none. [Decide] has copied the refunds, so a command may change them in place.
func (rs Refunds) first(matches func(Refund) bool) *Refund {
	if i := slices.IndexFunc(rs, matches); i >= 0 {
		return &rs[i]
	}
	return nil
}

// NextNumber is the one that a new refund gets.
func (rs Refunds) NextNumber() int64 {
	if len(rs) == 0 {
		return 1
	}
	return rs[len(rs)-1].Number + 1
}

func (rs Refunds) sum(p Payment, counts func(Refund) bool) (sum int64) {
	for _, r := range rs {
		if r.PaymentID == p.PaymentID && counts(r) {
			sum += r.Amount
		}
	}
	return sum
}

func (rs Refunds) succeeded(p Payment) int64 {
	return rs.sum(p, func(r Refund) bool { return r.Status == RefundSucceeded })
}

// committed is what has left of a payment, or still may.
func (rs Refunds) committed(p Payment) int64 { return rs.sum(p, Refund.MayHaveLeft) }

// Room is how much of a payment can still be refunded.
func (rs Refunds) Room(p Payment) int64 {
	return max(0, p.Amount-max(rs.committed(p), p.AmountRefunded))
}

// addRefund stores a new refund of a payment, as pending.
func (d *Decision) addRefund(p Payment, r Refund) *Refund {
	r.OrderID, r.Number, r.PaymentID, r.Provider, r.Currency = p.OrderID, d.Refunds.NextNumber(), p.PaymentID, p.Provider, p.Currency
	r.Status, r.RequestedAt = RefundPending, cmp.Or(r.RequestedAt, d.env.Now)
	d.Refunds = append(d.Refunds, r)
	return &d.Refunds[len(d.Refunds)-1]
}

func (d *Decision) payment(id string) Payment { return d.Payments[d.findPayment(id)] }

func (d *Decision) refundSucceeded(r *Refund, at Time) {
	if r.Status == RefundSucceeded {
		return
	}
	r.Status, r.FailureReason, r.FinishedAt, r.LeftAt, r.CameBackAt = RefundSucceeded, "", at, cmp.Or(r.LeftAt, at), 0
	p := d.payment(r.PaymentID)
	returned := d.Refunds.succeeded(p)
	p.AmountRefunded, p.HasRefunds = max(p.AmountRefunded, min(returned, p.Amount)), true
	resolves := p.Flagged && r.Source == RefundByLapse && returned >= p.Amount
	if resolves {
		p.Resolution, p.ResolvedByRefund, p.Flagged = ResolutionRefunded, true, false
	}
	if p = d.tellOfRefund(RefundHasSucceeded, p, r, r.Amount); resolves {
		d.emit(PaymentResolved, ByProvider(p.Provider), Detail{Payment: &p})
	}
}

// refundFailed has a zero finishedAt if the refund may yet go through.
func (d *Decision) refundFailed(r *Refund, reason string, finishedAt Time) {
	if r.Status == RefundFailed && (r.FinishedAt == 0) == (finishedAt == 0) {
		return
	}
	p, hadLeft, cameBack := d.payment(r.PaymentID), r.Status == RefundSucceeded, int64(0)
	r.Status, r.FailureReason, r.FinishedAt = RefundFailed, Text(reason), finishedAt
	if hadLeft {
		r.CameBackAt, cameBack = d.env.Now, r.Amount
	}
	if hadLeft && r.Source == RefundByLapse { // Word of any other has come with the provider's own sum.
		p.AmountRefunded = min(d.Refunds.succeeded(p), p.Amount)
		p.HasRefunds = p.AmountRefunded > 0
	}
	if hadLeft && p.ResolvedByRefund {
		p.Resolution, p.ResolvedByRefund, p.Flagged = "", false, true
	}
	d.tellOfRefund(RefundHasFailed, p, r, -cameBack)
}

// tellOfRefund stores a payment of which a refund has changed, and writes the event. The buyer has got moved more than before.
func (d *Decision) tellOfRefund(kind EventType, p Payment, r *Refund, moved int64) Payment {
	if r.Reference != "" && r.Reference == p.Refund.ID {
		p.Refund = r.attempt()
	}
	d.putPayment(p)
	if detail := (Detail{Payment: &p, Refund: new(*r)}); moved != 0 && p.Counts() && p.Currency == d.Order.Currency {
		d.Order.AmountRefunded += moved
		d.change(kind, ByProvider(p.Provider), detail)
	} else {
		d.emit(kind, ByProvider(p.Provider), detail)
	}
	return p
}
