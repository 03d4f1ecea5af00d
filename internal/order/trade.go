package order

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// MaxTrades bounds an order's trades, finished ones included.
const MaxTrades = 20

// TradeStatus is how a trade stands at its provider, as far as Lapse has heard.
type TradeStatus string

const (
	// TradeOpening is Lapse's attempt to open one. No buyer has seen it, so it can bring no money.
	TradeOpening TradeStatus = "opening"
	TradeOpen    TradeStatus = "open"
	// TradeProcessing is a payment under way, such as a debit, a voucher or an authorisation.
	TradeProcessing TradeStatus = "processing"
	TradePaid       TradeStatus = "paid"
	// TradeClosed still becomes paid if money turns up. See also [Trade.Unseen].
	TradeClosed TradeStatus = "closed"
)

// Trouble is why a trade's last call settled nothing. It is empty if the provider gave a clear answer.
type Trouble string

const (
	// TroubleFailing ends by itself when the provider recovers.
	TroubleFailing Trouble = "failing"
	// TroubleUnknown needs a person: the reference or the credentials are wrong.
	TroubleUnknown Trouble = "unknown"
)

// Closing is why a trade is closed apart from its order. It is empty for most.
type Closing string

const (
	// ClosingRepriced spares a trade that turns out to be for the new amount.
	ClosingRepriced  Closing = "repriced"
	ClosingRequested Closing = "requested"
	// ClosingReplaced makes way for a trade that Lapse opens. It spares a payment that is under way.
	ClosingReplaced Closing = "replaced"
	// ClosingAbandoned is a trade that Lapse has opened, and that it will not hand out or capture.
	ClosingAbandoned Closing = "abandoned"
	// ClosingForced gives the trade up if its provider does not know it, or cannot answer.
	ClosingForced Closing = "forced"
)

// TradeKey is how a provider knows a trade.
type TradeKey struct {
	Provider  Provider `json:"provider" gorm:"primaryKey"`
	Reference string   `json:"reference" gorm:"primaryKey"`
}

// TradeIDs is what an event says of a trade.
type TradeIDs struct {
	ID string `json:"id,omitempty"`
	TradeKey
}

// Trade is one way to pay an order that Lapse or the shop has opened at a provider. While
// a trade can bring money, its order waits for it and has no due time of its own.
type Trade struct {
	ID      string `json:"id"`
	OrderID string `json:"order_id"`
	TradeKey
	Status TradeStatus `json:"status"`
	// ExpiresAt is the deadline that the provider was given, if Lapse knows of one.
	ExpiresAt Time    `json:"expires_at"`
	CreatedAt Time    `json:"created_at" gorm:"autoCreateTime:false"`
	PaymentID Text    `json:"payment_id"`
	Closing   Closing `json:"closing"`
	Trouble   Trouble `json:"trouble"`
	// LastAnswer is what the provider last said of the trade or its refund, or why it said nothing.
	LastAnswer   Text `json:"last_answer"`
	LastAnswerAt Time `json:"last_answer_at"`

	// Method and Amount are set only on a trade that Lapse has opened.
	Method Method `json:"method"`
	Amount int64  `json:"amount,omitzero"`
	// Captures is true if money moves only when Lapse captures it. Capturing is true from
	// the commit of that intent until the provider has given a definite answer.
	Captures  bool `json:"capture"`
	Capturing bool `json:"capturing"`
	// Declines counts the payments that were under way, and failed.
	Declines int `json:"-"`
	// Opening is kept only until the trade ends, as it can be personal.
	Opening Opening `json:"-"`

	// Aliases is the provider's other ids for the trade's money, under any of which the shop may report it.
	Aliases IDSet `json:"-"`
	// Unseen is true if the trade counts as closed only because its provider never knew it. Its reference
	// can then still be used, so registering it with a new deadline opens it again.
	Unseen bool `json:"-"`
	// PastMaxHold is true of a processing trade that no longer keeps its order open.
	PastMaxHold bool `json:"-"`

	// DueAt is when the provider is next to be called, or zero for never. [Decision.schedule] derives it and Lane.
	DueAt Time `json:"-"`
	Lane  Lane `json:"-"`
	// AskAt is when to ask about the trade, whether or not it is to be closed.
	AskAt Time `json:"-"`
	// RetryAt is the end of the back-off, and Tries the calls since the work began.
	RetryAt Time `json:"-"`
	Tries   int  `json:"-"`
	// LeaseUntil is set while a call is under way. No other may begin before then.
	LeaseUntil Time `json:"-"`
	// NeedsAudit is true if a notice about a refund or a dispute has overtaken the word of the payment.
	NeedsAudit bool `json:"-"`
	// SyncedAt is when the buyer last had the provider asked.
	SyncedAt Time `json:"-"`
}

