// Package history judges the record of a run against Lapse's promises. It is
// written from the API's documentation, and shares no rule with the server.
package history

import (
	"fmt"
	"net/http"
	"time"

	"lapse/e2e/harness"
)

// History is all that was seen of one deployment, which has since come to rest.
// The observer's own times are converted to the database's clock.
type History struct {
	Calls        []Call
	Verdicts     []Verdict
	Samples      []Sample
	Disturbances []Disturbance
	// Webhooks are those that the shop accepted, repeats included.
	Webhooks []harness.Event
	// Followed is the ids that a reader of the feed got while the run went on.
	Followed []string

	// These were read at the end.
	Orders   []harness.Order
	Events   []harness.Event
	Payments []harness.Payment
}

// Action is a kind of request.
type Action string

// The actions of a workload.
const (
	Create Action = "create"
	Read   Action = "read"
	Pay    Action = "pay"
	Cancel Action = "cancel"
	Extend Action = "extend"
	Reopen Action = "reopen"
)

// Request is what a shop asks about one order, which has no grace.
type Request struct {
	Action    Action
	OrderID   string
	PaymentID string    // of a Pay
	ExpiresAt time.Time // of a Create, Extend or Reopen
	Checked   bool      // of a Create: the shop is asked before a timeout
}

// Call is a request and its answer.
type Call struct {
	Request
	Start, End time.Time
	Status     int // zero if no answer came
	Code       string
	Order      harness.Order // as the answer showed it, if it did
}

// Unknown reports whether the request may take effect at any later time, or never.
func (c Call) Unknown() bool { return c.Status == 0 || c.Status == http.StatusServiceUnavailable }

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
	// Interrupts can lose a payment check's verdict before it is stored.
	Interrupts
	// Blocks keeps orders from closing.
	Blocks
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
	// Lateness is that of each timeout with no payment check, by the fault that it met: "" for none.
	Lateness map[string][]time.Duration
	// OverdueSamples counts the times that a status had an overdue order to own up to.
	OverdueSamples int
}

// Check judges h. An order may stay open lateLimit past its deadline, or past the repair of a fault that Blocks.
func Check(h History, lateLimit time.Duration) Report {
	j := &judge{History: h, lateLimit: lateLimit, Report: Report{Lateness: map[string][]time.Duration{}}}
	j.feedIsWhole()
	j.webhooksMatchTheFeed()
	for _, s := range h.stories() {
		j.oneWinner(s)
		j.neverEarly(s)
		j.neverForgotten(s)
		j.onTime(s)
		j.toldOnce(s)
		j.noMoneyDropped(s)
		j.neverSilent(s)
		j.linearizable(s)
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
