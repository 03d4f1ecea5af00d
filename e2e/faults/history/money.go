package history

import (
	"slices"
	"strings"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv/fakepay"
)

const (
	// verdictTransit is the longest that a verdict waits for its commit.
	verdictTransit = 10 * time.Second
	// rounding covers Lapse's times, which are whole milliseconds.
	rounding = 2 * time.Millisecond
)

// Ending is what became of a payment that a provider took.
type Ending string

// There is no other proper ending.
const (
	Counted  Ending = "paid its order"
	Captured Ending = "captured for its order"
	Flagged  Ending = "flagged"
	Refunded Ending = "refunded once"
)

// noMoneyDropped is about the payments that the shop reported.
func (j *judge) noMoneyDropped(s *story) {
	for _, call := range s.calls {
		if call.Action == Pay && call.Stored() && s.payment(call.PaymentID).PaymentID == "" {
			j.broken(NoMoneyDropped, s.id, "payment %s was answered %d %s, and is not stored", call.PaymentID, call.Status, call.Code)
		}
	}
	for _, verdict := range s.verdicts {
		interrupted := func(d Disturbance) bool {
			return d.Harm >= Interrupts && d.Began.Before(verdict.At.Add(verdictTransit)) && d.Recovered.After(verdict.At)
		}
		if verdict.PaymentID != "" && s.payment(verdict.PaymentID).PaymentID == "" && !slices.ContainsFunc(j.Disturbances, interrupted) {
			j.broken(NoMoneyDropped, s.id, "the payment check reported %s, which is not stored", verdict.PaymentID)
		}
	}
}

// moneyAccounted goes by the provider's own records. No fault excuses anything here.
func (j *judge) moneyAccounted(s *story) {
	for _, trade := range s.trades {
		p := s.payment(trade.PaymentID)
		if trade.State != fakepay.Paid && p.PaymentID == "" {
			continue
		}
		if ending := s.endingOf(trade, p); ending != "" {
			j.Money[ending]++
		} else {
			j.broken(MoneyAccounted, s.id, "the provider has %+v, but Lapse has %+v for an order that is %s", trade, p, s.final.Status)
		}
	}
}

// endingOf is empty if the provider's record and Lapse's do not fit.
func (s *story) endingOf(trade Trade, p harness.Payment) Ending {
	kept := len(trade.Refunds) == 0 && p.Refund.Status == ""
	switch {
	case trade.State != fakepay.Paid || p.Amount != trade.Amount || p.Adjustment != trade.Adjustment:
	case p.Resolution == "refunded" && len(trade.Refunds) == 1 && trade.Refunded() == trade.Amount:
		return Refunded
	case kept && p.Flagged && (!trade.AutoRefund || s.mayRelyOnFlaggedMoney()):
		return Flagged
	case kept && !p.Flagged && (p.Resolution == "" || p.Resolution == "accepted") && s.final.Outcome() == harness.Paid:
		return Counted
	}
	return ""
}

// mayRelyOnFlaggedMoney reports whether an automatic refund may have been left to a person. The model says exactly when.
func (s *story) mayRelyOnFlaggedMoney() bool {
	wasShort := func(e harness.Event) bool { return e.Type == "order.paid" && e.Data.Order.AmountPaid < Price }
	return slices.ContainsFunc(s.changes, wasShort) || slices.ContainsFunc(s.payments, func(p harness.Payment) bool { return s.tradeOf(p.PaymentID).Reference == "" })
}

// nothingPayable wants every registered trade to have ended before its order timed out, and at the latest by the end.
func (j *judge) nothingPayable(s *story) {
	for _, trade := range s.trades {
		registered := find(s.calls, func(c Call) bool { return c.Trade.Reference == trade.Reference && c.Stored() })
		// PayPal cannot close a trade, but only a capture takes money there.
		if !registered.Stored() || trade.Manual && strings.HasPrefix(trade.PaymentID, "CAP") {
			continue
		}
		if trade.State != fakepay.Paid && trade.State != fakepay.Closed && s.final.Outcome() != harness.Pending {
			j.broken(NothingPayable, s.id, "it is %s, and its trade %s is still %s", s.final.Status, trade.Reference, trade.State)
		}
		moneyKnown := false
		for _, event := range s.events {
			moneyKnown = moneyKnown || event.Data.Payment.PaymentID == trade.PaymentID
			closed := trade.State == fakepay.Closed && trade.ClosedAt.Before(event.Timestamp.Add(rounding))
			if isCheckedClose(event) && registered.End.Before(event.Timestamp) && !closed && !moneyKnown && !trade.Manual {
				j.broken(NothingPayable, s.id, "it closed at %s, before Lapse knew how this trade ended: %+v", event.Timestamp, trade)
			}
		}
	}
}
