package console

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"lapse/internal/order"
)

func tradeOf(id string) order.TradeKey { return order.TradeKey{Provider: "pay", Reference: id} }

// hear is the provider's answer about the order's trade.
func (s *site) hear(id string, state order.TradeState, change ...func(*order.TradeReport)) {
	s.t.Helper()
	report := order.TradeReport{State: state, Charge: order.Charge{ChargeKey: order.ChargeKey{PaymentID: id}, Reference: id, Amount: 12900, Currency: "CNY"}}
	for _, apply := range change {
		apply(&report)
	}
	s.do(order.ReportTrade{ID: id, Trade: tradeOf(id), Report: report, AskedAt: s.store.Now()})
}

func (s *site) open(id string) {
	s.t.Helper()
	s.do(newOrder(id), order.AddTrade{ID: id, NewTrade: order.NewTrade{TradeKey: tradeOf(id)}})
}

func (s *site) sell(id string) {
	s.t.Helper()
	s.open(id)
	s.hear(id, order.StatePaid)
}

func (s *site) refundAmounts(id string) (amounts []int64) {
	page, _ := s.store.Refunds(s.t.Context(), id, order.Paging{Limit: 10})
	for _, refund := range page.Data {
		amounts = append(amounts, refund.Amount)
	}
	return amounts
}

func TestOnlyTheSumThatTheButtonNamesIsRefunded(t *testing.T) {
	s := newSite(t, allKeys)
	s.sell("A")
	admin := s.signedIn(adminKey)
	admin.get("order?id=A").expect(http.StatusOK, "Refund")
	whole := admin.get("refund?id=A&payment_id=A").expect(http.StatusOK, "Refund 129.00 CNY", "The order stays paid")
	for _, typo := range []string{"129.01", "12,50", "1.234", "0", "-5", "five"} {
		whole.submit("refund", "amount", typo).expect(http.StatusUnprocessableEntity, "Write a sum such as 12.50")
	}
	part := whole.submit("refund", "amount", " 12.5 ").expect(http.StatusOK, "Refund 12.50 CNY", "Nothing has been sent yet")
	if sent := s.refundAmounts("A"); len(sent) > 0 {
		t.Fatalf("%v left unasked", sent)
	}
	part.submit("refund", "amount", "12.5").expect(http.StatusOK, "The refund has been requested")
	part.submit("refund", "amount", "12.5").expect(http.StatusOK, "The refund has been requested") // a double click
	stale := whole.submit("refund", "amount", "129").expect(http.StatusConflict, "Another refund of this order was made meanwhile", "12.50 CNY", "Refund 116.50 CNY")
	if sent := s.refundAmounts("A"); len(sent) != 1 || sent[0] != 1250 {
		t.Fatalf("the refunds are %v", sent)
	}
	stale.submit("refund", "amount", "116.50").expect(http.StatusOK, "The refund has been requested")
	admin.get("refund?id=A&payment_id=A").expect(http.StatusOK, "All of this payment has been refunded, or is being refunded")
	admin.get("order?id=A").lacks(`href="refund?`)
}

func TestTheLedgersFileIsSafeInASpreadsheet(t *testing.T) {
	s := newSite(t, allKeys)
	s.do(newOrder("=1+1"), order.Pay{ID: "=1+1", PaymentID: "4200001234202612310000", Provider: "@cash;x"})
	s.do(order.Pay{ID: "=1+1", PaymentID: "-2", Amount: new(int64(5))}, order.Resolve{ID: "=1+1", PaymentID: "-2", Resolution: order.ResolutionRefunded})
	finance := s.signedIn(viewerKey)
	finance.get("ledger").expect(http.StatusOK, "129.00 CNY", "−0.05 CNY")
	finance.get("ledger.csv?timezone=Mars").expect(http.StatusUnprocessableEntity, "Give a time zone")
	want := strings.Join([]string{
		"\ufeffat,type,amount,currency,provider,payment_id,order_id,refund_id,decimal_amount",
		`2030-01-02T20:00:00.000+08:00,payment,12900,CNY,"'@cash;x",'4200001234202612310000,'=1+1,,129.00`,
		`2030-01-02T20:00:00.000+08:00,payment,5,CNY,,'-2,'=1+1,,0.05`,
		`2030-01-02T20:00:00.000+08:00,refund,-5,CNY,,'-2,'=1+1,person_1,-0.05`, "",
	}, "\n")
	if got := finance.get("ledger.csv?timezone=Asia/Shanghai").body; got != want {
		t.Errorf("the file is:\n%s", got)
	}
}

// The database is as after a restore: the provider has a refund that was the console's second attempt.
func TestTheRefundFormShowsWhatOnlyTheProviderKnows(t *testing.T) {
	s := newSite(t, allKeys)
	s.sell("A")
	// The reference of console-2 for this trade.
	const lost = "lapse_b5ac7edb62b3463762797f88"
	s.config.LookForRefunds = func(_ context.Context, id string) {
		s.hear(id, order.StatePaid, func(r *order.TradeReport) {
			r.Refunds = []order.RefundReport{{State: order.RefundDone, Reference: lost, Amount: 3000}}
		})
	}
	s.restart()
	form := s.signedIn(adminKey).get("refund?id=A&payment_id=A").expect(http.StatusOK, "30.00 CNY", "Refund 99.00 CNY")
	form.submit("refund", "amount", "99").expect(http.StatusOK, "The refund has been requested")
	if sent := s.refundAmounts("A"); len(sent) != 2 || sent[1] != 9900 {
		t.Errorf("the refunds are %v", sent)
	}
}
