package order

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// providerModel is a payment provider that answers truly, but late, twice, out of sequence or never.
type providerModel struct {
	trades  map[string]TradeReport
	refunds map[Text]RefundState
	// refundIDs has every refund that a payment was asked for.
	refundIDs map[string][]Refund
	// answers are on their way to Lapse.
	answers []Command
	// attempts counts the requests to open a trade, and captured has the references of those that Lapse is to capture.
	attempts int
	captured map[string]bool
}

func newProviderModel() *providerModel {
	return &providerModel{trades: map[string]TradeReport{}, refunds: map[Text]RefundState{}, refundIDs: map[string][]Refund{}, captured: map[string]bool{}}
}

func oneOf[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func (m *providerModel) drawCommand(t *rapid.T, s *State, now Time) Command {
	key := TradeKey{"pay", oneOf(t, "trade", "x", "y", "z")}
	if len(s.Trades) > 0 && oneOf(t, "one of the order's", false, true) {
		if known := oneOf(t, "which", s.Trades...); known.Status != TradeOpening {
			key = known.TradeKey
		}
	}
	paymentID := "paid-" + key.Reference
	i := slices.IndexFunc(s.Trades, func(t Trade) bool { return t.TradeKey == key })
	kind := oneOf(t, "trade command", "answer", "call", "answer", "call", "add", "add", "notice", "notice", "refund", "refund a part", "accept", "dismiss", "report", "close", "wake", "sync", "cancel", "open", "open", "hint")
	switch {
	case !s.Exists():
		return Create{ID: "A", Amount: 100, Currency: "EUR", Policy: oneOf[PolicyName](t, "policy", "card", "transfer"), Terms: Terms{Expires: When{At: now + 1500}}}
	case len(s.Trades) > 0 && s.Trades[len(s.Trades)-1].Captures && s.Order.Status == Pending && oneOf(t, "the buyer goes on", false, true):
		return m.towardsCapture(t, s.Trades[len(s.Trades)-1])
	case kind == "answer" && len(m.answers) > 0:
		return m.answers[len(m.answers)-1-rapid.IntRange(0, len(m.answers)-1).Draw(t, "age")]
	case kind == "call" && len(s.Trades) > 0:
		return BeginCall{ID: "A", Topic: oneOf(t, "whose lane", s.Trades...).Topic()}
	case kind == "open":
		m.attempts++
		return BeginOpen{ID: "A", Provider: "pay", TradeID: fmt.Sprint("trd_", m.attempts), Request: OpenRequest{Method: oneOf[Method](t, "method", "card", "card", "code")}}
	case kind == "hint" && i >= 0:
		return TakeNotice{ID: "A", Trade: key, IsHint: true}
	case kind == "notice":
		report := m.advance(t, key.Reference)
		if report.Charge.PaidAt = now - oneOf[Time](t, "age", 0, 0, 600_000); i >= 0 {
			return TakeNotice{ID: "A", Trade: key, Report: report, AboutRefund: oneOf(t, "about a refund", false, true)}
		} else if report.State == StatePaid {
			report.Charge.OrderID = "A"
			return KeepUnmatched{Report: report}
		}
	case kind == "refund":
		return RequestRefund{ID: "A", PaymentID: paymentID}
	case kind == "refund a part":
		return CreateRefund{ID: "A", RefundID: oneOf(t, "refund", "r", "s", "t"), PaymentID: oneOf(t, "of", paymentID, ""), Amount: oneOf[int64](t, "amount", 0, 30, 80), Reason: "dented"}
	case kind == "accept":
		return Resolve{ID: "A", PaymentID: paymentID, Resolution: oneOf(t, "resolution", ResolutionAccepted, ResolutionAccepted, ResolutionDismissed), asked: true, ForgiveBalance: true}
	case kind == "dismiss":
		return DismissUnmatched{ID: "A", Charge: ChargeKey{"pay", paymentID}}
	case kind == "report":
		return Pay{ID: "A", PaymentID: oneOf(t, "reported as", paymentID, key.Reference), Amount: new(oneOf[int64](t, "amount", 100, 40))}
	case kind == "close" && i >= 0:
		return CloseTrade{ID: "A", TradeID: s.Trades[i].ID, Force: oneOf(t, "force", false, true)}
	case kind == "wake":
		return WakeTrades{ID: "A", Provider: "pay"}
	case kind == "sync":
		return BeginSync{ID: "A"}
	case kind == "cancel":
		return BeginCall{ID: "A", Trade: key}
	}
	return AddTrade{ID: "A", NewTrade: NewTrade{TradeKey: key, ExpiresAt: now + 10}}
}

// towardsCapture is the next step of an ordinary checkout, which chance alone seldom takes to its end.
func (m *providerModel) towardsCapture(t *rapid.T, trade Trade) Command {
	switch {
	case trade.Status == TradeOpening && len(m.answers) > 0:
		return m.answers[len(m.answers)-1]
	case trade.Status == TradeOpen && !trade.Capturing:
		return TakeNotice{ID: "A", Trade: trade.TradeKey, Report: m.advance(t, trade.Reference)}
	}
	return BeginCall{ID: "A", Topic: trade.Topic()}
}

// advance moves a trade on, unless it is final.
func (m *providerModel) advance(t *rapid.T, reference string) TradeReport {
	report := m.trades[reference]
	switch c := &report.Charge; {
	case report.State == StatePaid && oneOf(t, "refunded by hand", false, false, false, true):
		c.Returned = Returned{AmountRefunded: c.Amount, HasRefunds: true}
	case report.State != StatePaid && report.State != StateClosed:
		report.State = oneOf(t, "state", StatePaid, StatePaid, StateClosed, StatePayable, StateUnderWay, StateAuthorised, StateVoucher, StateMissing, StateUnknown, StateUnclear)
		if m.captured[reference] && report.State != StateUnclear && report.State != StateClosed {
			report.State = oneOf(t, "state before a capture", StateAuthorised, StateAuthorised, StatePayable)
		}
		price := c.Subtotal
		*c = Charge{ChargeKey: ChargeKey{"pay", "paid-" + reference}, Reference: reference, Subtotal: oneOf[int64](t, "amount", 100, 40, 60), Currency: "EUR"}
		if strings.HasPrefix(reference, "at-") && price != 0 {
			c.Subtotal = price
		}
		c.Amount = c.Subtotal + oneOf[int64](t, "adjustment", 0, 0, -30, 19)
	}
	m.trades[reference] = report
	return report
}

func (m *providerModel) open(t *rapid.T, trade Trade, lease Time) {
	report := OpenReport{State: oneOf(t, "opening", Opened, Opened, Opened, OpenUnclear, OpenRefused), Reference: "at-" + trade.ID, Action: Action{Type: ActionQR}}
	if m.captured[report.Reference] = trade.Captures; m.trades[report.Reference].State == "" {
		m.trades[report.Reference] = TradeReport{State: StatePayable, Charge: Charge{Subtotal: trade.Amount}}
	}
	m.answers = append(m.answers, FinishOpen{ID: "A", TradeID: trade.ID, Report: report, Lease: lease})
}

// checkOpened judges what Lapse hands out and what it captures.
func checkOpened(t *rapid.T, d *Decision, now Time) {
	if d.Action.Type != "" && (!d.Order.Payable(now) || d.Trade.Status != TradeOpen || d.Trade.Closing != "" || d.Trade.Amount != d.Order.Balance()) {
		t.Fatalf("%+v is handed out for %+v", d.Trade, d.Order)
	}
	if d.Call == nil || !d.Call.Capture || slices.ContainsFunc(d.Payments, func(p Payment) bool { return p.isOf(&d.Call.Trade) }) {
		return
	}
	isRival := func(other Trade) bool { return other.Capturing && other.ID != d.Call.Trade.ID }
	if trade := d.Call.Trade; !trade.Capturing || d.Order.Status != Pending || trade.Amount > d.Order.Balance() || slices.ContainsFunc(d.Trades, isRival) {
		t.Fatalf("%+v is captured for %+v", trade, d.State)
	}
}

// call does what the lease was taken for.
func (m *providerModel) call(t *rapid.T, call *Call) {
	trade := call.Trade
	if trade.Status == TradeOpening {
		m.open(t, trade, trade.LeaseUntil)
	}
	if trade.Status != TradeOpening && call.Refund == nil {
		answer := ReportTrade{
			ID: "A", Trade: trade.TradeKey, Report: m.advance(t, trade.Reference), AskedAt: call.At, Lease: trade.LeaseUntil, ForBuyerCancel: call.ForBuyerCancel, OfCapture: call.Capture,
		}
		if call.Capture && answer.Report.State == StateAuthorised {
			answer.Report.State = oneOf(t, "capture", StatePaid, StatePaid, StatePayable)
			m.trades[trade.Reference] = answer.Report
			answer.Report.State = oneOf(t, "its reply", answer.Report.State, StateUnclear)
		}
		answer.Report.Audited = trade.Status == TradePaid
		m.answers = append(m.answers, answer)
	}
	if call.Refund == nil {
		return
	}
	refund := *call.Refund
	state, known := m.refunds[refund.Reference]
	switch {
	case !known && refund.Status != RefundPending:
		state = RefundMissing
	case !known:
		state = oneOf(t, "new refund", RefundDone, RefundUnderWay, RefundRefused, RefundStuck)
	case state != RefundUndone:
		state = oneOf(t, "refund", RefundDone, state, RefundUndone)
	}
	if state != RefundMissing && state != RefundRefused {
		if m.refunds[refund.Reference] = state; !known {
			m.refundIDs[refund.PaymentID] = append(m.refundIDs[refund.PaymentID], refund)
		}
	}
	m.answers = append(m.answers, ReportRefund{Call: call, Report: RefundReport{State: oneOf(t, "reply", state, state, RefundUnclear)}})
}

// check judges the money from the provider's side.
func (m *providerModel) check(t *rapid.T, s *State) {
	for _, p := range s.Payments {
		var left int64
		for _, refund := range m.refundIDs[p.PaymentID] {
			if m.refunds[refund.Reference] != RefundUndone {
				left += refund.Amount
			}
		}
		if left > p.Amount || left > 0 && p.Counts() && (p.Refund.ID != "" && m.refunds[p.Refund.ID] != RefundUndone && m.refunds[p.Refund.ID] != "" || s.Order.Status != Paid) {
			t.Fatalf("%+v has the refunds %v", p, m.refundIDs[p.PaymentID])
		}
		if said := m.trades[string(p.Trade)].Charge; p.Trade != "" && p.Amount != said.Amount {
			t.Fatalf("%+v does not have the provider's figures, %+v", p, said)
		}
		if p.Trade != "" && slices.ContainsFunc(s.Payments, func(other Payment) bool { return other.Trade == p.Trade && other != p }) {
			t.Fatalf("the money of %+v is stored twice", p)
		}
	}
	var refunded int64
	for _, r := range s.Refunds {
		p := s.Payments[slices.IndexFunc(s.Payments, func(p Payment) bool { return p.PaymentID == r.PaymentID })]
		if r.FinishedAt == 0 && !slices.ContainsFunc(s.Trades, func(t Trade) bool { return r.DueAt != 0 && t.DueAt != 0 && t.Reference == string(p.Trade) }) {
			t.Fatalf("the refund %+v is forgotten", r)
		}
		if r.Status == RefundSucceeded && p.Counts() && p.Currency == s.Order.Currency {
			refunded += r.Amount
		}
		if s.Refunds.committed(p) > p.Amount && r.Source == RefundByLapse && p.Reported.Currency == "" {
			t.Fatalf("more of %+v is refunded than was charged: %+v", p, s.Refunds)
		}
	}
	if refunded != s.Order.AmountRefunded {
		t.Fatalf("the refunds come to %d in %+v", refunded, s)
	}
	for _, trade := range s.Trades {
		if trade.Status == TradePaid && !slices.ContainsFunc(s.Payments, func(p Payment) bool { return p.PaymentID == string(trade.PaymentID) }) {
			t.Fatalf("P6: the money of %+v is dropped", trade)
		}
	}
}
