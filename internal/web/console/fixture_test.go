package console

import (
	"cmp"
	"context"
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lapse/internal/config/access"
	"lapse/internal/delayq"
	"lapse/internal/engine"
	"lapse/internal/jobs"
	"lapse/internal/ops"
	"lapse/internal/order"
	"lapse/internal/payment/cashier"
	"lapse/internal/store"
	"lapse/internal/store/storetest"
)

const (
	adminKey, viewerKey, apiKey = "admin-key-0123456789", "viewer-key-0123456789", "api-key-0123456789"
	supportKey                  = "support-key-0123456789"
	prefix                      = "/ops/lapse"
)

var (
	allKeys = access.Keys{}.With(access.Admin, adminKey).With(access.Viewer, viewerKey).With(access.Support, supportKey).With(access.API, apiKey)
	pages   = []string{
		"./", "closures", "closures?state=overdue", "closures?state=held", "search", "search?q=nothing",
		"payments", "payments?show=all", "payments?show=unmatched", "payments?show=unknown", "deliveries", "reports", "ledger", "api", "stock",
	}
	actions = []string{"extend", "cancel", "reopen", "resolve", "pause", "resume", "extend-all", "replay", "replay-all", "confirm", "refund", "test-endpoint", "close-trade", "give-up", "match", "dismiss", "set-stock"}
)

// site is a console on a real store whose clock the test moves. It is reached
// through a proxy that strips a prefix and rewrites Host, so every test covers that too.
type site struct {
	t       *testing.T
	store   *store.Store
	config  Config
	now     atomic.Int64
	handler atomic.Pointer[http.Handler]
	sso     atomic.Pointer[access.SSO]
	url     string
}

func newSite(t *testing.T, keys access.Keys) *site {
	t.Parallel()
	s, log := &site{t: t}, slog.New(slog.DiscardHandler)
	s.now.Store(time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC).UnixMilli())
	s.store = storetest.OpenAt(t, func() time.Time { return time.UnixMilli(s.now.Load()) })
	orders := engine.New(engine.Config{Store: s.store, Settings: order.Settings{Providers: map[order.Provider]order.ProviderRules{"pay": {MaxHold: time.Hour, Margin: time.Hour}, "capture": {Captures: true}}, Policies: order.Policies{"=1+1": {}}}, Committed: func([]order.Entry, []*order.Event) {}})
	t.Cleanup(orders.Stop)
	queue := delayq.NewEmbedded()
	s.config = Config{Orders: orders, Reader: s.store, Stock: s.store, Keys: access.NewKeyring(keys), Secret: s.store.Secret("console"), Log: log, Operations: &ops.Operations{
		Store: s.store, Queue: queue, Checker: delayq.NewChecker(delayq.Config{Queue: queue, Log: log}),
		Worker: jobs.NewWorker(jobs.Config{Orders: orders, Store: s.store, Cashier: cashier.New(cashier.Config{}), Log: log}),
	}}
	s.config.SSO, s.config.LookForRefunds = s.sso.Load, func(context.Context, string) {}
	if len(keys) == 0 {
		s.config.Keys = access.AdmittingGuests()
	}
	s.restart()

	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load()).ServeHTTP(w, r) }))
	t.Cleanup(backend.Close)
	target, _ := url.Parse(backend.URL)
	proxy := httptest.NewServer(http.StripPrefix(prefix, &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}))
	t.Cleanup(proxy.Close)
	s.url = proxy.URL
	return s
}

// restart puts a new instance behind the proxy.
func (s *site) restart() { s.handler.Store(new(New(s.config))) }

func (s *site) wait(d time.Duration) { s.now.Add(d.Milliseconds()) }

// do ignores a refusal that stored something, as a flagged payment does.
func (s *site) do(commands ...order.Command) {
	s.t.Helper()
	for _, command := range commands {
		if decision, err := s.config.Orders.Do(s.t.Context(), command); err != nil && !decision.Changed() {
			s.t.Fatalf("%+v: %v", command, err)
		}
	}
}

func newOrder(id string) order.Create {
	return order.Create{ID: id, Amount: 12900, Currency: "CNY", Terms: order.Terms{Expires: order.When{After: 30 * time.Minute}}, Actor: order.ByAPI}
}

func (s *site) order(id string) order.Order {
	s.t.Helper()
	o, err := s.store.Order(s.t.Context(), id)
	if err != nil {
		s.t.Fatal(err)
	}
	return o
}

// visitor keeps cookies and follows redirects, as a browser does.
type visitor struct {
	*site
	client *http.Client
	header http.Header
}

func (s *site) visitor() *visitor {
	jar, _ := cookiejar.New(nil)
	return &visitor{site: s, client: &http.Client{Jar: jar}, header: http.Header{}}
}

func (s *site) signedIn(key string) *visitor {
	s.t.Helper()
	v := s.visitor()
	v.signIn(key).expect(http.StatusOK, "Sign out")
	return v
}

func (v *visitor) signIn(key string) reply { return v.get("sign-in").submit("sign-in", "key", key) }

type reply struct {
	visitor *visitor
	status  int
	header  http.Header
	address string // after redirects, and from the console's directory
	body    string
}

func (v *visitor) get(page string) reply { return v.send(http.MethodGet, page, nil) }

func (v *visitor) send(method, page string, form url.Values) reply {
	v.t.Helper()
	base, _ := url.Parse(v.url + prefix + directory)
	target, err := base.Parse(page)
	if err != nil {
		v.t.Fatal(err)
	}
	request, _ := http.NewRequestWithContext(v.t.Context(), method, target.String(), strings.NewReader(form.Encode()))
	request.Header = v.header.Clone()
	if form != nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header.Set("Origin", cmp.Or(v.header.Get("Origin"), v.url))
	}
	response, err := v.client.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		v.t.Fatal(err)
	}
	return reply{v, response.StatusCode, response.Header, strings.TrimPrefix(response.Request.URL.String(), base.String()), string(body)}
}

var (
	hiddenField = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)">`)
	tags        = regexp.MustCompile(`<[^>]*>`)
)

// form is the page's hidden fields, confirmed, with the given names and values on top.
func (r reply) form(pairs ...string) url.Values {
	form := url.Values{"confirmed": {"yes"}}
	for _, field := range hiddenField.FindAllStringSubmatch(r.body, -1) {
		form.Add(field[1], html.UnescapeString(field[2]))
	}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return form
}

func (r reply) submit(action string, pairs ...string) reply {
	return r.visitor.send(http.MethodPost, action, r.form(pairs...))
}

func (r reply) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(r.body, ""))), " ")
}

func (r reply) expect(status int, phrases ...string) reply {
	r.visitor.t.Helper()
	if r.status != status {
		r.visitor.t.Fatalf("%s: status %d, want %d: %.600s", r.address, r.status, status, r.text())
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.text(), phrase) {
			r.visitor.t.Errorf("%s: want %q in: %.1500s", r.address, phrase, r.text())
		}
	}
	return r
}

func (r reply) lacks(fragments ...string) {
	r.visitor.t.Helper()
	for _, fragment := range fragments {
		if strings.Contains(r.body, fragment) {
			r.visitor.t.Errorf("%s must not hold %q", r.address, fragment)
		}
	}
}
