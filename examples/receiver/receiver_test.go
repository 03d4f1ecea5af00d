package main

import (
	"bytes"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func newShop(t *testing.T) *shop {
	t.Helper()
	s, err := openShop(filepath.Join(t.TempDir(), "shop.db"), harness.WebhookSecret)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.db.Close() })
	s.mustExec(t, `INSERT INTO stock VALUES ('tea', 1000)`)
	return s
}

func (s *shop) mustExec(t *testing.T, statement string) {
	t.Helper()
	if _, err := s.db.Exec(statement); err != nil {
		t.Fatal(err)
	}
}

func (s *shop) expect(t *testing.T, query, want string) {
	t.Helper()
	var got string
	if err := s.db.QueryRow(query).Scan(&got); err != nil || got != want {
		t.Errorf("%s: got %q, %v; want %q", query, got, err, want)
	}
}

func (s *shop) post(header http.Header, body []byte) (status int) {
	request, reply := httptest.NewRequest(http.MethodPost, "/webhooks", bytes.NewReader(body)), httptest.NewRecorder()
	request.Header = header
	s.routes().ServeHTTP(reply, request)
	return reply.Code
}

// buy takes a quantity that is a power of two, so that no two mistakes cancel out.
func buy(t *testing.T, api *harness.Client, id string, quantity int, timeout time.Duration) {
	t.Helper()
	request := harness.Due(id, timeout)
	request.Items = []harness.Item{{SKU: "tea", Quantity: quantity}}
	api.Create(request).Must(t)
}

func (s *shop) receive(t *testing.T, webhooks []harness.Request) {
	t.Helper()
	for _, webhook := range webhooks {
		if status := s.post(webhook.Header, webhook.Body); status != http.StatusOK {
			t.Fatalf("answered %d to %s", status, webhook.Body)
		}
	}
}

// arrivals is some of the ways in which webhooks can repeat and overtake each other.
func arrivals(sent []harness.Request) [][]harness.Request {
	reversed := slices.Clone(sent)
	slices.Reverse(reversed)
	ways := [][]harness.Request{sent, reversed}
	for seed := range uint64(10) {
		thrice := slices.Repeat(sent, 3)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(thrice), func(i, j int) { thrice[i], thrice[j] = thrice[j], thrice[i] })
		ways = append(ways, thrice)
	}
	return ways
}

func TestStockIsRightInAnyOrderOfWebhooks(t *testing.T) {
	t.Parallel()
	recorder := harness.StartShop(t).Webhooks
	api := harness.Start(t, harness.WithWebhooks(recorder.URL)).API
	buy(t, api, "paid", 1, time.Hour)
	api.Pay("paid", "pay-1").Must(t)
	api.SetTimer("paid", "text", harness.NewTimer{After: "1ms"}).Must(t)
	for i, id := range []string{"reopened", "accepted", "refunded", "closed twice", "lapsed"} {
		buy(t, api, id, 2<<i, time.Millisecond)
		api.AwaitTimeout(id)
	}
	api.Reopen("reopened", time.Hour).Must(t)
	for _, resolution := range []string{"accepted", "refunded"} {
		if reply := api.Pay(resolution, "late"); reply.Status != http.StatusConflict {
			t.Fatalf("a late payment is answered %+v", reply)
		}
		api.Resolve(resolution, "late", resolution).Must(t)
	}
	api.Reopen("closed twice", time.Hour).Must(t)
	api.Cancel("closed twice").Must(t)
	api.AwaitTimers("paid")
	recorder.AwaitAccepted(api.Events()...)

	sent := recorder.Requests()
	for _, webhooks := range arrivals(sent) {
		s := newShop(t)
		s.mustExec(t, `INSERT INTO reservations (order_id, sku, quantity) VALUES ('paid', 'tea', 1), ('lapsed', 'tea', 32)`) // As checkout would.
		s.receive(t, webhooks)
		s.expect(t, `SELECT quantity FROM available`, "993")
		s.expect(t, `SELECT group_concat(type ORDER BY type) FROM jobs`, "order.paid,order.paid,order.timer,payment.flagged,payment.flagged")
	}

	s, first := newShop(t), sent[0]
	if status := s.post(first.Header, bytes.Replace(first.Body, []byte("tea"), []byte("pot"), 1)); status != http.StatusUnauthorized {
		t.Errorf("a changed body is answered %d", status)
	}
	s.mustExec(t, `ALTER TABLE reservations RENAME TO away`)
	if status := s.post(first.Header, first.Body); status != http.StatusInternalServerError {
		t.Errorf("a failed write is answered %d", status)
	}
	s.expect(t, `SELECT count(*) FROM seen_events`, "0")
}

