package browser

import (
	"net/http"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv/fakepay"
)

// till is Stripe, and the orders that are paid there.
type till struct {
	*fakepay.Fake
	t   *testing.T
	api *harness.Client
}

func startTill(t *testing.T) (*till, harness.Option) {
	stripe := fakepay.Start(fakepay.StripeSession)
	t.Cleanup(stripe.Stop)
	return &till{Fake: stripe, t: t}, harness.WithConfig(harness.NewFile(t, "lapse.yaml", "providers:\n  stripe: "+stripe.Config()))
}

// order makes one for 129.00 CNY with these sessions.
func (s *till) order(id string, sessions ...string) harness.Order {
	order := harness.Due(id, time.Hour)
	for _, session := range sessions {
		order.Trades = append(order.Trades, harness.Trade{Provider: "stripe", Reference: session})
	}
	return s.api.Create(order).Must(s.t)
}

func (s *till) tell(session string, change func(*fakepay.Trade)) {
	s.t.Helper()
	s.Change(session, change)
	if status, answer := s.api.Notify("stripe", s.Notice(session, fakepay.Genuine)); status != http.StatusOK {
		s.t.Fatalf("the notice got %d %s", status, answer)
	}
}

func paidFor(orderID string) func(*fakepay.Trade) {
	return func(t *fakepay.Trade) { t.State, t.ClientReference = fakepay.Paid, orderID }
}

func openTill(t *testing.T) (*till, *Page, string) {
	t.Parallel()
	stripe, configured := startTill(t)
	server := harness.Start(t, configured)
	stripe.api = server.API
	page, console := openConsole(t, server, harness.AdminKey)
	return stripe, page, console
}

// lookAt takes its screenshots at both widths, dark and then light.
func lookAt(page *Page, name string) {
	for _, suffix := range []string{"-dark", ""} {
		page.Dark(suffix != "")
		page.Phone()
		page.ExpectFits()
		page.Screenshot(name + "-phone" + suffix)
		page.Desktop()
		page.ExpectFits()
		page.Screenshot(name + suffix)
	}
}

func TestSupportAppliesAndDismissesUnmatchedPayments(t *testing.T) {
	stripe, page, console := openTill(t)
	for _, id := range []string{"ours", "theirs"} {
		stripe.order(id)
		stripe.tell(stripe.Open(12900, "CNY"), paidFor(id))
	}
	page.Go(console)
	page.WaitText("main", "2 payments name orders")
	page.Go(console + "payments?show=unmatched")
	lookAt(page, "unmatched")

	page.Go(console + "order?id=ours")
	page.WaitText("#story", "its trade is not registered")
	lookAt(page, "unmatched-order")
	page.Follow(`#unmatched a[href^=match]`)
	lookAt(page, "unmatched-apply")
	page.Follow("#confirm")
	page.WaitText("#notice", "registered on this order")
	page.Back("#story") // and not the question, which is settled

	stripe.api.MoveDeadline("theirs", time.Millisecond).Must(t)
	page.Go(console + "order?id=theirs")
	confirmAction(page, `#unmatched a[href^=dismiss]`, "dismissed")
	stripe.api.AwaitTimeout("theirs")
	stripe.api.Audit().Expect(t, harness.Paid, "ours")
}

func TestSupportAcceptsAMismatchOnlyWhileItsMoneyIsThere(t *testing.T) {
	stripe, page, console := openTill(t)
	page.ExpectError("a status of 503")
	page.ExpectError("a status of 409")
	accept := func(id string) {
		page.Go(console + "order?id=" + id)
		page.WaitText("#story", "The order stays open")
		page.Follow(`#payments a[href^=resolve]`)
		page.Click(`[value=accepted]`)
		page.Follow("#confirm")
	}
	kept, returned := stripe.Open(13000, "CNY"), stripe.Open(13000, "CNY")
	for id, session := range map[string]string{"kept": kept, "returned": returned} {
		stripe.order(id, session)
		stripe.tell(session, paidFor(id))
	}
	stripe.RefundByHand(returned, 100)
	accept("returned")
	page.WaitText(".complaint", "refunded")
	page.Go(console + "order?id=returned")
	page.WaitText("#payments", "1.00\u00a0CNY has gone back")
	lookAt(page, "mismatch")

	stripe.Always(fakepay.Down)
	accept("kept")
	page.WaitText(".complaint", "has not confirmed")
	stripe.Always(fakepay.None)
	page.Follow("#confirm")
	ledger := stripe.api.Audit()
	ledger.Expect(t, harness.Paid, "kept")
	ledger.Expect(t, harness.Pending, "returned")
}

