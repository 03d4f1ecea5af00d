package console

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"lapse/internal/config/access"
)

func (c *console) router() *gin.Engine {
	r := routes{c, gin.New()}
	r.engine.RedirectTrailingSlash, r.engine.ForwardedByClientIP = false, false
	r.engine.Use(secureHeaders)
	r.engine.NoRoute(c.serve(notFound))
	r.engine.Match(getOrHead, "/admin", c.serve(func(v *visit) error { return v.redirect("admin/") }))
	for name, file := range assets {
		r.engine.Match(getOrHead, directory+name, file.serve)
	}
	r.get("language", switchLanguage)
	r.get("sign-in", signInPage)
	r.post("sign-in", checkCSRF(signIn))
	r.get("sso", leaveForSSO)
	r.get("sso-return", returnFromSSO)
	r.post("sign-out", signOut)

	r.page("", access.Watch, overviewPage)
	r.page("closures", access.Watch, closuresPage)
	r.page("closure-rows", access.Watch, closureRows)
	r.page("deliveries", access.Watch, deliveriesPage)
	r.page("payments", access.Watch, paymentsPage)
	r.page("search", access.ReadOrders, searchPage)
	r.page("order", access.ReadOrders, orderPage)
	r.page("stock", access.ReadOrders, stockPage)
	r.page("item", access.ReadOrders, itemPage)
	r.page("reports", access.ReadReports, reportsPage)
	r.page("report.csv", access.ReadReports, downloadReport)
	r.page("timeouts.csv", access.ReadReports, downloadTimeouts)
	r.page("ledger", access.ReadReports, ledgerPage)
	r.page("ledger.csv", access.ReadReports, downloadLedger)
	r.page("banners", access.UseConsole, bannersPage)
	r.page("api", access.UseConsole, referencePage)

	r.question("extend", access.ActOnOrders, extendOrders.handle)
	r.question("cancel", access.ActOnOrders, cancelOrders.handle)
	r.question("reopen", access.ActOnOrders, reopenOrders.handle)
	r.question("confirm", access.ActOnOrders, confirmOrders.handle)
	r.question("resolve", access.ActOnOrders, resolvePayment)
	r.question("close-trade", access.ActOnOrders, closeTrade)
	r.question("refund", access.Refund, refundPayment)
	r.question("give-up", access.Overrule, giveUpTrade)
	r.question("match", access.Overrule, matchPayment)
	r.question("dismiss", access.Overrule, dismissPayment)
	r.question("pause", access.SteerClosing, pause)
	r.question("resume", access.SteerClosing, resume)
	r.question("extend-all", access.SteerClosing, extendAll)
	r.question("set-stock", access.SetStock, setStock)
	r.question("replay-all", access.ManageWebhooks, replayAll)
	r.action("replay", access.ManageWebhooks, replayOne)
	r.action("test-endpoint", access.ManageWebhooks, testEndpoint)
	return r.engine
}

var getOrHead = []string{http.MethodGet, http.MethodHead}

// routes registers handlers by their names in the console's directory.
type routes struct {
	*console
	engine *gin.Engine
}

func (r routes) get(name string, handle handler) {
	r.engine.Match(getOrHead, directory+name, r.serve(handle))
}

func (r routes) post(name string, handle handler) { r.engine.POST(directory+name, r.serve(handle)) }

// page also notes the right, so that links to the page show only to who may follow them.
func (r routes) page(name string, right access.Right, handle handler) {
	r.rights[name] = right
	r.get(name, needs(right, handle))
}

// question asks on GET, and acts on a POST that confirms.
func (r routes) question(name string, right access.Right, handle handler) {
	r.page(name, right, handle)
	r.post(name, asQuestion(needs(right, checkCSRF(handle))))
}

// action acts on a POST without asking first.
func (r routes) action(name string, right access.Right, handle handler) {
	r.page(name, right, handle)
	r.post(name, needs(right, checkCSRF(handle)))
}
