package console

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"lapse/internal/order"
)

// state is one that an order, a trade or a refund can be in, with what its page must say in each language.
type state struct {
	english, chinese string
	reach            func(s *site, id string)
}

// eachStateHasItsOwnSentence also fails if a page has the sentence of another state in the list.
func eachStateHasItsOwnSentence(t *testing.T, section string, states []state) {
	for _, st := range states {
		t.Run(st.english, func(t *testing.T) {
			s := newSite(t, allKeys)
			st.reach(s, "A")
			v := s.signedIn(adminKey)
			for _, language := range []string{"en", "zh-CN"} {
				v.header.Set("Accept-Language", language)
				page := v.get("order?id=A").expect(http.StatusOK)
				_, shown, _ := strings.Cut(page.body, fmt.Sprintf(`<section id=%q`, section))
				page.body, _, _ = strings.Cut(shown, "</section>")
				for _, other := range states {
					sentence := map[string]string{"en": other.english, "zh-CN": other.chinese}[language]
					if strings.Contains(page.text(), sentence) != (other.english == st.english) {
						t.Errorf("%q is wrongly there, or wrongly missing, in: %s", sentence, page.text())
					}
				}
			}
		})
	}
}

// call is the order's next call in a lane, with the lease taken.
func (s *site) call(id string, lane order.Lane) *order.Call {
	s.t.Helper()
	begun, err := s.config.Orders.Do(s.t.Context(), order.BeginCall{ID: id, Topic: lane.Topic("pay")})
	if err != nil || begun.Call == nil {
		s.t.Fatalf("no call began: %v", err)
	}
	return begun.Call
}

// answerAtDeadline lets the order's time run out, and gives the provider's answer to the call then.
func (s *site) answerAtDeadline(id string, state order.TradeState) {
	s.t.Helper()
	s.open(id)
	s.wait(time.Hour)
	call := s.call(id, order.LaneDue)
	s.do(order.ReportTrade{ID: id, Trade: tradeOf(id), Report: order.TradeReport{State: state}, AskedAt: call.At, Lease: call.Trade.LeaseUntil})
}

// openByLapse opens a trade that Lapse is to capture. Without an answer, it stays at that step.
func (s *site) openByLapse(id string, answer order.OpenState) {
	s.t.Helper()
	s.do(newOrder(id), order.BeginOpen{ID: id, Provider: "capture", TradeID: "trd_1", Request: order.OpenRequest{Method: "card"}})
	if answer != "" {
		_, _ = s.config.Orders.Do(s.t.Context(), order.FinishOpen{ID: id, TradeID: "trd_1", Report: order.OpenReport{State: answer, Reference: id}})
	}
}

func (s *site) approve(id string) {
	s.t.Helper()
	s.openByLapse(id, order.Opened)
	s.do(order.TakeNotice{ID: id, Trade: order.TradeKey{Provider: "capture", Reference: id}, Report: order.TradeReport{State: order.StateAuthorised}})
}

func TestEachStateOfAnOrderHasItsSentence(t *testing.T) {
	after := func(wait time.Duration, first order.Command, then ...order.Command) func(*site, string) {
		return func(s *site, _ string) {
			s.do(first)
			s.wait(wait)
			s.do(then...)
		}
	}
	graced := newOrder("A")
	graced.Grace = new(time.Hour)
	eachStateHasItsOwnSentence(t, "story", []state{
		{"waiting for payment", "正在等待支付", after(0, newOrder("A"))},
		{"in case a payment is on its way", "以等待在途的支付", after(time.Hour, graced)},
		{"has not closed yet", "目前尚未关闭", after(time.Hour, newOrder("A"))},
		{"with no deadline", "不限时等待支付", after(0, newOrder("A"), order.Confirm{ID: "A"})},
		{"was paid at", "支付，不会被关闭", after(0, newOrder("A"), order.Pay{ID: "A", PaymentID: "p"})},
		{"no matching payment had reached Lapse", "未收到与之相符的支付", after(time.Hour, newOrder("A"), order.Expire{ID: "A"})},
		{"was cancelled", "被取消。", after(0, newOrder("A"), order.Cancel{ID: "A"})},
		{"but closing is paused", "但自动关单已暂停", func(s *site, id string) {
			after(time.Hour, newOrder(id))(s, id)
			s.signedIn(adminKey).get("pause").submit("pause")
		}},
		{"may have missed its payment in an outage", "可能漏收其支付", func(s *site, id string) {
			after(time.Hour, newOrder(id))(s, id)
			catchUp := order.CatchUp{OutageBegan: 1, OutageEnded: s.store.Now(), Until: s.store.Now().Add(time.Minute), All: true}
			_ = s.store.Update(s.t.Context(), order.Batch{}, func(order.Snapshot) order.Changes { return order.Changes{CatchUp: &catchUp} })
		}},
		{"a trade can still be paid", "仍有交易可能被支付", func(s *site, id string) { s.answerAtDeadline(id, order.StateMissing) }},
		{"provider gave no clear answer", "支付渠道未明确答复", func(s *site, id string) { s.answerAtDeadline(id, order.StateUnclear) }},
		{"A payment is under way", "有一笔支付正在处理", func(s *site, id string) { s.answerAtDeadline(id, order.StateUnderWay) }},
		{"Lapse is taking the money", "正在请款", (*site).approve},
		{"that payment could not pay the order", "这笔款项无法用于支付此订单", func(s *site, id string) {
			s.open(id)
			s.hear(id, order.StatePaid, func(r *order.TradeReport) { r.Charge.Amount = 1 })
		}},
		{"its trade is not registered", "其交易未登记", func(s *site, id string) {
			charge := order.Charge{ChargeKey: order.ChargeKey{Provider: "pay", PaymentID: "p"}, Reference: "x", OrderID: "A", Amount: 1, Currency: "CNY"}
			s.do(newOrder(id), order.KeepUnmatched{Report: order.TradeReport{State: order.StatePaid, Charge: charge}})
		}},
	})
}