// Live reports whether money can still come through the trade.
func (t Trade) Live() bool { return t.Status == TradeOpen || t.Status == TradeProcessing }

// holdsOrder reports whether the order has to wait for the trade before it times out.
func (t Trade) holdsOrder() bool { return t.MayBringMoney() && !t.PastMaxHold }

// MayBringMoney reports whether money can come through the trade with no further step of Lapse's.
func (t Trade) MayBringMoney() bool { return t.Live() && !t.awaitsApproval() }

// goesBy reports whether id is one of the provider's names for the trade or its money.
func (t Trade) goesBy(id string) bool { return id == t.Reference || t.Aliases.has(id) }

// isNamedBy reports whether the shop's report of a payment is about the trade's money. The provider's
// own ids are unique, but a reference that the shop chose may also be in use at another provider.
func (t Trade) isNamedBy(id string, provider Provider) bool {
	return t.Aliases.has(id) || id == t.Reference && (provider == "" || provider == t.Provider)
}

// mayBeAt reports whether a payment that the shop reported may have come through the trade.
// A shop has its own names for providers, so only that of another configured one rules it out.
func (d *Decision) mayBeAt(t *Trade, provider Provider) bool {
	_, isConfigured := d.env.Providers[provider]
	return provider == t.Provider || !isConfigured
}

func (t Trade) detail() Detail { return Detail{Trade: &TradeIDs{t.ID, t.TradeKey}} }

// ProviderRules is what the rules need to know of a configured provider.
type ProviderRules struct {
	// Margin is how long after its deadline a trade that the provider does not know may still appear.
	Margin time.Duration
	// MaxHold is how long after ClosesAt a processing trade keeps its order open.
	MaxHold time.Duration
	// MaxLead is how far a trade's deadline may be after its order's; zero for any time.
	MaxLead time.Duration
	// AliasPrefixes start the provider's further ids for a payment, which its notices may not give.
	AliasPrefixes []string
	// AutoRefund is the outcomes whose payments are refunded unasked.
	AutoRefund []Outcome
	// AutoAccept takes a late payment unasked, if the stock is there.
	AutoAccept bool
	// Captures is [Trade.Captures] for the trades that Lapse opens.
	Captures bool
	// NeedsDeadline is true if Lapse gives each trade that it opens a deadline.
	NeedsDeadline bool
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
	wasPending := d.Order.Status == Pending
	if refusal := d.registerTrades(c.newTrades()); refusal != nil {
		return refusal
	}
	if d.Trade = d.findTrade(c.TradeKey); wasPending || d.counts(d.Trade) {
		return nil // Its own money may have paid the order.
	}
	return d.require(Pending)
}

// counts reports whether the trade has brought money that goes towards the order.
func (d *Decision) counts(t *Trade) bool {
	i := d.findPayment(string(t.PaymentID))
	return i >= 0 && d.Payments[i].Counts()
}

// registerTrades adds all of them or none.
func (d *Decision) registerTrades(trades []NewTrade) *Refusal {
	refusal := d.admitTrades(&d.Order, trades)
	if refusal == nil {
		d.addTrades(trades)
	}
	return refusal
}

// admitTrades refuses trades that an order cannot take, and changes nothing.
func (d *Decision) admitTrades(o *Order, trades []NewTrade) *Refusal {
	count := len(d.Trades)
	for _, trade := range trades {
		owner, known := d.env.TradeOwners[trade.TradeKey], d.findTrade(trade.TradeKey)
		charge := d.Charges.of(trade.TradeKey)
		if known == nil && charge.Status == ChargeMatched {
			owner = string(charge.OrderID)
		}
		if owner != "" && owner != o.ID {
			return &Refusal{Code: CodeTradeTaken, Message: fmt.Sprintf("The trade %s belongs to the order %s.", trade.Reference, owner)}
		}
		if known == nil {
			count++
		}
		lead, limit := trade.ExpiresAt.Sub(o.ClosesAt), d.env.Providers[trade.Provider].MaxLead
		wouldHold := charge.Status == "" && o.CountsDown() && (known == nil || known.ExpiresAt < trade.ExpiresAt)
		if wouldHold && limit > 0 && lead > limit {
			return Invalid("expires_at", fmt.Sprintf("of the trade is %s after the order's deadline, and would hold the order that long; "+
				"the likely cause is a time in UTC+8 that was sent as UTC", lead.Round(time.Minute)))
		}
	}
	if count > MaxTrades {
		return d.conflict(CodeTooManyTrades, fmt.Sprintf("An order can have %d trades. This one was not stored, so close it yourself.", MaxTrades))
	}
	return nil
}

