package order

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// MaxTrades bounds an order's trades, finished ones included.
const MaxTrades = 20

// TradeStatus is open, and then one of the other two. A closed trade still becomes paid if money turns up. See also [Trade.Unseen].
type TradeStatus string

const (
	TradeOpen   TradeStatus = "open"
	TradePaid   TradeStatus = "paid"
	TradeClosed TradeStatus = "closed"
)

// TradeKey is how a provider knows a trade.
type TradeKey struct {
	Provider  Provider `json:"provider" gorm:"primaryKey"`
	Reference string   `json:"reference" gorm:"primaryKey"`
}

// Trade is one way to pay an order that the shop has opened at a provider. While
// an order has an open trade, it waits for that trade and has no due time of its own.
type Trade struct {
	OrderID string `json:"order_id"`
	TradeKey
	Status TradeStatus `json:"status"`
	// ExpiresAt is the deadline that the shop gave the provider, if it said.
	ExpiresAt Time `json:"expires_at"`
	CreatedAt Time `json:"created_at" gorm:"autoCreateTime:false"`
	PaymentID Text `json:"payment_id"`
	// LastAnswer is what the provider last said of the trade or its refund, or why it said nothing.
	LastAnswer   Text `json:"last_answer"`
	LastAnswerAt Time `json:"last_answer_at"`

	// DueAt is when the provider is next to be called, or zero for never. followTrades derives it and Lane.
	DueAt Time `json:"-"`
	Lane  Lane `json:"-"`
	// RetryAt is the end of the back-off, and Tries the calls since the work began.
	RetryAt Time `json:"-"`
	Tries   int  `json:"-"`
	// LeaseUntil is set while a call is under way. No other may begin before then.
	LeaseUntil Time `json:"-"`
	// Refunding is true until the provider has given the outcome of the payment's refund.
	Refunding bool `json:"-"`
	// RefundRefused is true if the last answer refused the refund, and an earlier call's outcome is unknown.
	RefundRefused bool `json:"-"`
	// Unseen is true if the trade counts as closed only because its provider never knew it. Its reference
	// can then still be used, so registering it with a new deadline opens it again.
	Unseen bool `json:"-"`
	// SyncedAt is when the buyer last had the provider asked.
	SyncedAt Time `json:"-"`
}

// Lane is a kind of call to a provider. Each has its own workers, so that none starves another.
type Lane string

const (
	// LaneDue is the first call for an order whose time is up.
	LaneDue Lane = "due"
	// LaneEnded is the first call for an order that has ended, or for a refund.
	LaneEnded Lane = "ended"
	LaneRetry Lane = "retry"
)

// Topic is where a provider's calls of this kind wait.
func (l Lane) Topic(provider Provider) Topic {
	return Topic("trades." + string(provider) + "." + string(l))
}

// Topic is where the trade waits.
func (t Trade) Topic() Topic { return t.Lane.Topic(t.Provider) }

// ProviderRules is what the rules need to know of a configured provider.
type ProviderRules struct {
	// Margin is how long after its deadline a trade that the provider does not know may still appear.
	Margin time.Duration
	// AutoRefund is the outcomes whose payments are refunded unasked.
	AutoRefund []Outcome
}

// NewTrade is a trade as the shop registers it.
type NewTrade struct {
	TradeKey
	ExpiresAt Time
}

// AddTrade registers a trade. For an order that has ended it is both refused and stored, and so gets closed.
type AddTrade struct {
	ID string
	NewTrade
}

func (c AddTrade) orderID() string { return c.ID }

func (c AddTrade) newTrades() []NewTrade { return []NewTrade{c.NewTrade} }

func (c AddTrade) apply(d *Decision) *Refusal {
	if refusal := d.admitTrades(c.ID, c.newTrades()); refusal != nil {
		return refusal
	}
	d.NewTrade = d.findTrade(c.TradeKey) == nil
	d.addTrades(c.newTrades())
	d.Trade = d.findTrade(c.TradeKey)
	return d.require(Pending)
}

