package console

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"lapse/internal/config/access"
	"lapse/internal/order"
)

func TestBulkCancelReportsEachRefusal(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.do(newOrder("A"), newOrder("paid"), newOrder("moved"), newOrder("closed"), order.Pay{ID: "paid", PaymentID: "p"}, order.Cancel{ID: "closed"})
	question := s.visitor().get("cancel?id=A&id=paid&id=moved&id=closed").expect(http.StatusOK, "Cancel 4 orders?", "frees its stock")
	s.do(order.MoveDeadline{ID: "moved", Terms: order.Terms{Expires: order.When{After: time.Hour}}})
	question.submit("cancel", "note", "out of stock").expect(http.StatusOK, "1 order was cancelled.",
		"paidThe order is already paid.", "movedThe order changed while", "closedThe order is already closed.")

	events, err := s.store.Timeline(t.Context(), "A", order.Paging{Limit: 10})
	if err != nil || len(events.Data) != 2 || events.Data[1].Actor != order.ByAdmin || events.Data[1].Note != "out of stock" {
		t.Errorf("timeline %+v, error %v", events.Data, err)
	}
	if s.order("moved").Status != order.Pending {
		t.Error("a stale form cancelled an order")
	}
}

func TestBadFormsChangeNothing(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.do(newOrder("A"))
	v := s.visitor()
	question := v.get("extend?id=A")
	if r := question.submit("extend", "by", "15", "note", "kept").expect(http.StatusUnprocessableEntity, "bare number"); !strings.Contains(r.body, `value="kept"`) {
		t.Error("the note was lost")
	}
	question.submit("extend", "by", "400d").expect(http.StatusUnprocessableEntity, "at most 366 days").lacks("unit")
	question.submit("cancel", "note", strings.Repeat("长", 400)).expect(http.StatusUnprocessableEntity, "1,000 bytes")
	question.submit("cancel", "note", strings.Repeat("x", maxFormBytes)).expect(http.StatusBadRequest, "too large")
	question.submit("cancel", "if_version", "").expect(http.StatusUnprocessableEntity, "if_version")
	question.submit("extend-all", "within", "1h").expect(http.StatusUnprocessableEntity, "time to pay")
	for _, action := range []string{"replay", "replay-all"} {
		question.submit(action, "event_id", "junk").expect(http.StatusConflict, "nothing would be sent")
	}
	v.get("cancel").expect(http.StatusUnprocessableEntity, "1 to 50")
	v.get("cancel?"+strings.Repeat("id=A&", pageSize+1)).expect(http.StatusUnprocessableEntity, "1 to 50")
	if s.order("A").Version != 1 {
		t.Error("the order changed")
	}
}

func TestExtendingNeverShortens(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.do(newOrder("overdue"))
	s.wait(time.Hour)
	s.do(newOrder("open"))
	expectLeft := func(id string, want time.Duration) {
		t.Helper()
		if left := s.order(id).ExpiresAt.Sub(s.store.Now()); left != want {
			t.Errorf("%s has %s left, want %s", id, left, want)
		}
	}
	v := s.visitor()
	question := v.get("extend?id=overdue&id=open")
	question.submit("extend", "by", "5m").expect(http.StatusOK, "2 orders were extended.")
	question.submit("extend", "by", "5m").expect(http.StatusOK, "2 orders were extended.") // a double click
	question.submit("extend", "by", "5m", "note", "a colleague").expect(http.StatusConflict, "2 orders need another look")
	expectLeft("overdue", 5*time.Minute)
	expectLeft("open", 35*time.Minute)

	v.get("extend-all").expect(http.StatusOK, "1 order gets more time")
	v.get("extend-all?within=1h").expect(http.StatusOK, "2 orders get more time")
	v.get("extend-all").submit("extend-all", "within", "1h", "timeout", "20m").expect(http.StatusOK, "1 order was extended.")
	expectLeft("overdue", 20*time.Minute)
	expectLeft("open", 35*time.Minute)
	v.get("./").lacks(`id="notice"`)
}

func TestAResolutionIsFinal(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.do(newOrder("A"), order.Cancel{ID: "A"}, order.Pay{ID: "A", PaymentID: "p"})
	question := s.visitor().get("resolve?id=A&payment_id=p&back=payments")
	question.submit("resolve").expect(http.StatusUnprocessableEntity, "Choose a resolution")
	question.submit("resolve", "resolution", "refunded").expect(http.StatusOK, "No payment needs a decision")
	question.submit("resolve", "resolution", "refunded").expect(http.StatusOK, "The payment is resolved") // a double click
	question.submit("resolve", "resolution", "accepted").expect(http.StatusConflict, "already been resolved")
	question.submit("resolve", "resolution", "refunded", "note", "mine").expect(http.StatusConflict, "resolved: Refunded", "were not saved.mine")
	s.visitor().get("resolve?id=A&payment_id=p").expect(http.StatusOK, "resolved: Refunded").lacks("confirmed")
	if s.order("A").Status != order.Closed {
		t.Error("the order did not stay closed")
	}
}

