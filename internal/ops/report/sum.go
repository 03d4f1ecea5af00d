package report

import (
	"cmp"
	"math/big"
	"slices"
	"time"
)

// Amount is a sum of minor units, which can pass 64 bits.
type Amount struct{ units *big.Int }

func amountOf(units int64) Amount { return Amount{big.NewInt(units)} }

// Int must not be changed.
func (a Amount) Int() *big.Int { return cmp.Or(a.units, zero) }

var zero = new(big.Int)

func (a Amount) MarshalJSON() ([]byte, error) { return a.Int().MarshalJSON() }

func (a *Amount) UnmarshalJSON(text []byte) error {
	a.units = new(big.Int)
	return a.units.UnmarshalJSON(text)
}

func (a *Amount) add(other Amount) {
	if other.Int().Sign() != 0 {
		a.units = new(big.Int).Add(a.Int(), other.Int())
	}
}

// Sum is some orders, and what they are for.
type Sum struct {
	Orders int64  `json:"orders"`
	Amount Amount `json:"amount"`
}

func (s *Sum) add(other Sum) {
	if other.Orders > 0 {
		s.Orders += other.Orders
		s.Amount.add(other.Amount)
	}
}

// Outcomes is how orders stand now. Created is the sum of the other four.
type Outcomes struct {
	Created   Sum `json:"created"`
	Paid      Sum `json:"paid"`
	TimedOut  Sum `json:"timed_out"`
	Cancelled Sum `json:"cancelled"`
	Pending   Sum `json:"pending"`
	// Those are list prices. These are the payments of all the orders, in each order's own currency. Kept is Charged less Refunded.
	Charged  Amount `json:"charged"`
	Refunded Amount `json:"refunded"`
	Kept     Amount `json:"kept"`
}

// All lists the five in their order.
func (o *Outcomes) All() []*Sum {
	return []*Sum{&o.Created, &o.Paid, &o.TimedOut, &o.Cancelled, &o.Pending}
}

// Add adds other to o.
func (o *Outcomes) Add(other *Outcomes) {
	sums := o.All()
	for i, sum := range other.All() {
		sums[i].add(*sum)
	}
	o.Charged.add(other.Charged)
	o.Refunded.add(other.Refunded)
	o.Kept.add(other.Kept)
}

const day = 24 * time.Hour

// timeouts are the ones that a report can try out, and so the steps of a [curve].
// Summaries store a step by its place here, so a change needs a migration that empties them.
var timeouts = []time.Duration{
	30 * time.Second, time.Minute, 2 * time.Minute, 3 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 20 * time.Minute,
	30 * time.Minute, 45 * time.Minute, time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	day, 2 * day, 3 * day, 5 * day, 7 * day, 14 * day, 30 * day,
}

// curve is a histogram of times from an order's creation. It holds only the steps that have orders, in any sequence.
type curve []step

// step is the orders whose time was at most timeouts[Index], and above the one before. The last index is for all longer times.
type step struct {
	Index int `json:"step"`
	Sum
	// Seconds is the sum of their times.
	Seconds float64 `json:"seconds"`
}

func stepOf(one Sum, length time.Duration) step {
	index, _ := slices.BinarySearch(timeouts, length)
	return step{index, one, max(length, 0).Seconds()}
}

func (c *curve) add(steps ...step) {
	for _, s := range steps {
		if i := slices.IndexFunc(*c, func(known step) bool { return known.Index == s.Index }); i >= 0 {
			(*c)[i].add(s.Sum)
			(*c)[i].Seconds += s.Seconds
		} else {
			*c = append(*c, s)
		}
	}
}

// between joins the steps from first to last.
func (c curve) between(first, last int) (joined step) {
	for _, s := range c {
		if first <= s.Index && s.Index <= last {
			joined.add(s.Sum)
			joined.Seconds += s.Seconds
		}
	}
	return joined
}

func (c curve) upTo(index int) step { return c.between(0, index) }

func (c curve) beyond(index int) step { return c.between(index+1, len(timeouts)) }

// longerThan is how many seconds these orders together took more than timeout each. It is negative for less.
func (s step) longerThan(timeout time.Duration) float64 {
	return s.Seconds - float64(s.Orders)*timeout.Seconds()
}
