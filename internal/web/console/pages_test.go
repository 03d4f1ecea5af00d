package console

import (
	"context"
	"html"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"lapse/internal/config/access"
	"lapse/internal/engine"
	"lapse/internal/notify"
	"lapse/internal/ops"
	"lapse/internal/order"
	"lapse/internal/payment"
	"lapse/internal/store"
)

var (
	links      = regexp.MustCompile(`(?:href|src|action)="([^"]*)"`)
	inlineCode = regexp.MustCompile(`<style|<script>|<[^>]* (style|on\w+)="`)
)

func TestPagesAreStrictRelativeAndTranslated(t *testing.T) {
	s := newSite(t, allKeys)
	catalogue, err := os.ReadFile("../messages/console.yaml")
	if err != nil {
		t.Fatal(err)
	}
	messageKeys := regexp.MustCompile(`\b[a-z_]+\.[a-z_.-]*[a-z]\b`)
	const hostile = `<b id="x">'&/?#%2F+ 订单%[1]v|`
	create := newOrder(hostile)
	create.CustomerID, create.Items = hostile, order.Items{{SKU: hostile, Name: hostile, Quantity: 1}}
	create.Metadata = order.Object(`{"k":` + strconv.Quote(hostile) + `}`)
	s.do(create, order.SetTimer{ID: hostile, Name: hostile, Payload: order.Payload(strconv.Quote(hostile))},
		order.Cancel{ID: hostile, Note: hostile}, order.Pay{ID: hostile, PaymentID: hostile}, newOrder("open"))
	id := url.QueryEscape(hostile)
	v := s.signedIn(adminKey)
	for _, l := range locales() {
		v.header.Set("Accept-Language", l.language.Tag)
		for _, page := range slices.Concat(pages, []string{
			"order?id=" + id, "search?q=" + id, "resolve?id=" + id + "&payment_id=" + id, "reopen?id=" + id,
			"order?id=open", "extend?id=open", "cancel?id=open", "pause", "resume", "extend-all", "replay-all",
		}) {
			r := v.get(page).expect(http.StatusOK)
			r.lacks(`<b id=`, "ZgotmplZ", "%!", adminKey, viewerKey, apiKey)
			if r.header.Get("Content-Security-Policy") != contentPolicy || r.header.Get("Cache-Control") != "no-store" ||
				r.header.Get("Content-Language") != l.language.Tag || inlineCode.MatchString(r.body) {
				t.Errorf("%s: headers %v, inline code %q", page, r.header, inlineCode.FindString(r.body))
			}
			for _, link := range links.FindAllStringSubmatch(r.body, -1) {
				if target, err := url.Parse(html.UnescapeString(link[1])); err != nil || target.IsAbs() || strings.HasPrefix(link[1], "/") {
					t.Errorf("%s links to %s", page, link[1])
				}
			}
			for _, key := range messageKeys.FindAllString(r.text(), -1) {
				if group, _, _ := strings.Cut(key, "."); page != "api" && strings.Contains(string(catalogue), "\n"+group+".") && key != "order.closed" {
					t.Errorf("%s shows the key %s", page, key)
				}
			}
		}
	}
	v.header.Del("Accept-Language")
	v.get("order?id="+id).expect(http.StatusOK, "Order "+hostile, "The reason given: “"+hostile+"”")
}