func TestEachStateOfATradeHasItsWord(t *testing.T) {
	closing := func(force bool, answer order.TradeState) func(*site, string) {
		return func(s *site, id string) {
			s.answerAtDeadline(id, answer)
			trades, _ := s.store.Trades(s.t.Context(), id)
			s.do(order.CloseTrade{ID: id, TradeID: trades[0].ID, Force: force})
		}
	}
	eachStateHasItsOwnSentence(t, "trades", []state{
		{"Being opened", "创建中", func(s *site, id string) { s.openByLapse(id, "") }},
		{"Never opened", "未能创建", func(s *site, id string) { s.openByLapse(id, order.OpenRefused) }},
		{"Open ", "未结束", (*site).open},
		{"Processing", "支付处理中", func(s *site, id string) { s.answerAtDeadline(id, order.StateUnderWay) }},
		{"Being captured", "请款中", (*site).approve},
		{"Paid", "已支付", (*site).sell},
		{"Being closed", "关闭中", closing(false, order.StateUnclear)},
		{"Closed", "已关闭", func(s *site, id string) { s.answerAtDeadline(id, order.StateClosed) }},
		{"Unknown to the provider", "渠道查无此交易", func(s *site, id string) { s.answerAtDeadline(id, order.StateUnknown) }},
		{"Given up", "已放弃", closing(true, order.StateUnknown)},
	})
}

func TestEachStateOfARefundHasItsSentence(t *testing.T) {
	answered := func(answers ...order.RefundState) func(*site, string) {
		return func(s *site, id string) {
			s.sell(id)
			s.do(order.CreateRefund{ID: id, RefundID: "r", Amount: 500})
			for _, answer := range answers {
				s.wait(time.Hour)
				if refunds, _ := s.store.Refunds(s.t.Context(), id, order.Paging{Limit: 1}); refunds.Data[0].DueAt == 0 {
					named := order.RefundReport{State: answer, Reference: string(refunds.Data[0].Reference)}
					s.do(order.TakeNotice{ID: id, Trade: tradeOf(id), Report: order.TradeReport{Refunds: []order.RefundReport{named}}})
				}
				if call := s.call(id, order.LaneRefund); answer != "" {
					s.do(order.ReportRefund{Call: call, Report: order.RefundReport{State: answer}})
				}
			}
		}
	}
	unanswered := state{english: "no clear answer yet, and Lapse keeps asking. The money may have left", chinese: "尚未明确答复"}
	underWay := state{english: "has taken it on, and has not finished", chinese: "已受理，尚未完成"}
	eachStateHasItsOwnSentence(t, "refunds", []state{
		{"Lapse is about to send it", "即将发起", answered()},
		{unanswered.english, unanswered.chinese, answered("")},
		{unanswered.english, unanswered.chinese, answered(order.RefundUnclear)},
		{unanswered.english, unanswered.chinese, answered(order.RefundUnclear, order.RefundRefused)},
		{underWay.english, underWay.chinese, answered(order.RefundUnderWay)},
		{underWay.english, underWay.chinese, func(s *site, id string) {
			s.sell(id)
			s.hear(id, order.StatePaid, func(r *order.TradeReport) {
				r.Refunds = []order.RefundReport{{State: order.RefundUnderWay, Reference: "re_1", Amount: 5}}
			})
		}},
		{"has returned the money", "已退回款项", answered(order.RefundDone)},
		{"may have gone through, or still may", "可能已成功或仍会成功", answered(order.RefundStuck)},
		{"It failed, and no money has left", "款项没有退出", answered(order.RefundRefused)},
		{"the buyer does not have the money", "买家并未收到款项", answered(order.RefundDone, order.RefundUndone)},
		{"No provider has confirmed the sum", "金额未经支付渠道确认", func(s *site, id string) {
			s.do(newOrder(id), order.Cancel{ID: id}, order.Pay{ID: id, PaymentID: "p"}, order.Resolve{ID: id, PaymentID: "p", Resolution: order.ResolutionRefunded})
		}},
	})
}

func TestAnOrderThatClosedOnAPaymentUnderWaySaysThatMoneyMayStillCome(t *testing.T) {
	s := newSite(t, allKeys)
	s.open("A")
	s.hear("A", order.StateUnderWay)
	s.do(order.Cancel{ID: "A"})
	s.signedIn(adminKey).get("order?id=A").expect(http.StatusOK, "can still bring money").lacks("never reached Lapse")
}

func TestAPartRefundDoesNotReadAsWhole(t *testing.T) {
	s := newSite(t, allKeys)
	byHand := func(r *order.TradeReport) { r.Charge.AmountRefunded, r.Charge.HasRefunds, r.Audited = 500, true, true }
	s.sell("paid")
	s.open("late")
	s.do(order.Cancel{ID: "late"})
	s.hear("late", order.StatePaid)
	for id, sentence := range map[string]string{"paid": "Since then, 5.00 CNY has been refunded", "late": "5.00 CNY of it has gone back"} {
		s.hear(id, order.StatePaid, byHand)
		s.signedIn(adminKey).get("order?id="+url.QueryEscape(id)).expect(http.StatusOK, sentence)
	}
}