// admitTrades refuses trades that the order cannot take, and changes nothing.
func (d *Decision) admitTrades(orderID string, trades []NewTrade) *Refusal {
	count := len(d.Trades)
	for _, trade := range trades {
		if owner := cmp.Or(d.env.TradeOwners[trade.TradeKey], orderID); owner != orderID {
			return &Refusal{Code: CodeTradeTaken, Message: fmt.Sprintf("The trade %s belongs to the order %s.", trade.Reference, owner)}
		}
		if d.findTrade(trade.TradeKey) == nil {
			count++
		}
	}
	if count > MaxTrades {
		return d.conflict(CodeTooManyTrades, fmt.Sprintf("An order can have %d trades. This one was not stored, so close it yourself.", MaxTrades))
	}
	return nil
}

func (d *Decision) addTrades(trades []NewTrade) {
	for _, trade := range trades {
		if known := d.findTrade(trade.TradeKey); known != nil {
			known.ExpiresAt = max(known.ExpiresAt, trade.ExpiresAt) // The later is the safer.
			if known.Unseen && d.env.Now < d.goneAt(known) {
				known.Status, known.Unseen, known.RetryAt = TradeOpen, false, d.env.Now
			}
			continue
		}
		d.Trades = append(d.Trades, Trade{
			OrderID: d.Order.ID, TradeKey: trade.TradeKey, Status: TradeOpen, ExpiresAt: trade.ExpiresAt, CreatedAt: d.env.Now, RetryAt: d.env.Now,
		})
	}
}

// goneAt is when a trade that its provider does not know can no longer appear.
func (d *Decision) goneAt(t *Trade) Time {
	return cmp.Or(t.ExpiresAt, d.Order.ExpiresAt).Add(d.env.Providers[t.Provider].Margin)
}

// findTrade is nil if there is none. [Decide] has copied the trades, so a command may change them in place.
func (d *Decision) findTrade(key TradeKey) *Trade {
	if i := slices.IndexFunc(d.Trades, func(t Trade) bool { return t.TradeKey == key }); i >= 0 {
		return &d.Trades[i]
	}
	return nil
}

// HasOpenTrades reports whether the buyer may still be able to pay at a provider.
func (s *State) HasOpenTrades() bool {
	return slices.ContainsFunc(s.Trades, func(t Trade) bool { return t.Status == TradeOpen })
}

// followTrades comes after every command. It works out when each trade needs a call, and lets the order fall due only when none is open.
func (d *Decision) followTrades() {
	o := &d.Order
	var nextCall Time
	for i := range d.Trades {
		t := &d.Trades[i]
		switch t.DueAt, t.Lane = max(t.RetryAt, t.LeaseUntil), LaneEnded; {
		case t.Status == TradeOpen && o.CountsDown():
			t.DueAt, t.Lane = max(t.DueAt, o.ClosesAt), LaneDue
			nextCall = min(cmp.Or(nextCall, t.DueAt), t.DueAt)
		case t.Status == TradeOpen && o.Confirmed(), t.Status != TradeOpen && !t.Refunding:
			t.DueAt = 0
		}
		if t.Tries > 1 || t.Tries == 1 && t.LeaseUntil == 0 {
			t.Lane = LaneRetry
		}
	}
	switch {
	case nextCall != 0:
		o.DueAt = 0
	case len(d.Trades) > 0 && o.CountsDown() && o.DueAt == 0:
		o.DueAt, nextCall = max(o.ClosesAt, o.CheckLeaseUntil), d.env.Now
	default:
		return
	}
	if o.Held.Active() {
		o.Held.NextCheckAt = nextCall
	}
}

// restartOpenTrades ends their back-off, which belonged to what the order was before.
func (d *Decision) restartOpenTrades() {
	for i := range d.Trades {
		if t := &d.Trades[i]; t.Status == TradeOpen {
			t.RetryAt, t.Tries = d.env.Now, 0
		}
	}
}
