package console

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"lapse/internal/order"
)

// refundLate makes a cancelled order whose late payment is being refunded. answer gives the provider's next word on that.
func (s *site) refundLate(id string) (answer func(order.RefundState)) {
	key := order.TradeKey{Provider: "pay", Reference: id}
	charge := order.Charge{ChargeKey: order.ChargeKey{Provider: "pay", PaymentID: id}, Reference: id, Amount: 12900, Currency: "CNY"}
	s.do(newOrder(id), order.AddTrade{ID: id, NewTrade: order.NewTrade{TradeKey: key}}, order.Cancel{ID: id},
		order.ReportTrade{ID: id, Trade: key, Report: order.TradeReport{State: order.StatePaid, Charge: charge}}, order.RequestRefund{ID: id, PaymentID: id})
	return func(state order.RefundState) {
		s.wait(time.Hour)
		begun, err := s.config.Orders.Do(s.t.Context(), order.BeginCall{ID: id, Topic: order.LaneRefund.Topic("pay")})
		if err != nil || begun.Call == nil {
			s.t.Fatalf("no call began: %v", err)
		}
		s.do(order.ReportRefund{Call: begun.Call, Report: order.RefundReport{State: state, Said: "so it says"}})
	}
}

func TestNobodyIsToldToReturnMoneyThatMayHaveLeft(t *testing.T) {
	s := newSite(t, allKeys)
	admin := s.signedIn(adminKey)
	answer := s.refundLate("A")
	admin.get("order?id=A").expect(http.StatusOK, "the provider has not yet confirmed it").lacks("on its way back")

	answer(order.RefundStuck)
	for _, page := range []string{"order?id=A", "payments", "resolve?id=A&payment_id=A"} {
		admin.get(page).expect(http.StatusOK, "may have gone through", "do not send the money again").lacks("efund failed", "return the money yourself")
	}
	s.refundLate("B")(order.RefundRefused)
	admin.get("order?id=B").expect(http.StatusOK, "Its refund failed")
	admin.get("resolve?id=B&payment_id=B").expect(http.StatusOK, "no money has left", "return the money yourself")
}

func TestTheStoryStaysTrueAfterAReopenOrAnAccept(t *testing.T) {
	s := newSite(t, allKeys)
	admin := s.signedIn(adminKey)
	s.do(newOrder("A"), order.Cancel{ID: "A"}, order.Pay{ID: "A", PaymentID: "p", Currency: "USD"}, order.Reopen{ID: "A", Expires: order.When{After: time.Minute}})
	s.wait(time.Hour)
	s.do(order.Expire{ID: "A"})
	admin.get("order?id=A").expect(http.StatusOK, "Reopening the order did not make it count")
	s.do(order.Resolve{ID: "A", PaymentID: "p", Resolution: order.ResolutionAccepted})
	admin.get("order?id=A").expect(http.StatusOK, "was accepted, although the order is in CNY")
}

func TestAConfirmedOrderGetsItsDeadlineFromNow(t *testing.T) {
	s := newSite(t, allKeys)
	s.do(newOrder("A"), order.Confirm{ID: "A"})
	s.signedIn(adminKey).get("extend?id=A").submit("extend", "by", "5m").expect(http.StatusOK)
	if left := s.order("A").ExpiresAt.Sub(s.store.Now()); left != 5*time.Minute {
		t.Errorf("it has %s left", left)
	}
}

func TestCorrectingATypoDoesNotAddToAColleaguesChange(t *testing.T) {
	s := newSite(t, allKeys)
	s.do(newOrder("A"))
	form := s.signedIn(adminKey).get("extend?id=A")
	s.do(order.ExtendBy{ID: "A", By: time.Hour})
	form.submit("extend", "by", "30 min").expect(http.StatusUnprocessableEntity, "with no space").submit("extend", "by", "30m").expect(http.StatusConflict)
}

func TestAnEmptiedLastPageLeadsToTheFirst(t *testing.T) {
	s := newSite(t, allKeys)
	for i := range pageSize + 1 {
		s.do(newOrder(fmt.Sprintf("o%03d", i)))
	}
	s.wait(time.Hour)
	admin := s.signedIn(adminKey)
	last := html.UnescapeString(regexp.MustCompile(`rel="next" href="(.*?)"`).FindStringSubmatch(admin.get("closures?state=overdue").body)[1])
	s.do(order.Cancel{ID: fmt.Sprintf("o%03d", pageSize)})
	if shown := admin.get(last).expect(http.StatusOK, "o000"); strings.Contains(shown.address, "after") {
		t.Errorf("it stayed at %s", shown.address)
	}
}