func TestOrderPageSaysWhy(t *testing.T) {
	s := newSite(t, access.Keys{})
	start := s.store.Now()
	for _, id := range []string{"silent", "late", "slow-notice", "cancelled", "twice", "short", "overdue"} {
		s.do(newOrder(id))
	}
	s.do(order.Cancel{ID: "cancelled", Actor: order.ByBuyer}, order.Pay{ID: "short", PaymentID: "p1", Amount: new(int64(5))},
		order.Pay{ID: "twice", PaymentID: "p2"}, order.Pay{ID: "twice", PaymentID: "p3"},
		order.Resolve{ID: "twice", PaymentID: "p3", Resolution: order.ResolutionRefunded})
	s.wait(30 * time.Minute)
	s.do(order.Expire{ID: "silent"}, order.Expire{ID: "late"}, order.Expire{ID: "slow-notice"})
	s.wait(5 * time.Second)
	s.do(order.Expire{ID: "short"}, order.Pay{ID: "late", PaymentID: "p4"}, order.Pay{ID: "slow-notice", PaymentID: "p5", PaidAt: start}, newOrder("open"))
	for id, phrases := range map[string][]string{
		"silent":      {"closed at its deadline, 2030-01-02 12:30:00 UTC, because no matching payment", "No payment has been reported"},
		"late":        {"did pay 129.00 CNY (p4), but Lapse heard of it at 2030-01-02 12:30:05 UTC", "still needs a decision"},
		"slow-notice": {"at 2030-01-02 12:00:00 UTC, before the close, but the notice reached Lapse 5 s after it"},
		"cancelled":   {"cancelled by the buyer at 2030-01-02 12:00:00 UTC"},
		"twice":       {"was paid at", "A further payment of 129.00 CNY (p3)", "Resolution: Refunded."},
		"short":       {"closed at 2030-01-02 12:30:05 UTC because", "A payment of 0.05 CNY (p1) did not count"},
		"overdue":     {"has not closed yet"},
		"open":        {"The buyer has until 2030-01-02 13:00:05 UTC"},
	} {
		s.visitor().get(orderLink(id)).expect(http.StatusOK, phrases...)
	}
	for _, id := range []string{"none", "", "\x00\xff"} {
		s.visitor().get(orderLink(id)).expect(http.StatusNotFound, "no order with this id")
	}
}

func TestOrderPageTellsWhatThePaymentCheckSaid(t *testing.T) {
	s := newSite(t, access.Keys{})
	asking := engine.New(engine.Config{Store: s.store, Settings: order.Settings{PaymentCheck: true}, Committed: func([]order.Entry, []*order.Event) {}})
	t.Cleanup(asking.Stop)
	s.config.Orders = asking
	for verdict, phrases := range map[order.Verdict][]string{
		order.VerdictUnpaid:  {"which answered that it was unpaid", "Payment check: unpaid"},
		order.VerdictPaid:    {"The payment check found it", "Payment check: paid"},
		order.VerdictUnclear: {"held open because the shop gave no clear answer", "HTTP 502"},
	} {
		id, answer := string(verdict), order.Answer{Verdict: verdict, Payment: order.Pay{PaymentID: "p"}}
		if verdict == order.VerdictUnclear {
			answer.Problem = "HTTP 502"
		}
		s.do(newOrder(id))
		s.wait(time.Hour)
		s.do(order.BeginCheck{ID: id, Trigger: order.TriggerTimeout})
		s.do(order.FinishCheck{Asked: s.order(id), Trigger: order.TriggerTimeout, Answer: answer})
		s.visitor().get(orderLink(id)).expect(http.StatusOK, phrases...)
	}
}

func TestSearchAndPaging(t *testing.T) {
	s := newSite(t, access.Keys{})
	for i := range pageSize + 1 {
		create := newOrder("A-" + strconv.Itoa(100+i))
		create.CustomerID = "u+1"
		s.do(create)
	}
	s.do(order.Pay{ID: "A-107", PaymentID: "pay/7"})
	v := s.visitor()
	if r := v.get("search?q=+A-101+"); r.address != "order?id=A-101" {
		t.Errorf("an order's id led to %s", r.address)
	}
	v.get("search?q=pay%2F7").expect(http.StatusOK, "Payments with this id", "A-107")
	v.get("search?q=a-101").expect(http.StatusOK, "Nothing has this id")
	v.get("search?q=%00").expect(http.StatusOK, "Nothing has this id")
	v.get("search?after=junk").expect(http.StatusUnprocessableEntity, "is not a cursor")

	first := v.get("search?q=u%2B1").expect(http.StatusOK, "A-150", "A-101")
	first.lacks("A-100")
	next := regexp.MustCompile(`rel="next" href="([^"]*)"`).FindStringSubmatch(first.body)
	v.get(html.UnescapeString(next[1])).expect(http.StatusOK, "A-100", "First page").lacks("A-101", "Next page")
}

