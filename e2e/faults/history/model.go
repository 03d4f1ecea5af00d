package history

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"lapse/e2e/harness"
)

// state is one order, as a single server that never fails would keep it.
type state struct {
	view
	inParts  bool
	payments []payment // in order of arrival
	// heldForMoney is true while the order is held for a trade's flagged payment, or for one that is unconfirmed.
	heldForMoney bool
	// unconfirmed is true while a notice has told of a payment that its provider has yet to confirm.
	unconfirmed bool
	ended       bool // the final read is past
}

func (s state) equal(other state) bool {
	return s.view == other.view && s.inParts == other.inParts && s.heldForMoney == other.heldForMoney && s.unconfirmed == other.unconfirmed &&
		s.ended == other.ended && slices.Equal(s.payments, other.payments)
}

// answer is the API's table of what each request does to an order in each status.
func (s *state) answer(r Request) (status int, code string) {
	switch {
	case s.version == 0 && r.Action == Create:
		s.takeTerms(r.Terms, r.ExpiresAt)
		s.become(harness.Pending)
		return http.StatusCreated, ""
	case s.version == 0:
		return http.StatusNotFound, "order_not_found"
	case (r.Action == Resolve || r.Action == Refund) && s.find(r.PaymentID) == nil:
		return http.StatusNotFound, "payment_not_found"
	case r.Action == Pay && r.Amount == 0 && s.inParts && s.find(r.PaymentID) == nil:
		return http.StatusUnprocessableEntity, "invalid_request"
	}
	switch code = s.apply(r); {
	case code != "":
		return http.StatusConflict, code
	case r.Action == Refund, r.Action == Pay && s.outcome != harness.Paid:
		return http.StatusAccepted, ""
	case r.Action == DeleteTimer:
		return http.StatusNoContent, ""
	}
	return http.StatusOK, ""
}

// apply returns the code of a 409, if the order refuses.
func (s *state) apply(r Request) (code string) {
	switch pending := s.outcome == harness.Pending; {
	case slices.Contains([]Action{Create, Read, Sync, SetTimer, DeleteTimer}, r.Action):
	case r.Action == Pay:
		return s.refusalOf(s.pay(payment{id: r.PaymentID, amount: cmp.Or(r.Amount, Price)}))
	case r.Action == Resolve:
		return s.resolve(s.find(r.PaymentID), r.Resolution, r.Forgive)
	case r.Action == Refund:
		return s.requestRefund(s.find(r.PaymentID))
	case s.outcome == harness.Paid:
		return "already_paid"
	case r.Action == Reopen && pending:
		return "order_pending"
	case r.Action == Reopen:
		s.reopen(r.ExpiresAt)
	case r.Action == Cancel && pending:
		s.become(harness.Cancelled)
		s.flagOpenParts()
	case r.Action == Cancel:
	case !pending:
		return "order_closed"
	case r.Action == Confirm && !s.confirmed:
		s.become(harness.Pending)
		s.confirmed = true
	case r.Action == Extend:
		s.extend(r)
	}
	return ""
}

func (s *state) become(outcome harness.Outcome) {
	s.outcome, s.held, s.heldForMoney, s.confirmed = outcome, false, false, false
	s.version++
}

// inDoubt reports whether a trade's money waits for a person, or for its provider.
func (s *state) inDoubt() bool {
	return s.outcome == harness.Pending && (s.unconfirmed || slices.ContainsFunc(s.payments, func(p payment) bool { return p.viaTrade && p.flagged }))
}

// followMoney ends every step. An order that is no longer in doubt stays held if its
// time is up, until it closes. The model has no clock, so releasedAt tells which it was.
func (s *state) followMoney(releasedAt func(version int64) bool) {
	switch inDoubt := s.inDoubt() && !s.confirmed; {
	case inDoubt && !s.held:
		s.held, s.version = true, s.version+1
	case !inDoubt && s.held && releasedAt(s.version+1) && s.heldForMoney:
		s.held, s.version = false, s.version+1
	}
	s.heldForMoney = s.held && s.inDoubt()
}

// moveDeadline keeps the grace.
func (s *state) moveDeadline(to time.Time) {
	s.expiresAt, s.closesAt = to.UnixMilli(), to.UnixMilli()+s.closesAt-s.expiresAt
}

func (s *state) takeTerms(terms Terms, expiresAt time.Time) {
	s.expiresAt, s.closesAt = expiresAt.UnixMilli(), expiresAt.Add(terms.Grace).UnixMilli()
	s.policy, s.inParts = terms.Policy, terms.InParts || s.amountPaid > 0
}

func (s *state) extend(r Request) {
	before := *s
	if s.moveDeadline(r.ExpiresAt); r.Terms.Policy != "" {
		s.takeTerms(r.Terms, r.ExpiresAt)
	}
	if !s.equal(before) || !s.countsDown() && !s.heldForMoney {
		s.become(harness.Pending)
		s.held = before.heldForMoney
	}
}

func (s *state) reopen(expiresAt time.Time) {
	s.moveDeadline(expiresAt)
	s.become(harness.Pending)
	for _, part := range s.openParts() {
		part.flagged = false
	}
	for i := range s.payments {
		if p := &s.payments[i]; s.inParts && p.outcome == "late" && p.flagged && p.refund == "" && s.outcome == harness.Pending && p.amount <= s.balance() {
			p.flagged = false
			s.judge(p)
		}
	}
}
