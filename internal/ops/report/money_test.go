package report_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"lapse/internal/input"
	"lapse/internal/order"
)

// said is an answer about the trade of an order for 5,000, whose buyer was charged this.
func said(id string, charged int64, refunds ...order.RefundReport) order.ReportTrade {
	charge := order.Charge{ChargeKey: order.ChargeKey{PaymentID: "pi_" + id}, Reference: id, Amount: charged, Subtotal: 5000, Currency: "EUR"}
	for _, refund := range refunds {
		if refund.State == order.RefundDone {
			charge.AmountRefunded, charge.HasRefunds = charge.AmountRefunded+refund.Amount, true
		}
	}
	report := order.TradeReport{State: order.StatePaid, Charge: charge, Refunds: refunds, AllRefunds: true, Audited: true}
	return order.ReportTrade{ID: id, Trade: order.TradeKey{Provider: "pay", Reference: id}, Report: report, AskedAt: 1 << 60}
}

func (s shop) sell(when time.Time, id string, charged int64) {
	s.Helper()
	s.do(when, create(id, 5000), order.AddTrade{ID: id, NewTrade: order.NewTrade{TradeKey: order.TradeKey{Provider: "pay", Reference: id}}}, said(id, charged))
}

// ledger reads in pages of every size up to 4, which must all give the same rows.
func (s shop) ledger(query string) (rows []string) {
	s.Helper()
	q, _, err := input.LedgerQuery(input.ReadQuery(query), s.db.Now())
	for limit := 1; limit <= 4 && err == nil; limit++ {
		var read []string
		var page order.Page[order.Movement]
		for q.Paging = (order.Paging{Limit: limit}); err == nil; q.After = page.Next {
			page, err = s.db.Ledger(s.Context(), q)
			for _, m := range page.Data {
				read = append(read, fmt.Sprint(m.OrderID, " ", m.Type, " ", m.Amount))
			}
			if page.Next == (order.Cursor{}) {
				break
			}
		}
		if limit > 1 && !slices.Equal(read, rows) {
			s.Fatalf("pages of %d give %q, and smaller ones %q", limit, read, rows)
		}
		rows = read
	}
	if err != nil {
		s.Fatal(err)
	}
	return rows
}

func TestTheReportAndTheLedgerHaveWhatWasChargedAndKept(t *testing.T) {
	onEach(t, func(s shop) {
		noon := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
		s.sell(noon, "coupon", 3500)
		s.sell(noon, "taxed", 5950)
		s.sell(noon, "returned", 5000)
		if total := s.report("from=2026-03-02&to=2026-03-02").Totals[0]; total.Kept.Int().Int64() != 14450 {
			s.Errorf("before any refund, %v is kept", total.Kept.Int())
		}
		done := func(reference string, amount int64) order.RefundReport {
			return order.RefundReport{State: order.RefundDone, Reference: reference, Amount: amount}
		}
		s.do(noon, said("returned", 5000, done("re_1", 4000), done("re_2", 700)))
		s.do(noon.AddDate(0, 0, 1), said("returned", 5000, done("re_1", 4000), order.RefundReport{State: order.RefundUndone, Reference: "re_2", Amount: 700}))
		s.do(noon, order.Pay{ID: "coupon", PaymentID: "cash", Amount: new(int64(10))}, order.Resolve{ID: "coupon", PaymentID: "cash", Resolution: order.ResolutionRefunded})

		total := s.report("from=2026-03-02&to=2026-03-02").Totals[0]
		if got := fmt.Sprint(total.Paid.Amount.Int(), total.Charged.Int(), total.Refunded.Int(), total.Kept.Int()); got != "15000 14460 4010 10450" {
			s.Errorf("list price, charged, refunded and kept are %s", got)
		}
		for query, want := range map[string][]string{
			"from=2026-03-02&to=2026-03-02": {
				"coupon payment 3500", "coupon payment 10", "coupon refund -10", "returned payment 5000", "returned refund -4000", "returned refund -700", "taxed payment 5950",
			},
			"from=2026-03-03&to=2026-03-09&provider=pay":   {"returned refund 700"},
			"from=2026-03-02&to=2026-03-09&provider=other": nil,
		} {
			if got := s.ledger(query); !slices.Equal(got, want) {
				s.Errorf("%s has %q", query, got)
			}
		}
	})
}

// In Santiago, 6 September 2026 has no midnight.
func TestTheLedgersDaysMeetAtAChangeOfTheClocks(t *testing.T) {
	onEach(t, func(s shop) {
		change := time.Date(2026, 9, 6, 4, 0, 0, 0, time.UTC)
		s.sell(change.Add(-time.Millisecond), "before", 5000)
		s.sell(change, "after", 5000)
		got := fmt.Sprint(s.ledger("from=2026-09-05&to=2026-09-05&timezone=America/Santiago"), s.ledger("from=2026-09-06&to=2026-09-06&timezone=America/Santiago"))
		if got != "[before payment 5000] [after payment 5000]" {
			s.Errorf("the two days have %s", got)
		}
	})
}