func TestOverviewAndPauseBanner(t *testing.T) {
	s := newSite(t, access.Keys{})
	v := s.visitor()
	v.get("./").expect(http.StatusOK, "Healthy", "curl http://127.0.0.1").lacks("Authorization")
	yen := newOrder("yen")
	yen.Currency = "JPY"
	s.do(newOrder("A"), newOrder("B"), yen)
	v.get("./").expect(http.StatusOK, "3 orders, unless paid", "258.00 CNY", "12,900 JPY")
	s.wait(35 * time.Minute)
	v.get("./").expect(http.StatusOK, "Unhealthy", "3 orders are overdue, the oldest by 5 min")

	v.get("pause").submit("pause")
	for _, page := range append(slices.Clone(pages), "order?id=A", "cancel?id=A") {
		v.get(page).expect(http.StatusOK, "Closing is paused. No order times out")
	}
	v.get("resume").expect(http.StatusOK, "Up to 3 orders").submit("resume").expect(http.StatusOK, "have resumed").lacks(`id="paused"`)
}

func TestHealthNamesEachTrouble(t *testing.T) {
	h := locales()["en"].assess(ops.Status{Providers: []ops.ProviderStatus{{Name: "pay", Health: payment.Health{State: payment.WrongCredentials}}}, Held: 1, FlaggedPayments: 2,
		Endpoints: []notify.EndpointStatus{
			{Name: "erp", DeliveryCounts: notify.DeliveryCounts{Failed: 1000, Backlog: 3, OldestBacklogMS: 90_000}},
			{Name: "mail", DeliveryCounts: notify.DeliveryCounts{Failed: 200, Backlog: 1, OldestBacklogMS: 5000}},
		}})
	var got string
	for _, f := range h.Findings {
		got += string(f.Text)
	}
	for _, want := range []string{"queue is not answering", "Wrong credentials", "1 order is held", "2 payments need", "1,200 webhooks could not", "oldest for 90 s"} {
		if !strings.Contains(got, want) || h.Level != "warn" {
			t.Errorf("want a warning with %q, got %s: %s", want, h.Level, got)
		}
	}
}

// outage fails one read, and leaves the rest working.
type outage struct{ Reader }

func (outage) Overview(context.Context) (store.Overview, error) {
	return store.Overview{}, order.ErrUnavailable
}

func (outage) Totals(context.Context) (store.Totals, error) {
	return store.Totals{}, order.ErrUnavailable
}

func (outage) Counts(context.Context) (order.Counts, error) {
	return order.Counts{}, order.ErrUnavailable
}

func TestAnOutageNeverReadsAsHealthy(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.config.Reader = outage{s.store}
	s.restart()
	v := s.visitor()
	v.get("./").expect(http.StatusServiceUnavailable, "database is not answering").lacks("Healthy", `class="tiles"`)
	v.get("closures").expect(http.StatusOK, "state of closing is unknown").lacks(`class="count`)
}

func TestLanguageSwitchBeatsTheBrowser(t *testing.T) {
	v := newSite(t, access.Keys{}).visitor()
	v.header.Set("Accept-Language", "de, zh;q=0.8, en;q=0.5")
	v.get("closures").expect(http.StatusOK, "待关闭订单")
	v.get("language?to=en&back=closures").expect(http.StatusOK, "Pending closures")
}

func TestReferenceShowsTheDocument(t *testing.T) {
	r := newSite(t, access.Keys{}).visitor().get("api")
	r.expect(http.StatusOK, "POST/v1/orders/{id}/pay", "payment_id required", "pending | paid | closed", "Idempotency-Key").lacks("`", "|---")
	for _, link := range regexp.MustCompile(`href="#([^"]*)"`).FindAllStringSubmatch(r.body, -1) {
		if !strings.Contains(r.body, `id="`+link[1]+`"`) {
			t.Errorf("the link to #%s leads nowhere", link[1])
		}
	}
}