// addTrades also applies the money that came through them before they were registered.
func (d *Decision) addTrades(trades []NewTrade) {
	for _, trade := range trades {
		t, charge := d.findTrade(trade.TradeKey), d.Charges.of(trade.TradeKey)
		isNew := t == nil
		if isNew {
			// The id follows from the trade, so that the rules stay pure and a repeat after a restore gives the same.
			digest := sha256.Sum256(fmt.Appendf(nil, "%q %q", trade.Provider, trade.Reference))
			d.Trades = append(d.Trades, Trade{
				ID: fmt.Sprintf("trd_%x", digest[:14]), OrderID: d.Order.ID, TradeKey: trade.TradeKey, Status: TradeOpen, CreatedAt: d.env.Now, RetryAt: d.env.Now,
			})
			t, d.NewTrade = &d.Trades[len(d.Trades)-1], true
		}
		t.ExpiresAt = max(t.ExpiresAt, trade.ExpiresAt) // The later is the safer.
		if t.Unseen && d.env.Now < d.goneAt(t) {
			t.Status, t.Unseen, t.Closing, t.RetryAt = TradeOpen, false, "", d.env.Now
		}
		switch {
		case charge.Status == ChargeUnmatched, isNew && charge.Status != "":
			d.takeNotice(t, charge.AsNotice())
		case isNew && slices.ContainsFunc(d.unmatched(), func(c Charge) bool { return c.Provider == t.Provider }):
			d.ask(t, d.env.Now) // That may be its money, under another id.
		}
	}
}

// goneAt is when a trade that its provider does not know can no longer appear.
func (d *Decision) goneAt(t *Trade) Time {
	return cmp.Or(t.ExpiresAt, d.Order.ExpiresAt).Add(d.env.Providers[t.Provider].Margin)
}

// findTrade is nil if there is none. [Decide] has copied the trades, so a command may change them in place.
func (d *Decision) findTrade(key TradeKey) *Trade {
	return d.firstTrade(func(t Trade) bool { return t.TradeKey == key })
}

func (d *Decision) tradeByID(id string) *Trade {
	return d.firstTrade(func(t Trade) bool { return t.ID == id })
}

func (d *Decision) firstTrade(matches func(Trade) bool) *Trade {
	if i := slices.IndexFunc(d.Trades, matches); i >= 0 {
		return &d.Trades[i]
	}
	return nil
}

// HasLiveTrades reports whether money can still come through a provider.
func (s *State) HasLiveTrades() bool { return slices.ContainsFunc(s.Trades, Trade.Live) }

// CloseTrade has one trade closed at its provider, in the background. The order goes on.
type CloseTrade struct {
	ID      string
	TradeID string
	// Force gives up on a trade that the provider does not know, or cannot answer for.
	Force bool
	Note  string
	Actor Actor
}

func (c CloseTrade) orderID() string { return c.ID }

func (c CloseTrade) apply(d *Decision) *Refusal {
	t := d.tradeByID(c.TradeID)
	if d.Trade = t; t == nil {
		return &Refusal{Code: CodeTradeNotFound, Message: "The order has no trade with this id."}
	}
	_, configured := d.env.Providers[t.Provider]
	switch {
	case t.Status == TradePaid:
		return d.conflict(CodeTradePaid, "The trade is paid, so it cannot be closed.")
	case t.Status == TradeClosed:
	case t.Capturing && !c.Force:
		return beingCaptured()
	case c.Force && (t.Trouble != "" || !configured):
		t.Closing = ClosingForced
		d.closeTrade(t, c.Actor, c.Note)
	case c.Force:
		d.startClosing(t, ClosingForced)
	case t.Closing != ClosingForced:
		d.startClosing(t, ClosingRequested)
	}
	return nil
}

func (d *Decision) startClosing(t *Trade, why Closing) {
	if t.Closing != why {
		t.Closing = why
		d.restartTrade(t)
	}
}
