// Package history judges the record of a run against Lapse's promises. It is
// written from the API's documentation, and shares no rule with the server.
package history

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv/fakepay"
)

// History is all that was seen of one deployment, which has since come to rest.
// The observer's own times are converted to the database's clock.
type History struct {
	Calls        []Call
	Verdicts     []Verdict
	Samples      []Sample
	Disturbances []Disturbance
	Endpoints    []Endpoint
	// Followed is the ids that a reader of the feed got while the run went on.
	Followed []string

	// These were read at the end.
	Orders   []harness.Order
	Events   []harness.Event
	Payments []harness.Payment
	Trades   []Trade
	Ledger   []harness.Movement
}

// Endpoint is one receiver of webhooks.
type Endpoint struct {
	Name string
	// Types is the events that it wants, or empty for all.
	Types []string
	// Accepted is the webhooks that it took, repeats included.
	Accepted []harness.Event
}

// Wants reports whether events of this type go to the endpoint.
func (e Endpoint) Wants(eventType string) bool {
	return len(e.Types) == 0 || slices.Contains(e.Types, eventType)
}

// Trade is a provider's own record of a trade that was opened for an order.
type Trade struct {
	OrderID string
	// AutoRefund is true if Lapse is set to refund this provider's flagged payments unasked.
	AutoRefund bool
	fakepay.Trade
}

// Verdict is a clear answer that the shop gave to a payment check.
type Verdict struct {
	At        time.Time
	Order     harness.Order // as it was asked about
	PaymentID string        // empty for "unpaid"
}

// Sample is one successful read of the admin status.
type Sample struct {
	Start, End    time.Time
	OldestOverdue time.Duration
}

// Harm is the worst that a fault may do while it lasts.
type Harm int

// Each harm includes those before it.
const (
	// Delays leaves orders to the sweep.
	Delays Harm = iota
	// Interrupts can delay the answer of the shop or a provider, or lose it before it is stored.
	Interrupts
	// Blocks keeps orders from closing.
	Blocks
	// Stops is an outage under the default settings, after which orders wait for the catch-up.
	Stops
)

// Disturbance is one fault, from its injection to its repair and Lapse's recovery.
type Disturbance struct {
	Fault                      string
	Harm                       Harm
	Began, Repaired, Recovered time.Time
}

// Promise names what a history can break.
type Promise string

// The promises.
const (
	OneWinner      Promise = "one winner"
	NeverEarly     Promise = "never early"
	NeverForgotten Promise = "never forgotten"
	OnTime         Promise = "on time"
	ToldOnce       Promise = "told once"
	NoMoneyDropped Promise = "no money dropped"
	NeverSilent    Promise = "never silently stuck"
	Linearizable   Promise = "linearizability"
	TimersKept     Promise = "timers kept"
	MoneyAccounted Promise = "the provider's money is accounted for"
	NothingPayable Promise = "nothing stays payable"
	BuyerServed    Promise = "the buyer gets what was paid for"
	RefundedOnce   Promise = "each refund leaves once"
	LedgerAddsUp   Promise = "the ledger adds up"
)

// Violation is one broken promise.
type Violation struct {
	Promise Promise
	OrderID string // empty if it concerns no single order
	Detail  string
}

func (v Violation) String() string {
	return fmt.Sprintf("%s: order %q: %s", v.Promise, v.OrderID, v.Detail)
}

// Report is the judgement of a history.
type Report struct {
	Violations []Violation
	// Lateness is that of each timeout that had nobody to ask, by the fault that it met: "" for none.
	Lateness map[string][]time.Duration
	// OverdueSamples counts the times that a status had an overdue order to own up to.
	OverdueSamples int
	// Money counts the payments that providers took, by how each ended.
	Money map[Ending]int
	// PartRefunds counts those that Lapse made of ordinary sales. Kept is what the providers have kept in all.
	PartRefunds int
	Kept        int64
}

// Check judges h. An order may stay open lateLimit past its deadline, or past the repair of a fault that Blocks.
func Check(h History, lateLimit time.Duration) Report {
	j := &judge{History: h, lateLimit: lateLimit, Report: Report{Lateness: map[string][]time.Duration{}, Money: map[Ending]int{}}}
	stories := h.stories()
	j.feedIsWhole()
	for _, endpoint := range h.Endpoints {
		j.webhooksMatchTheFeed(endpoint, stories)
	}
	for _, id := range slices.Sorted(maps.Keys(stories)) {
		s := stories[id]
		j.oneWinner(s)
		j.neverEarly(s)
		j.neverForgotten(s)
		j.onTime(s)
		j.toldOnce(s)
		j.noMoneyDropped(s)
		j.neverSilent(s)
		j.followUpKept(s)
		j.remindersKept(s)
		j.nothingPayable(s)
		j.ledgerAddsUp(s)
		if s.isSale() {
			j.buyerServed(s)
			j.refundedOnce(s)
		} else {
			j.moneyAccounted(s)
			j.linearizable(s)
		}
	}
	return j.Report
}

type judge struct {
	History
	Report
	lateLimit time.Duration
}

func (j *judge) broken(promise Promise, orderID, format string, args ...any) {
	j.Violations = append(j.Violations, Violation{promise, orderID, fmt.Sprintf(format, args...)})
}
