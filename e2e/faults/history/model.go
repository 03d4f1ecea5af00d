package history

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"lapse/e2e/harness"
)

const searchTimeout = time.Minute

// paymentRefusals gives the code that answers a payment with each outcome.
var paymentRefusals = map[string]string{"accepted": "", "late": "order_closed", "duplicate": "already_paid"}

// state is one order, as a single server that never fails would keep it.
type state struct {
	view
	payments string // " id=outcome" for each; text, so that states compare
	ended    bool   // the final read is past
}

// A move is one operation. It returns the next state, and whether what was observed fits.
type move func(state) (state, bool)

var model = porcupine.Model{
	Init: func() any { return state{} },
	Step: func(before, input, _ any) (bool, any) {
		after, fits := input.(move)(before.(state))
		return fits, after
	},
}

// linearizable looks for one sequence of the order's operations that explains
// every answer. A call with an unknown outcome never returns, so it can take
// effect anywhere after its start; after the final read, that is as good as never.
func (j *judge) linearizable(s *story) {
	const rest, finalRead, never = math.MaxInt64 - 2, math.MaxInt64 - 1, math.MaxInt64
	operations := []porcupine.Operation{{Call: finalRead, Return: finalRead, Input: move(func(at state) (state, bool) {
		return state{ended: true}, at.view == viewOf(s.final) && at.paymentCount() == len(s.payments)
	})}}
	for _, call := range s.calls {
		end, step := call.End.UnixNano(), move(call.move)
		if call.Unknown() {
			end, step = never, s.onlyIfItCounts(step)
		}
		operations = append(operations, porcupine.Operation{Call: call.Start.UnixNano(), Return: end, Input: step})
	}
	for _, event := range s.events {
		if event.Actor == "checker" {
			operations = append(operations, porcupine.Operation{Call: event.Timestamp.UnixNano(), Return: rest, Input: checkerMove(event)})
		}
	}
	if result := porcupine.CheckOperationsTimeout(model, operations, searchTimeout); result != porcupine.Ok {
		j.broken(Linearizable, s.id, "no sequence was found (%s) that explains:\n%s", result, s)
	}
}

// onlyIfItCounts keeps the search from trying every subset of an outage's calls. One that changes
// nothing may as well come after the final read, and one that goes beyond the final state must.
func (s *story) onlyIfItCounts(unknown move) move {
	return func(before state) (state, bool) {
		if before.ended {
			return before, true
		}
		after, fits := unknown(before)
		return after, fits && after != before && after.version <= viewOf(s.final).version && after.paymentCount() <= len(s.payments)
	}
}

func (s state) paymentCount() int { return strings.Count(s.payments, "=") }

func (c Call) move(before state) (state, bool) {
	if c.Status == http.StatusUnprocessableEntity {
		// The deadline passed while the request was on its way.
		return before, !c.ExpiresAt.IsZero() && !c.ExpiresAt.After(c.End)
	}
	after, status, code := before.answer(c.Request)
	return after, c.Unknown() || c.Status == status && c.Code == code && viewOf(c.Order) == after.view
}

// answer is the API's table of what each request does to an order in each status.
func (s state) answer(r Request) (after state, status int, code string) {
	pending, paid := s.outcome == harness.Pending, s.outcome == harness.Paid
	switch {
	case s.version == 0 && r.Action == Create:
		return s.countDown(r.ExpiresAt), http.StatusCreated, ""
	case s.version == 0:
		return s, http.StatusNotFound, "order_not_found"
	case r.Action == Create, r.Action == Read:
	case r.Action == Pay:
		s, code = s.pay(r.PaymentID)
	case paid:
		code = "already_paid"
	case r.Action == Cancel && pending:
		s = s.become(harness.Cancelled)
	case r.Action == Extend && !pending:
		code = "order_closed"
	case r.Action == Reopen && pending:
		code = "order_pending"
	case r.Action == Reopen, r.Action == Extend && (s.held || s.closesAt != r.ExpiresAt.UnixMilli()):
		s = s.countDown(r.ExpiresAt)
	}
	if code != "" {
		return s, http.StatusConflict, code
	}
	return s, http.StatusOK, ""
}

func (s state) become(outcome harness.Outcome) state {
	s.outcome, s.held = outcome, false
	s.version++
	return s
}

func (s state) countDown(to time.Time) state {
	s.closesAt = to.UnixMilli()
	return s.become(harness.Pending)
}

func (s state) pay(id string) (after state, code string) {
	for outcome, code := range paymentRefusals {
		if strings.Contains(s.payments, " "+id+"="+outcome) {
			return s, code
		}
	}
	outcome := "late"
	switch s.outcome {
	case harness.Pending:
		s, outcome = s.become(harness.Paid), "accepted"
	case harness.Paid:
		outcome = "duplicate"
	}
	s.payments += " " + id + "=" + outcome
	return s, paymentRefusals[outcome]
}

// checkerMove is something that Lapse did unasked, known only from its event.
func checkerMove(event harness.Event) move {
	return func(before state) (state, bool) {
		after := before
		switch {
		case event.Data.Payment.PaymentID != "":
			after, _ = before.pay(event.Data.Payment.PaymentID)
		case before.outcome != harness.Pending:
		case event.Type == "order.closed":
			after = before.become(harness.TimedOut)
		case event.Type == "order.held" && !before.held:
			after = before.become(harness.Pending)
			after.held = true
		}
		return after, after != before && after.view == viewOf(event.Data.Order)
	}
}

func (s *story) String() string {
	const clock = "15:04:05.000"
	var text strings.Builder
	for _, c := range s.calls {
		fmt.Fprintf(&text, "%s to %s %s %s: %d %s %+v\n",
			c.Start.UTC().Format(clock), c.End.UTC().Format(clock), c.Action, c.PaymentID, c.Status, c.Code, viewOf(c.Order))
	}
	for _, e := range s.events {
		fmt.Fprintf(&text, "%s %s by %s %+v\n", e.Timestamp.UTC().Format(clock), e.Type, e.Actor, viewOf(e.Data.Order))
	}
	fmt.Fprintf(&text, "in the end %+v, with the payments %v", viewOf(s.final), s.payments)
	return text.String()
}
