package web_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/gin-gonic/gin"
	"github.com/google/go-cmp/cmp"

	"lapse/internal/engine"
	"lapse/internal/order"
	"lapse/internal/web"
	"lapse/internal/web/openapi"
	"lapse/internal/web/openapi/apitest"
)

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// documented lists the document's operations, each as "GET /path".
func documented(t *testing.T) []string {
	t.Helper()
	doc, err := openapi3.NewLoader().LoadFromData(openapi.Document())
	if err != nil {
		t.Fatal(err)
	}
	var calls []string
	for path, item := range doc.Paths.Map() {
		for method := range item.Operations() {
			calls = append(calls, method+" "+path)
		}
	}
	return calls
}

func TestRoutesAreTheDocumentedOperations(t *testing.T) {
	var want, got []string
	for _, call := range documented(t) {
		call = pathParameter.ReplaceAllString(call, ":$1")
		want = append(want, call)
		if path, isGet := strings.CutPrefix(call, "GET "); isGet {
			want = append(want, "HEAD "+path)
		}
	}
	want = append(want, "POST /v1/providers/:name/notify/") // Providers follow no redirect.
	for _, route := range web.NewServer(web.Config{Log: slog.Default(), AdvanceClock: standStill}).Handler.(*gin.Engine).Routes() {
		got = append(got, route.Method+" "+route.Path)
	}
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-document +router:\n%s", diff)
	}
}

func TestRoutingAndCommonHeaders(t *testing.T) {
	l := serve(t)
	for _, s := range []step{
		get("/", shows{"openapi": "/openapi.json"}).with("Accept", "application/json"),
		{call: "GET /", status: 303, shows: shows{"Location:": "admin/"}},
		get("/healthz?cache=1", shows{"status": "ok", "X-Request-Id:": "trace-7"}).with("X-Request-Id", "trace-7"),
		get("/readyz", shows{"status": "ok"}).with("X-Request-Id", "two words"),
		get("/openapi.json", shows{"openapi": "3.1.0"}).with("X-Request-Id", strings.Repeat("x", 129)),
		{call: "HEAD /healthz", status: 200},
		refused("GET /v1/orders/", "", 404, "route_not_found"),
		refused("GET /v1/orders/INV/2026/7", "", 404, "route_not_found"),
		{call: "DELETE /v1/orders/A", status: 405, shows: shows{"code": "method_not_allowed", "Allow:": "GET, HEAD, PATCH"}},
		{call: "POST /v1/orders/A/deadline", status: 405, shows: shows{"Allow:": "PUT"}},
	} {
		got := l.run(s)
		if id := got.at("X-Request-Id:"); id != "trace-7" && !strings.HasPrefix(id, "req_") {
			t.Errorf("%s: the request id is %q", s.call, id)
		}
		if got.at("Cache-Control:") != "no-store" || got.at("X-Content-Type-Options:") != "nosniff" {
			t.Errorf("%s: the headers are %v", s.call, got.header)
		}
	}
	if log := l.log.String(); log != "" {
		t.Errorf("ordinary requests were logged:\n%s", log)
	}
}

func TestBodyLimit(t *testing.T) {
	l := serve(t)
	full := create("A")
	full.body += strings.Repeat(" ", 256<<10-len(full.body))
	// A reader of unknown length is sent in chunks, with no Content-Length.
	got, err := l.send(full, io.MultiReader(strings.NewReader(full.body+" ")))
	if err != nil || got.at("code") != "body_too_large" {
		t.Errorf("one byte too many: got %s, %v", got.body, err)
	}
	l.run(full)
}

// raw sends text as it is, for requests that Go's client would not make.
func (l *lapse) raw(text string, thenHangUp bool) reply {
	l.t.Helper()
	must := func(err error) {
		l.t.Helper()
		if err != nil {
			l.t.Fatal(err)
		}
	}
	req, err := http.ReadRequest(bufio.NewReader(strings.NewReader(text)))
	must(err)
	conn, err := net.Dial("tcp", strings.TrimPrefix(l.url, "http://"))
	must(err)
	defer conn.Close()
	must(conn.SetDeadline(time.Now().Add(20 * time.Second)))
	_, err = io.WriteString(conn, text)
	must(err)
	if thenHangUp {
		must(conn.(*net.TCPConn).CloseWrite())
	}
	resp, err := http.ReadResponse(bufio.NewReader(conn), req)
	must(err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(err)
	must(apitest.Check(req, resp.StatusCode, resp.Header, body))
	return reply{status: resp.StatusCode, header: resp.Header, body: body}
}

func TestBodiesThatNeverArrive(t *testing.T) {
	l := serve(t)
	const post = "POST /v1/orders HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s"
	if got := l.raw(fmt.Sprintf(post, 256<<10+1, ""), false); got.status != 413 {
		t.Errorf("a length over the limit: got %d %s", got.status, got.body)
	}
	if got := l.raw(fmt.Sprintf(post, 500, create("A").body), true); got.at("code") != "unreadable_body" {
		t.Errorf("a body cut short: got %d %s", got.status, got.body)
	}
	l.run(get("/v1/orders", shows{"data": "[]"}))
}

// brokenReader fails in the way that the order's id names.
type brokenReader struct{ engine.Reader }

func (brokenReader) Order(_ context.Context, id string) (order.Order, error) {
	switch id {
	case "panic":
		panic("secret panic")
	case "unencodable":
		return order.Order{Content: order.Content{Metadata: "secret"}}, nil
	case "outage":
		return order.Order{}, fmt.Errorf("%w: secret address", order.ErrUnavailable)
	default:
		return order.Order{}, errors.New("secret fault")
	}
}

var withBrokenReader = option{config: func(c *web.Config) { c.Reader = brokenReader{c.Reader} }}

func TestFaultsAreLoggedAndNotSent(t *testing.T) {
	l := serve(t, withBrokenReader)
	for id, cause := range map[string]string{"panic": "secret panic", "fault": "secret fault", "unencodable": "encode the reply"} {
		got := l.run(refused("GET /v1/orders/"+id, "", 500, "internal_error"))
		logged := regexp.MustCompile(got.at("X-Request-Id:") + ".*" + cause).MatchString(l.log.String())
		if !logged || strings.Contains(got.at(""), "secret") {
			t.Errorf("%s: the reply is %s and the log is:\n%s", id, got.body, l.log.String())
		}
	}
	l.run(create("A"))
}

func TestOutageIsNotLoggedForEveryRequest(t *testing.T) {
	l := serve(t, withBrokenReader)
	const calls = 50
	for range calls {
		got := l.call(step{call: "GET /v1/orders/outage", status: 503, shows: shows{"code": "unavailable", "Retry-After:": "1"}})
		if strings.Contains(got.at(""), "secret") {
			t.Fatalf("the cause was sent: %s", got.body)
		}
	}
	if lines := strings.Count(l.log.String(), "secret address"); lines == 0 || lines >= calls/2 {
		t.Errorf("%d calls made %d log lines", calls, lines)
	}
}

type unreachable struct{ web.Operations }

func (unreachable) Ready(context.Context) error { return errors.New("connection refused") }

func TestUnavailable(t *testing.T) {
	l := serve(t, option{config: func(c *web.Config) { c.Operations = unreachable{c.Operations} }})
	l.config.Orders.Stop()
	l.run(
		refused("POST /v1/orders", create("A").body, 503, "unavailable"),
		refused("GET /readyz", "", 503, "unavailable"),
		get("/healthz", nil),
	)
}