func TestEventsWithoutItemsKeepTheReservation(t *testing.T) {
	t.Parallel()
	recorder := harness.StartShop(t).Webhooks
	api := harness.Start(t, harness.WithWebhooks(recorder.URL)).API
	erased := []string{"paid", "pending", "reopened", "accepted", "closed", "patched"}
	for i, id := range erased {
		buy(t, api, id, 1<<i, time.Hour)
	}
	api.Pay("paid", "pay-1").Must(t)
	for _, id := range []string{"reopened", "accepted", "closed"} {
		api.Cancel(id).Must(t)
	}
	harness.Call[harness.Order](t.Context(), api, http.MethodPatch, "/v1/orders/patched",
		map[string][]harness.Item{"items": {{SKU: "tea", Quantity: 64}}}).Must(t)
	recorder.AwaitAccepted(api.Events()...)
	for _, id := range erased {
		harness.Call[struct{}](t.Context(), api, http.MethodPost, "/v1/admin/erase", map[string]string{"order_id": id}).Must(t)
	}
	api.Reopen("reopened", time.Hour).Must(t)
	api.Pay("accepted", "late")
	api.Resolve("accepted", "late", "accepted").Must(t)
	api.Create(harness.Due("no items", time.Hour)).Must(t)
	api.Create(harness.Due("no items, closed", time.Hour)).Must(t)
	api.Cancel("no items, closed").Must(t)
	recorder.AwaitAccepted(api.Events()...)

	for _, webhooks := range arrivals(recorder.Requests()) {
		s := newShop(t)
		s.mustExec(t, `INSERT INTO reservations (order_id, sku, quantity) VALUES ('no items', 'tea', 128), ('no items, closed', 'tea', 256)`)
		s.receive(t, webhooks)
		s.expect(t, `SELECT 1000 - quantity FROM available`, strconv.Itoa(1+2+4+8+64+128))
	}
}

func TestOnlyWhatCanNoLongerBePaidIsReleased(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.mustExec(t, `INSERT INTO trades VALUES ('notice lost', 'paid', 'pay-1', 12900, 'CNY'),
		('paying', 'processing', 'pay-2', 12900, 'CNY'), ('abandoned', 'open', 'pay-3', 12900, 'CNY')`)
	receiver := httptest.NewServer(s.routes())
	t.Cleanup(receiver.Close)
	api := harness.Start(t, harness.WithWebhooks(receiver.URL+"/webhooks"), harness.WithPaymentCheck(receiver.URL+"/payment-check")).API
	for i, id := range []string{"notice lost", "paying", "abandoned", "never began"} {
		buy(t, api, id, 1<<i, time.Millisecond)
	}
	api.AwaitEnd("notice lost")
	api.AwaitTimeout("abandoned")
	api.AwaitTimeout("never began")
	if hold := api.AwaitHold("paying").Held; hold.Reason != "wait" {
		t.Errorf("held as %+v", hold)
	}
	api.Audit().Expect(t, harness.Paid, "notice lost")
	events := len(api.Events())
	testenv.Eventually(t, "the shop to see every event", func() bool {
		var seen int
		return s.db.QueryRow(`SELECT count(*) FROM seen_events`).Scan(&seen) == nil && seen == events
	})
	s.expect(t, `SELECT quantity FROM available`, "997")
	s.expect(t, `SELECT state FROM trades WHERE order_id = 'abandoned'`, "closed")
}

func TestTheGuideShowsThisCode(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	sources := []string{"stock.go", "check.go", "webhook.go"}
	excerpts := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("../../docs/integration.md"), -1)
	if len(excerpts) != len(sources) {
		t.Fatalf("the guide has %d Go excerpts, want one from each of %v", len(excerpts), sources)
	}
	for i, source := range sources {
		if excerpt := excerpts[i][1]; !strings.HasSuffix(excerpt, "\n}\n") || !strings.Contains(read(source), "\n\n"+excerpt) {
			t.Errorf("this excerpt is not whole functions of %s:\n%s", source, excerpt)
		}
	}
}
