package order

import (
	"slices"

	"pgregory.net/rapid"
)

// providerModel is a payment provider that answers truly, but late, twice, out of sequence or never.
type providerModel struct {
	trades  map[string]TradeReport
	refunds map[Text]RefundState
	// refundIDs has every refund that a payment was asked for.
	refundIDs map[string][]Text
	// answers are on their way to Lapse.
	answers []Command
}

func newProviderModel() *providerModel {
	return &providerModel{trades: map[string]TradeReport{}, refunds: map[Text]RefundState{}, refundIDs: map[string][]Text{}}
}

func oneOf[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func (m *providerModel) drawCommand(t *rapid.T, s *State, now Time) Command {
	key := TradeKey{"pay", oneOf(t, "trade", "x", "y", "z")}
	paymentID := "paid-" + key.Reference
	switch kind := oneOf(t, "trade command", "answer", "call", "answer", "call", "add", "notice", "refund", "accept", "recheck", "sync", "cancel"); {
	case !s.Exists():
		return Create{ID: "A", Amount: 100, Currency: "EUR", Policy: oneOf[PolicyName](t, "policy", "card", "transfer"), Terms: Terms{Expires: When{At: now + 1500}}}
	case kind == "answer" && len(m.answers) > 0:
		return m.answers[len(m.answers)-1-rapid.IntRange(0, len(m.answers)-1).Draw(t, "age")]
	case kind == "call" && len(s.Trades) > 0:
		return BeginCall{ID: "A", Topic: oneOf(t, "whose lane", s.Trades...).Topic()}
	case kind == "notice":
		return ReportTrade{ID: "A", Trade: key, Report: m.advance(t, key.Reference)}
	case kind == "refund":
		return RequestRefund{ID: "A", PaymentID: paymentID}
	case kind == "accept":
		return Resolve{ID: "A", PaymentID: paymentID, Resolution: ResolutionAccepted}
	case kind == "recheck":
		return RecheckRefund{ID: "A", Trade: key}
	case kind == "sync":
		return BeginSync{ID: "A"}
	case kind == "cancel":
		return BeginCall{ID: "A", Trade: key}
	}
	return AddTrade{ID: "A", NewTrade: NewTrade{TradeKey: key, ExpiresAt: now + 10}}
}

// advance moves a trade on, unless it is final.
func (m *providerModel) advance(t *rapid.T, reference string) TradeReport {
	if report := m.trades[reference]; report.Payment.PaymentID != "" || report.State == StateClosed {
		if report.State == StatePaid && oneOf(t, "refunded by hand", false, false, true) {
			report.State = StateRefunded
		}
		m.trades[reference] = report
		return report
	}
	report := TradeReport{State: oneOf(t, "state", StatePaid, StateClosed, StatePayable, StateWaiting, StateMissing, StateUnclear, StateRefunded)}
	if report.State == StatePaid || report.State == StateRefunded {
		report.Payment = Pay{PaymentID: "paid-" + reference, Amount: new(oneOf[int64](t, "amount", 100, 40, 60)), Currency: "EUR"}
	}
	m.trades[reference] = report
	return report
}

// call does what the lease was taken for.
func (m *providerModel) call(t *rapid.T, begin BeginCall, d *Decision) {
	trade := *d.Trade
	if d.Payment == nil {
		source := map[bool]ReportSource{true: FromBuyerCancel, false: FromDueCall}[begin.Topic == ""]
		m.answers = append(m.answers, ReportTrade{ID: "A", Trade: trade.TradeKey, Report: m.advance(t, trade.Reference), Source: source, Lease: trade.LeaseUntil})
		return
	}
	refund := d.Payment.Refund
	state, known := m.refunds[refund.ID]
	switch {
	case !known && refund.Status != RefundPending:
		state = RefundMissing
	case !known:
		state = oneOf(t, "new refund", RefundDone, RefundUnderWay, RefundRefused, RefundStuck)
	case state != RefundUndone:
		state = oneOf(t, "refund", RefundDone, state, RefundUndone)
	}
	if state != RefundMissing && state != RefundRefused {
		if m.refunds[refund.ID] = state; !known {
			m.refundIDs[d.Payment.PaymentID] = append(m.refundIDs[d.Payment.PaymentID], refund.ID)
		}
	}
	m.answers = append(m.answers, ReportRefund{Asked: trade, RefundID: refund.ID, Report: RefundReport{State: oneOf(t, "reply", state, state, RefundUnclear)}})
}

// check judges the money from the provider's side.
func (m *providerModel) check(t *rapid.T, s *State) {
	for _, p := range s.Payments {
		left := slices.DeleteFunc(slices.Clone(m.refundIDs[p.PaymentID]), func(id Text) bool { return m.refunds[id] == RefundUndone })
		if len(left) > 1 || len(left) == 1 && p.Counts() {
			t.Fatalf("%+v has the refunds %v", p, left)
		}
		if p.Refund.Status != "" && p.Refund.FinishedAt == 0 && !slices.ContainsFunc(s.Trades, func(t Trade) bool { return t.Refunding && t.Reference == string(p.Trade) }) {
			t.Fatalf("the refund of %+v is forgotten", p)
		}
	}
	for _, trade := range s.Trades {
		if trade.Status == TradePaid && !slices.ContainsFunc(s.Payments, func(p Payment) bool { return p.PaymentID == string(trade.PaymentID) }) {
			t.Fatalf("P6: the money of %+v is dropped", trade)
		}
	}
}
