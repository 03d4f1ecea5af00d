package history

import (
	"slices"
	"strings"

	"lapse/internal/testenv/fakepay"
)

func (s *story) isSale() bool {
	return slices.ContainsFunc(s.calls, func(c Call) bool { return c.Terms.IsSale })
}

// buyerServed knows no rule of Lapse's: whoever was charged has the order, and whoever has the order was charged once.
func (j *judge) buyerServed(s *story) {
	charged := slices.DeleteFunc(slices.Clone(s.trades), func(t Trade) bool { return t.State != fakepay.Paid })
	if isPaid := s.final.Status == "paid"; isPaid != (len(charged) == 1) || len(charged) > 1 {
		j.broken(BuyerServed, s.id, "it is %s, and the providers have charged %+v:\n%s", s.final.Status, charged, s)
	}
	for _, trade := range charged {
		j.Money[map[bool]Ending{false: Counted, true: Captured}[trade.Manual]]++
	}
}

// refundedOnce compares what the shop asked for, what the providers have sent, and what Lapse shows.
func (j *judge) refundedOnce(s *story) {
	certain, possible := map[string]int64{}, map[string]int64{}
	for _, call := range s.calls {
		if call.Action == CreateRefund && (call.Succeeded() || call.Unknown()) {
			if possible[call.RefundID] = call.Amount; call.Succeeded() {
				certain[call.RefundID] = call.Amount
			}
		}
	}
	var sent []int64
	var all int64
	for _, trade := range s.trades {
		for _, refund := range trade.Refunds {
			if all += refund.Amount; strings.HasPrefix(refund.Key, "lapse_") {
				sent = append(sent, refund.Amount)
			}
		}
	}
	j.PartRefunds += len(sent)
	for id, amount := range possible { // An order's refunds differ in their amounts.
		if i := slices.Index(sent, amount); i >= 0 {
			sent = slices.Delete(sent, i, i+1)
		} else if certain[id] != 0 {
			j.broken(RefundedOnce, s.id, "the refund %s was taken on, and never left", id)
		}
	}
	if len(sent) > 0 || all > Price || all != s.final.AmountRefunded {
		j.broken(RefundedOnce, s.id, "%v left unasked, and %d in all, but the order shows %d:\n%s", sent, all, s.final.AmountRefunded, s)
	}
}

// ledgerAddsUp wants the rows of each provider's payment to come to what that provider has kept.
func (j *judge) ledgerAddsUp(s *story) {
	for _, trade := range s.trades {
		var kept, listed int64
		if trade.State == fakepay.Paid {
			kept = trade.Amount - trade.Refunded()
		}
		for _, row := range s.ledger {
			if row.PaymentID == trade.PaymentID {
				listed += row.Amount
			}
		}
		if j.Kept += kept; listed != kept {
			j.broken(LedgerAddsUp, s.id, "its rows for %s come to %d, and the provider has %+v", trade.PaymentID, listed, trade)
		}
	}
}