func TestAnActionIsToldByItsKeysName(t *testing.T) {
	s := newSite(t, access.Keys{{Holder: access.Holder{Role: access.Admin, Name: "<b>小李"}, Secret: adminKey}})
	s.do(newOrder("A"))
	v := s.signedIn(adminKey)
	v.get("confirm?id=A&back=order%3Fid%3DA").expect(http.StatusOK, "never times out").submit("confirm").
		expect(http.StatusOK, "1 order was confirmed.", "waits for its payment with no deadline", "by <b>小李 (staff)").lacks("<b>小李", "data-until")
	v.get("closures").lacks("order?id=A")
	v.get("search?confirmed=true").expect(http.StatusOK, "AConfirmed")
	v.get("extend?id=A").expect(http.StatusOK, "stops being confirmed")
	v.get("cancel?id=A&back=order%3Fid%3DA").submit("cancel").expect(http.StatusOK, "cancelled by <b>小李 (staff)")

	s.config.Keys.Replace(nil)
	v.expectSignedOut()
}

func TestAcceptingAPartSaysWhatIsStillOwed(t *testing.T) {
	s := newSite(t, access.Keys{})
	inParts := newOrder("A")
	inParts.PartPayments = new(true)
	s.do(inParts, order.Pay{ID: "A", PaymentID: "p", Amount: new(int64(2900))})
	v := s.visitor()
	v.get("order?id=A").expect(http.StatusOK, "So far, 29.00 CNY of 129.00 CNY has been paid.").lacks("resolve?")
	s.do(order.Cancel{ID: "A"})
	v.get("order?id=A").expect(http.StatusOK, "A part of 29.00 CNY (p) was paid before the order closed. That money still needs a decision.")
	v.get("resolve?id=A&payment_id=p").expect(http.StatusOK, "would still lack 100.00 CNY")
}

func TestAcceptingTooMuchSaysSo(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.do(newOrder("A"), order.Pay{ID: "A", PaymentID: "p", Amount: new(int64(13000))})
	s.visitor().get("resolve?id=A&payment_id=p").expect(http.StatusOK, "would have paid 1.00 CNY too much")
}

func TestRefundAsksFirstAndStartsOnce(t *testing.T) {
	s, trade := newSite(t, access.Keys{}), order.TradeKey{Provider: "pay", Reference: "<b>trade"}
	traded := newOrder("A")
	traded.Trades = []order.NewTrade{{TradeKey: trade}}
	paid := order.TradeReport{State: order.StatePaid, Said: "<i>SUCCESS", Charge: order.Charge{ChargeKey: order.ChargeKey{PaymentID: "p"}, Amount: 12900, Currency: "CNY"}}
	s.do(traded, order.Cancel{ID: "A"}, order.ReportTrade{ID: "A", Trade: trade, Report: paid}, order.Pay{ID: "A", PaymentID: "cash"})
	v := s.visitor()
	v.get("order?id=A").expect(http.StatusOK, "<b>trade", "<i>SUCCESS").lacks("<b>trade", "<i>SUCCESS")
	question := v.get("refund?id=A&payment_id=p&back=order%3Fid%3DA").expect(http.StatusOK, "129.00 CNY", "cannot be undone")
	v.get("order?id=A").lacks("Refund requested")
	for range 2 {
		if page := question.submit("refund", "amount", "129.00").expect(http.StatusOK, "Being refunded"); strings.Count(page.text(), "Refund requested") != 1 {
			t.Errorf("the page is %s", page.text())
		}
	}
	question.submit("resolve", "resolution", "accepted").expect(http.StatusConflict, "being refunded")
	v.get("refund?id=A&payment_id=cash").expect(http.StatusOK, "did not come through a configured provider").lacks("<button id=\"confirm")
	question.submit("refund", "payment_id", "cash").expect(http.StatusConflict, "did not come through a configured provider")
}

func TestARefusalSaysHowTheOrderEnded(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.do(newOrder("A"), newOrder("B"))
	question := s.visitor().get("extend?id=A&id=B")
	s.wait(time.Hour)
	s.do(order.Pay{ID: "A", PaymentID: "p"}, order.Expire{ID: "B"})
	question.submit("extend", "by", "5m").expect(http.StatusConflict, "AThe order is already paid. Paid", "BThe order is already closed. Timed out")
}

func TestAnotherLengthIsNoDoubleClick(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.do(newOrder("A"), newOrder("B"), order.Cancel{ID: "B"})
	for page, field := range map[string]string{"extend?id=A": "by", "reopen?id=B": "timeout"} {
		question := s.visitor().get(page)
		action, _, _ := strings.Cut(page, "?")
		question.submit(action, field, "5m")
		question.submit(action, field, "5m").lacks("changed while you were deciding")
		question.submit(action, field, "3d").expect(http.StatusConflict, "changed while you were deciding")
	}
}

func TestAnOldFormIsNoDoubleClick(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.do(newOrder("A"))
	question := s.visitor().get("extend?id=A")
	question.submit("extend", "by", "5m")
	s.wait(repeatWindow)
	question.submit("extend", "by", "5m").expect(http.StatusConflict, "changed while you were deciding")
}

func TestALatePaymentOfTheWrongAmountSaysSoEverywhere(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.do(newOrder("A"), order.Cancel{ID: "A"}, order.Pay{ID: "A", PaymentID: "p", Amount: new(int64(1)), Currency: "JPY"},
		newOrder("B"), order.Cancel{ID: "B"}, order.Pay{ID: "B", PaymentID: "right"})
	v := s.visitor()
	for _, page := range []string{"payments", "search?q=p", "order?id=A", "resolve?id=A&payment_id=p"} {
		v.get(page).expect(http.StatusOK, "Late Wrong amount")
	}
	v.get("order?id=A").expect(http.StatusOK, "also the wrong amount")
	v.get("resolve?id=A&payment_id=p").expect(http.StatusOK, "1 JPY would count as all of the 129.00 CNY", "cancelled on purpose")
	v.get("order?id=B").lacks("rong amount")
}
