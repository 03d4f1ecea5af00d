package order

import (
	"fmt"
	"slices"
)

// EarlyPayments is how many of an order's payments the rules can compare with a new one. An order can have any number.
const EarlyPayments = 2 * MaxParts

// State is everything that the rules know about one order.
type State struct {
	Order Order // the zero Order if there is none yet
	// Payments holds the [EarlyPayments], the open parts, those of Trades, and those that the batch's commands name.
	// Like Trades, it is there for any command if [Order.HasUnsettledMoney], or if an unmatched payment names the order.
	Payments []Payment
	// PaymentCount and FlaggedCount cover all of them.
	PaymentCount, FlaggedCount int64
	Timers                     []Timer
	Trades                     []Trade
	// Refunds is there whenever Trades is.
	Refunds Refunds
	// Stock is sorted by StockID. It is there for any command that could move it; see [Order.MayMoveStock].
	Stock []StockLine
}

// Exists reports whether the order has been created.
func (s *State) Exists() bool { return s.Order.Version > 0 }

// Env is the world as one transaction sees it.
type Env struct {
	Now    Time
	Paused bool
	// TradeOwners has the order of each trade that a command would add, if it has one.
	TradeOwners map[TradeKey]string
	// Charges has those that the commands and their new trades name, and the unmatched ones that name their orders.
	Charges   Charges
	Shelf     Shelf
	Customers Customers
	Settings
}

// Command is a request to change one order. It sees the order's whole [State],
// unless it is a [bulkCommand].
type Command interface {
	orderID() string
	apply(d *Decision) *Refusal
}

// IDOf is the id of the order that a command is about. It is empty if there is none.
func IDOf(command Command) string { return command.orderID() }

// bulkCommand runs on hundreds of orders at once, so it loads only the parts that
// it reads. A property test shows that loading the rest would change nothing.
type bulkCommand interface{ reads() Parts }

// paymentCommand is about one payment, which is loaded for it.
type paymentCommand interface{ paymentID() string }

// tradeCommand adds trades, whose present owners are looked up for it.
type tradeCommand interface{ newTrades() []NewTrade }

// itemsCommand gives an order items, whose stock is loaded for it. The customer is empty unless the order may be new.
type itemsCommand interface{ newItems() (Items, CustomerID) }

// chargeCommand is about one charge, which is loaded for it if it has an id.
type chargeCommand interface{ charge() ChargeKey }

// Parts selects what a store loads besides the order's own row.
type Parts uint8

const (
	WithContent Parts = 1 << iota
	WithPayments
	WithTimers
	WithTrades

	RowOnly    Parts = 0
	WholeOrder       = WithContent | WithPayments | WithTimers | WithTrades
)

// Decision is the result of one command.
type Decision struct {
	State
	Events []Event
	// Charges is [Env.Charges] after the command.
	Charges Charges
	// Payment, Refund, Timer and Trade are those that the command was about, if any.
	Payment *Payment
	Refund  *Refund
	Timer   *Timer
	Trade   *Trade
	// NewTrade is true if the command has registered or opened a trade.
	NewTrade bool
	// Action is set if Trade may now be handed to the buyer.
	Action Action
	// Ask is true if the caller has got the lease on a payment check. It now has to ask the shop, and report the answer.
	Ask bool
	// Call is the same for a lease on a trade.
	Call *Call
	// Replaced is the calls that close other trades before one is opened.
	Replaced []*Call
	// AskFirst is the trades whose providers must be heard before an [askingCommand] can go ahead.
	AskFirst []Trade
	// Erased is true if the order's history has to be scrubbed.
	Erased bool
	// Refusal is the caller's answer if it is no. Only a flagged payment, and a trade
	// for an order that has ended, are both refused and stored.
	Refusal *Refusal

	env Env
}

// Changed reports whether the command made a change worth an event. It is false
// for a repeat.
func (d *Decision) Changed() bool { return len(d.Events) > 0 }

// Created reports whether the command has made the order.
func (d *Decision) Created() bool { return d.Changed() && d.Events[0].Type == OrderCreated }

// Decide applies the rules. It does no I/O and leaves state untouched.
func Decide(state State, command Command, env Env) Decision {
	d := Decision{State: state, Charges: env.Charges, env: env}
	d.Trades, d.Refunds = slices.Clone(d.Trades), slices.Clone(d.Refunds)
	if _, mayLack := command.(interface{ needsNoOrder() }); !mayLack && !state.Exists() {
		d.Refusal = NotFound()
	} else {
		d.Refusal = command.apply(&d)
		d.followMoney()
	}
	if refusal := d.env.admitStock(&state, &d.State); refusal != nil {
		if state.Exists() && refusal.Code != CodeInvalidRequest {
			refusal.Order = new(state.Order)
		}
		return Decision{State: state, Charges: env.Charges, Refusal: refusal}
	}
	return d
}

// change records a change to the order itself.
func (d *Decision) change(kind EventType, actor Actor, detail Detail) {
	d.Order.Version++
	d.emit(kind, actor, detail)
}

// emit records something that happened to the order, which may be unchanged.
func (d *Decision) emit(kind EventType, actor Actor, detail Detail) {
	d.Order.UpdatedAt = d.env.Now
	d.Events = append(d.Events, Event{
		Type: kind, At: d.env.Now, Actor: actor, Order: d.Order, Detail: detail, Audience: d.env.Audiences[kind],
	})
}

// enter moves the order to a status and clears all that belonged to the last
// one, which it returns.
func (d *Decision) enter(status Status) (previous Status) {
	o := &d.Order
	previous, o.Status = o.Status, status
	o.ClosedAt, o.CloseReason = 0, ""
	o.DueAt, o.CheckLeaseUntil, o.CheckFailures = 0, 0, 0
	if !o.CountsDown() || d.doubt() == "" {
		o.Held = Hold{}
	}
	for i := range d.Trades {
		if t := &d.Trades[i]; t.Live() {
			t.PastMaxHold = false
			d.restartTrade(t)
		}
	}
	return previous
}

func (d *Decision) conflict(code Code, message string) *Refusal {
	current := d.Order
	return &Refusal{Code: code, Message: message, Order: &current, Payment: d.Payment}
}

// require refuses unless the order has the given status, naming the one it has.
func (d *Decision) require(status Status) *Refusal {
	switch d.Order.Status {
	case status:
		return nil
	case Paid:
		return d.conflict(CodeAlreadyPaid, "The order is already paid.")
	case Closed:
		return d.conflict(CodeOrderClosed, "The order is closed.")
	default:
		return d.conflict(CodeOrderPending, "The order is still pending.")
	}
}

// requireVersion refuses if the caller named a version that is not the order's.
func (d *Decision) requireVersion(version int64) *Refusal {
	if version == 0 || version == d.Order.Version {
		return nil
	}
	return d.conflict(CodeVersionConflict, fmt.Sprintf("The order is at version %d, not %d.", d.Order.Version, version))
}
