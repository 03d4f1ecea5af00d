package history

import (
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"

	"lapse/e2e/harness"
	"lapse/internal/testenv/fakepay"
)

const searchTimeout = time.Minute

// A move is one operation. It returns the next state, and whether what was observed fits.
type move func(state) (state, bool)

var model = porcupine.Model{
	Init:  func() any { return state{} },
	Equal: func(a, b any) bool { return a.(state).equal(b.(state)) },
	Step: func(before, input, _ any) (bool, any) {
		s := before.(state)
		s.payments = slices.Clone(s.payments) // The search goes back to earlier states.
		after, fits := input.(move)(s)
		return fits, after
	},
}

// linearizable looks for one sequence of the order's operations that explains
// every answer. A call with an unknown outcome never returns, so it can take
// effect anywhere after its start; after the final read, that is as good as never.
func (j *judge) linearizable(s *story) {
	const rest, finalRead, never = math.MaxInt64 - 2, math.MaxInt64 - 1, math.MaxInt64
	operations := []porcupine.Operation{{Call: finalRead, Return: finalRead, Input: move(s.finalRead)}}
	for _, call := range s.calls {
		end, step := call.End.UnixNano(), s.moveOfCall(call)
		switch {
		case call.Action == BuyerCancel: // It takes several steps, which its events show.
			continue
		case call.Unknown():
			end, step = never, s.onlyIfItCounts(step)
		}
		operations = append(operations, porcupine.Operation{Call: call.Start.UnixNano(), Return: end, Input: step})
	}
	for _, event := range s.events {
		if step := s.moveOf(event); step != nil {
			operations = append(operations, porcupine.Operation{Call: event.Timestamp.UnixNano(), Return: rest, Input: s.followedByHolds(step, event.Data.Order)})
		}
	}
	if result := porcupine.CheckOperationsTimeout(model, operations, searchTimeout); result != porcupine.Ok {
		j.broken(Linearizable, s.id, "no sequence was found (%s) that explains:\n%s", result, s)
	}
}

func (s *story) finalRead(at state) (state, bool) {
	differs := func(p payment) bool {
		stored := s.payment(p.id)
		return stored.Value() != p.amount || stored.Outcome != p.outcome || stored.Flagged != p.flagged ||
			stored.Resolution != p.resolution || stored.Refund.Status != p.refund
	}
	return state{ended: true}, at.view == viewOf(s.final) && len(at.payments) == len(s.payments) && !slices.ContainsFunc(at.payments, differs)
}

// onlyIfItCounts keeps the search from trying every subset of an outage's calls. One that changes
// nothing may as well come after the final read, and one that goes beyond the final state must.
func (s *story) onlyIfItCounts(unknown move) move {
	return func(now state) (state, bool) {
		if now.ended {
			return now, true
		}
		before := now
		before.payments = slices.Clone(now.payments)
		after, fits := unknown(now)
		return after, fits && !after.equal(before) && after.version <= s.final.Version && len(after.payments) <= len(s.payments)
	}
}

func (s *story) moveOfCall(c Call) move {
	if c.Action == AddTrade && c.Status == http.StatusCreated { // The model does not know which trades are new.
		c.Status = http.StatusOK
	}
	return func(at state) (state, bool) {
		if c.Status == http.StatusUnprocessableEntity && c.Action != Pay {
			// The deadline passed while the request was on its way.
			return at, !c.ExpiresAt.IsZero() && !c.ExpiresAt.After(c.End)
		}
		status, code := at.answer(c.Request)
		s.followMoney(&at, c.Order)
		return at, c.Unknown() || c.Status == status && c.Code == code && (c.Order.ID == "" || viewOf(c.Order) == at.view)
	}
}

func (s *story) followedByHolds(step move, shown harness.Order) move {
	return func(at state) (state, bool) {
		at, fits := step(at)
		s.followMoney(&at, shown)
		return at, fits
	}
}

// followMoney takes Lapse's word that it has had a notice, as notices are not among the
// moves. It does so only while a provider really has money that is not yet a payment.
func (s *story) followMoney(at *state, shown harness.Order) {
	isUntold := func(t Trade) bool { return t.State == fakepay.Paid && at.find(t.PaymentID) == nil }
	if shown.ID != "" {
		at.unconfirmed = shown.Held.Reason == "payment_unmatched"
	}
	if at.unconfirmed = at.unconfirmed && slices.ContainsFunc(s.trades, isUntold); at.unconfirmed && at.version == shown.Version {
		at.held = true // A new deadline does not end such a hold.
	}
	at.followMoney(s.releasedAt)
}

// releasedAt reports whether this version of the order is the end of a hold, before its time was up.
func (s *story) releasedAt(version int64) bool {
	return slices.ContainsFunc(s.changes, func(e harness.Event) bool {
		return e.Type == "order.updated" && e.Data.Order.Version == version && e.Timestamp.Before(e.Data.Order.ClosesAt)
	})
}

// moveOf is something that Lapse did unasked, which is known only from its event.
// It is nil for any other event, and for one that just follows from another move.
func (s *story) moveOf(event harness.Event) move {
	shown, p := viewOf(event.Data.Order), event.Data.Payment
	switch {
	case event.Actor == "api":
		return nil
	case s.isArrival(event):
		arrived := payment{id: p.PaymentID, amount: p.Amount}
		if t := s.tradeOf(p.PaymentID); t.Reference != "" {
			arrived = payment{id: p.PaymentID, amount: t.Amount - t.Adjustment, adjustment: t.Adjustment, viaTrade: true, autoRefund: t.AutoRefund}
		}
		return func(at state) (state, bool) {
			isNew := at.find(p.PaymentID) == nil
			at.pay(arrived)
			return at, isNew && at.view == shown
		}
	case event.Type == "payment.resolved":
		return func(at state) (state, bool) {
			refunded := at.finishRefund(p.PaymentID)
			return at, refunded && at.view == shown
		}
	case event.Type == "order.held":
		return func(at state) (state, bool) {
			if at.heldForMoney { // It followed from the move before.
				return at, at.view == shown
			}
			possible := at.countsDown()
			at.held, at.version = true, at.version+1
			return at, possible && at.view == shown
		}
	case event.Type == "order.closed":
		outcome := harness.TimedOut
		if event.Actor == "buyer" {
			outcome = harness.Cancelled
		}
		return func(at state) (state, bool) {
			possible := at.outcome == harness.Pending && !at.confirmed && !at.inDoubt() && (outcome == harness.TimedOut || at.amountPaid == 0)
			at.become(outcome)
			fits := possible && at.view == shown
			at.flagOpenParts()
			return at, fits
		}
	}
	return nil
}