func TestSupportClosesOneTradeAndGivesUpAnother(t *testing.T) {
	stripe, page, console := openTill(t)
	session := stripe.Open(12900, "CNY")
	stripe.order("A", session)
	page.Go(console + "order?id=A")
	confirmAction(page, `#trades a[href^=close-trade]`, "being closed")
	page.WaitText("#trades .pill", "Closed")

	stripe.order("B", "cs_test_mistyped")
	stripe.api.MoveDeadline("B", time.Millisecond).Must(t)
	stripe.api.AwaitHold("B")
	page.Go(console + "payments?show=unknown")
	page.WaitText("table", "cs_test_mistyped")
	lookAt(page, "unknown-trades")
	confirmAction(page, `a[href^=give-up]`, "waits for the trade only if")
	stripe.api.AwaitTimeout("B")
}

func TestTheOrderPageExplainsAnAdjustedTotal(t *testing.T) {
	stripe, page, console := openTill(t)
	session := stripe.Open(11400, "CNY")
	stripe.order("A", session)
	stripe.tell(session, func(t *fakepay.Trade) { t.State, t.Adjustment = fakepay.Paid, -1500 })
	page.Go(console + "order?id=A")
	page.WaitText("#story", "The buyer was charged 114.00")
	page.WaitText("#payments", "Counts for 129.00")
	lookAt(page, "adjusted")
}

func TestTheCountdownDoesNotAskABuyerToPayTwice(t *testing.T) {
	stripe, configured := startTill(t)
	c := openShop(t, configured)
	stripe.api = c.server.API
	debit, tooMuch := stripe.Open(12900, "CNY"), stripe.Open(13000, "CNY")
	c.Go(c.site + "/?lang=en&token=" + stripe.order("A", debit, tooMuch).CheckoutToken)
	c.await("counting", "")
	stripe.tell(debit, func(t *fakepay.Trade) { t.State = fakepay.Paying })
	c.await("processing", "no need to pay again")
	stripe.tell(debit, func(t *fakepay.Trade) { t.State = fakepay.Failed })
	c.await("counting", "")
	stripe.tell(tooMuch, paidFor("A"))
	c.await("held", "do not pay again")
	c.expect(part("cancel")+`.checkVisibility()`, "false")
}

func TestTradesAndTheirProvidersCanBeFound(t *testing.T) {
	stripe, page, console := openTill(t)
	stripe.order("mistyped", "cs_test_mistyped")
	stripe.order("named")
	stray := stripe.Open(12900, "CNY")
	stripe.tell(stray, paidFor("named"))
	for _, id := range []string{"mistyped", "named"} {
		stripe.api.MoveDeadline(id, time.Millisecond).Must(t)
		stripe.api.AwaitHold(id)
	}
	page.Go(console + "closures?state=held")
	page.WaitText(`[data-key="mistyped"]`, "stripe")
	page.WaitText(`[data-key="named"]`, "stripe")
	lookAt(page, "held")

	for reference, id := range map[string]string{"cs_test_mistyped": "mistyped", stray: "named"} {
		page.Type("#find", reference)
		page.Press("\r")
		page.WaitText("h1", reference)
		page.WaitText(`td a[href^="order"]`, id)
		page.WaitFor(`document.querySelector("#find").value === ` + quote(reference))
		lookAt(page, "search-"+id)
	}
}
