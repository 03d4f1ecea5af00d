package order

import "testing"

func TestARefundThatStaysUnclearGoesToAPerson(t *testing.T) {
	env := Env{Now: start, Settings: testSettings}
	env.Providers = map[Provider]ProviderRules{"pay": {AutoRefund: []Outcome{OutcomeMismatch}}}
	key := TradeKey{"pay", "x"}
	d := Decide(State{}, Create{ID: "A", Amount: 100, Currency: "EUR"}, env)
	d = Decide(d.State, AddTrade{ID: "A", NewTrade: NewTrade{TradeKey: key}}, env)
	d = Decide(d.State, ReportTrade{ID: "A", Trade: key, Report: TradeReport{State: StatePaid, Charge: Charge{ChargeKey: ChargeKey{PaymentID: "p"}, Amount: 99, Currency: "EUR"}}}, env)
	answer := func(state RefundState) Payment {
		env.Now = d.Trades[0].DueAt
		d = Decide(d.State, BeginCall{ID: "A", Topic: d.Trades[0].Topic()}, env)
		d = Decide(d.State, ReportRefund{Call: d.Call, Report: RefundReport{State: state}}, env)
		return d.Payments[0]
	}
	for d.Trades[0].DueAt.Sub(start) < maxUnclear || d.Refunds[0].Tries < minUnclearTries-1 {
		if p := answer(RefundUnclear); p.Refund.Status != RefundPending {
			t.Fatalf("gave up early: %+v", p)
		}
	}
	if p := answer(RefundUnclear); p.Refund.Status != RefundFailed || p.Refundable() || !d.Changed() {
		t.Fatalf("want a failed refund that cannot be repeated yet; got %+v", p)
	}
	if p := answer(RefundMissing); !p.Refundable() || d.Trades[0].DueAt != 0 {
		t.Fatalf("want a payment that can be refunded again; got %+v", p)
	}
}

func TestNoPartIsRefundedWhileAnotherIsInDoubt(t *testing.T) {
	env := Env{Now: start, Settings: testSettings}
	env.Providers = map[Provider]ProviderRules{"pay": {}}
	key := TradeKey{"pay", "x"}
	d := Decide(State{}, Create{ID: "A", Amount: 100, Currency: "EUR"}, env)
	d = Decide(d.State, AddTrade{ID: "A", NewTrade: NewTrade{TradeKey: key}}, env)
	d = Decide(d.State, ReportTrade{ID: "A", Trade: key, Report: TradeReport{State: StatePaid, Charge: Charge{ChargeKey: ChargeKey{PaymentID: "p"}, Amount: 100, Currency: "EUR"}}}, env)
	d = Decide(d.State, CreateRefund{ID: "A", RefundID: "first", Amount: 30}, env)
	answer := func(state RefundState) {
		env.Now = d.Trades[0].DueAt
		d = Decide(d.State, BeginCall{ID: "A", Topic: d.Trades[0].Topic()}, env)
		d = Decide(d.State, ReportRefund{Call: d.Call, Report: RefundReport{State: state}}, env)
	}
	for d.Refunds[0].Status == RefundPending {
		answer(RefundUnclear)
	}
	again := CreateRefund{ID: "A", RefundID: "second", Amount: 30}
	if refusal := Decide(d.State, again, env).Refusal; refusal == nil || refusal.Code != CodeRefundPending {
		t.Fatalf("want %s while the first may still leave; got %+v", CodeRefundPending, refusal)
	}
	answer(RefundMissing)
	if d = Decide(d.State, again, env); d.Refusal != nil || len(d.Refunds) != 2 {
		t.Fatalf("want a second refund once the first is known to have failed; got %+v", d.Refusal)
	}
}
