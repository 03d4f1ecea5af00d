package browser

import (
	"fmt"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
	"lapse/internal/testenv/fakepay"
)

func TestSupportRefundsAPartAndFinanceSeesIt(t *testing.T) {
	t.Parallel()
	stripe := fakepay.Start(fakepay.StripeSession)
	t.Cleanup(stripe.Stop)
	api := harness.Start(t, harness.InTestMode(), harness.WithoutKeys(), harness.WithConfig(harness.NewFile(t, "lapse.yaml", "providers:\n  stripe: "+stripe.Config()))).API
	session, o := stripe.Open(12900, "CNY"), harness.Due("A-1001", time.Hour)
	o.Trades = []harness.Trade{{Provider: "stripe", Reference: session}}
	api.Create(o).Must(t)
	stripe.Pay(session)
	api.Sync("A-1001").Must(t)
	stripe.RefundByHand(session, 900)
	api.Notify("stripe", stripe.RefundNotice(session))
	testenv.Eventually(t, "the refund made at Stripe to show", func() bool { return len(api.Refunds("A-1001")) == 1 })

	page := Open(t)
	look := func(name string) {
		for _, width := range []int64{360, 1280} {
			for _, dark := range []bool{true, false} {
				page.Viewport(width, 800)
				page.Dark(dark)
				page.ExpectFits()
				page.Screenshot(fmt.Sprint("refund-", name, "-", width, map[bool]string{true: "-dark"}[dark]))
			}
		}
	}
	page.Go(api.URL + "/admin/order?id=A-1001")
	page.Follow("#payments .button")
	page.WaitText("#confirm", "Refund 120.00")
	page.WaitFor(`document.querySelector("[name=amount]").value = "29"`)
	page.Type("[name=note]", "One tin was dented")
	page.Follow("#confirm")
	page.WaitText("#confirm", "Refund 29.00")
	look("question")
	page.DoubleClick("#confirm", func() {})
	page.WaitText("#story", "38.00")
	look("order")
	if made := stripe.Trade(session); made.Refunded() != 3800 {
		t.Errorf("Stripe has %+v", made.Refunds)
	}

	page.Go(api.URL + "/admin/reports?timezone=UTC")
	page.WaitText("#money", "91.00")
	look("reports")
	page.Follow("#ledger")
	page.WaitText("table", "−29.00")
	look("ledger")
}
