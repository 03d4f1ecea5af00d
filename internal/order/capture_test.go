package order

import (
	"testing"
	"time"
)

// openedStory has an order that is due in a minute, with a trade that Lapse is to capture.
func openedStory(t *testing.T) (*story, TradeKey) {
	s := newStory(t, tea())
	s.env.Providers = map[Provider]ProviderRules{"pay": {Captures: true}}
	s.accept(BeginOpen{ID: "A", Provider: "pay", TradeID: "trd_1", Request: OpenRequest{Method: "checkout"}})
	s.accept(FinishOpen{ID: "A", TradeID: "trd_1", Report: OpenReport{State: Opened, Reference: "r", Action: Action{Type: ActionRedirect}}})
	return s, TradeKey{"pay", "r"}
}

func (s *story) answer(call *Call, state TradeState, events ...EventType) Decision {
	s.t.Helper()
	report := TradeReport{State: state, Charge: Charge{ChargeKey: ChargeKey{PaymentID: "p"}, Amount: 100, Currency: "EUR"}}
	return s.accept(ReportTrade{ID: "A", Trade: call.Trade.TradeKey, Report: report, AskedAt: call.At, Lease: call.Trade.LeaseUntil, OfCapture: call.Capture}, events...)
}

func TestHowLongAnOrderWaitsForAnApproval(t *testing.T) {
	for isAsked, wait := range map[bool]time.Duration{false: 200 * time.Millisecond, true: 500 * time.Millisecond} {
		s, _ := openedStory(t)
		if s.wait(time.Minute); isAsked {
			s.accept(BeginCall{ID: "A", Topic: LaneDue.Topic("pay")})
		}
		s.wait(wait - time.Millisecond)
		s.accept(Expire{ID: "A"})
		s.wait(time.Millisecond)
		s.accept(Expire{ID: "A"}, OrderClosed)
	}
}

func TestAnyAnswerButAnApprovalEndsThatWait(t *testing.T) {
	for _, state := range []TradeState{StatePayable, StateUnclear} {
		s, _ := openedStory(t)
		s.wait(time.Minute)
		s.answer(s.accept(BeginCall{ID: "A", Topic: LaneDue.Topic("pay")}).Call, state, OrderClosed)
	}
}

func TestAnApprovalAtTheDeadlineHoldsTheOrderUntilTheCaptureIsDefinite(t *testing.T) {
	s, key := openedStory(t)
	s.wait(time.Minute)
	capture := s.answer(s.accept(BeginCall{ID: "A", Topic: LaneDue.Topic("pay")}).Call, StateAuthorised, TradeIsProcessing).Call
	s.answer(capture, StateUnclear, OrderHeld)
	s.wait(time.Hour)
	s.accept(ReportTrade{ID: "A", Trade: key, Report: TradeReport{State: StatePayable}, AskedAt: s.env.Now})
	s.accept(Expire{ID: "A"})
	s.answer(s.accept(BeginCall{ID: "A", Topic: LaneRetry.Topic("pay")}).Call, StatePayable, TradeHasFailed, OrderClosed)
}

func TestACaptureIsNotRepeatedOnceOtherMoneyHasPaid(t *testing.T) {
	s, key := openedStory(t)
	s.answer(s.accept(ReportTrade{ID: "A", Trade: key, Report: TradeReport{State: StateAuthorised}, AskedAt: s.env.Now}, TradeIsProcessing).Call, StateUnclear)
	s.accept(Pay{ID: "A", PaymentID: "cash"}, OrderPaid)
	release := s.accept(BeginCall{ID: "A", Topic: LaneCapture.Topic("pay")}).Call
	if release.Capture || !release.ShouldClose(TradeReport{State: StateAuthorised}) {
		t.Fatalf("the call is %+v", release)
	}
	s.answer(release, StateClosed, TradeWasClosed)
	s.wait(5 * time.Minute) // The first capture has landed after all.
	s.answer(s.accept(BeginCall{ID: "A", Topic: LaneAsk.Topic("pay")}).Call, StatePaid, PaymentFlagged)
}

func TestAnApprovalThatTheShopReportedAsPaidIsCaptured(t *testing.T) {
	s, _ := openedStory(t)
	s.accept(Pay{ID: "A", PaymentID: "p"}, OrderPaid)
	tidy := s.accept(BeginCall{ID: "A", Topic: LaneEnded.Topic("pay")}).Call
	if tidy.ShouldClose(TradeReport{State: StateAuthorised, Charge: Charge{ChargeKey: ChargeKey{PaymentID: "p"}}}) {
		t.Fatal("it would be released")
	}
	if d := s.answer(s.answer(tidy, StateAuthorised, TradeIsProcessing).Call, StatePaid); len(d.Payments) != 1 || d.Trades[0].Status != TradePaid {
		t.Errorf("it ended as %+v", d.State)
	}
}

func TestATradeWithUnderAMinuteToGoIsNotHandedOutAgain(t *testing.T) {
	for wait, isReused := range map[time.Duration]bool{30 * time.Second: true, 31 * time.Second: false} {
		s := newStory(t, tea())
		s.env.Providers = map[Provider]ProviderRules{"pay": {NeedsDeadline: true}}
		open := BeginOpen{ID: "A", Provider: "pay", TradeID: "trd_1", Request: OpenRequest{Method: "page"}}
		s.accept(open)
		s.accept(FinishOpen{ID: "A", TradeID: "trd_1", Report: OpenReport{State: Opened, Reference: "r", Action: Action{Type: ActionRedirect}}})
		s.wait(wait)
		if open.TradeID = "trd_2"; (len(s.accept(open).Replaced) == 0) != isReused {
			t.Errorf("after %s, the trades are %+v", wait, s.state.Trades)
		}
	}
}

func TestTaxDoesNotPayForARiseInPrice(t *testing.T) {
	s := newStory(t, tea())
	s.env.Providers = map[Provider]ProviderRules{"pay": {}}
	s.accept(BeginOpen{ID: "A", Provider: "pay", TradeID: "trd_1", Request: OpenRequest{Method: "checkout"}})
	s.accept(FinishOpen{ID: "A", TradeID: "trd_1", Report: OpenReport{State: Opened, Reference: "r", Action: Action{Type: ActionRedirect}}})
	s.accept(Patch{ID: "A", Amount: new(int64(120))}, OrderUpdated)
	taxed := Charge{ChargeKey: ChargeKey{PaymentID: "p"}, Amount: 120, Subtotal: 100, Currency: "EUR"}
	d := s.accept(ReportTrade{ID: "A", Trade: TradeKey{"pay", "r"}, Report: TradeReport{State: StatePaid, Charge: taxed}}, PaymentFlagged, OrderHeld)
	if p := d.Payments[0]; p.Outcome != OutcomeMismatch || p.Adjustment != 20 {
		t.Errorf("the payment is %+v", p)
	}
}