func TestALongHistoryKeepsWhoCancelled(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.do(newOrder("A"))
	for i := range historySize {
		s.do(order.Patch{ID: "A", Amount: new(int64(i))})
	}
	s.do(order.Cancel{ID: "A", Actor: order.ByBuyer, Note: "too dear"})
	s.visitor().get("order?id=A").expect(http.StatusOK, "cancelled by the buyer", "too dear")
}

func TestTheNextHourHasItsLastPartOfAMinute(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.wait(59 * time.Second)
	inAnHour := newOrder("A")
	inAnHour.Expires.After = time.Hour
	s.do(inAnHour)
	s.visitor().get("./").expect(http.StatusOK, "1 order, unless paid")
}

func TestReportsShowOneCurrencyAndDownloadAll(t *testing.T) {
	s := newSite(t, access.Keys{})
	yen := newOrder("C")
	yen.Currency, yen.Policy = "JPY", "=1+1"
	s.do(newOrder("A"), newOrder("B"), yen)
	s.wait(time.Hour)
	s.do(order.Expire{ID: "A"}, order.Pay{ID: "A", PaymentID: "p"}, order.Pay{ID: "B", PaymentID: "p"})
	v := s.visitor()
	v.get("reports").expect(http.StatusOK, "Orders in CNY", "Revenue that lapsed 129.00 CNY", "30 min 1 129.00 CNY – 0.5", "would have behaved the same")
	v.get("reports?currency=JPY&policy=%3D1%2B1").expect(http.StatusOK, "Orders in JPY with the policy =1+1")
	v.get("reports?from=2020-01-01&to=2029-12-31").expect(http.StatusOK, "No orders on these days")
	v.get("reports?from=2021-01-01").expect(http.StatusOK, "2021-01-01 – 2021-02-05")
	v.get("reports?timezone=Mars").expect(http.StatusUnprocessableEntity, "Give a time zone")
	if _, rows, _ := strings.Cut(v.get("report.csv?timezone=%2B12").body, "\n"); rows != "2030-01-03,CNY,,2,258.00,1,129.00,1,129.00,0,0.00,0,0.00,258.00,0.00,258.00\n2030-01-03,JPY,'=1+1,1,12900,0,0,0,0,0,0,1,12900,0,0,0\n" {
		t.Errorf("the rows are %s", rows)
	}
	picked := v.get("reports?currency=CNY&no_policy=true").expect(http.StatusOK, "Orders in CNY with no policy").form("from", "2030-01-02", "to", "2030-01-02")
	picked.Del("token")
	v.get("report.csv?"+picked.Encode()).expect(http.StatusOK, "2030-01-02,CNY").lacks("JPY")
	v.get("timeouts.csv?"+picked.Encode()).expect(http.StatusOK, "CNY,1800,0.50,1,129.00,0,0.00").lacks("JPY")
	v.get("report.csv?from=2031-01-01").expect(http.StatusUnprocessableEntity, "The first day must be")
}

func TestACatchUpSaysWhatWaitsAndUntilWhen(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.do(newOrder("A"))
	s.wait(time.Hour)
	catchUp := order.CatchUp{OutageBegan: 1, OutageEnded: s.store.Now(), Until: s.store.Now().Add(15 * time.Minute), All: true}
	if err := s.store.Update(t.Context(), order.Batch{}, func(order.Snapshot) order.Changes { return order.Changes{CatchUp: &catchUp} }); err != nil {
		t.Fatal(err)
	}
	v := s.visitor()
	v.get("./").expect(http.StatusOK, "Catching up after an outage", "1 order's time is up", "13:15:00").lacks("is overdue")
	v.get("closures?state=catching_up").expect(http.StatusOK, "A Catching up")
	v.get("closures?state=overdue").expect(http.StatusOK, "Nothing is overdue")
	v.get("order?id=A").expect(http.StatusOK, "may have missed its payment", "13:15:00")
}
