package e2e

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"lapse/e2e/harness"
)

const shopTrace, shopSpan = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"

// startCollector returns its URL, and the spans so far by their names.
func startCollector(t *testing.T) (string, func() map[string]*tracepb.Span) {
	var mu sync.Mutex
	spans := map[string]*tracepb.Span{}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var data tracepb.TracesData // It has the form of an export request.
		if err := proto.Unmarshal(body, &data); err != nil || r.URL.Path != "/v1/traces" {
			t.Errorf("%s: %v", r.URL, err)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, resource := range data.ResourceSpans {
			for _, span := range resource.ScopeSpans[0].Spans {
				spans[span.Name] = span
			}
		}
	}))
	t.Cleanup(collector.Close)
	return collector.URL, func() map[string]*tracepb.Span { mu.Lock(); defer mu.Unlock(); return spans }
}

func createTraced(t *testing.T, api *harness.Client, id string) {
	t.Helper()
	api.WithHeader("traceparent", "00-"+shopTrace+"-"+shopSpan+"-01").Create(harness.Due(id, time.Hour)).Must(t)
}

func TestATraceFollowsItsOrderThroughARestart(t *testing.T) {
	t.Parallel()
	shop := harness.StartShop(t)
	url, spans := startCollector(t)
	server := harness.Start(t, harness.Env("OTEL_EXPORTER_OTLP_ENDPOINT", url), harness.WithWebhooks(shop.Webhooks.URL), harness.WithPaymentCheck(shop.Checks.URL))
	createTraced(t, server.API, "A")
	server.Restart()
	server.API.Countdown(server.API.Get("A").Must(t).CheckoutToken).Must(t)
	server.API.MoveDeadline("A", time.Millisecond).Must(t)
	server.API.AwaitTimeout("A")
	shop.Webhooks.AwaitAccepted(server.API.Events()...)
	server.Stop()

	create := spans()["POST /v1/orders"]
	if hex.EncodeToString(create.GetParentSpanId()) != shopSpan || spans()["GET /v1/checkout/:token"] == nil {
		t.Fatalf("got %v", spans())
	}
	var headers string
	for _, call := range append(shop.Checks.Requests(), shop.Webhooks.Requests()...) {
		headers += call.Header.Get("traceparent") + " "
	}
	for name, isCall := range map[string]bool{"payment check": true, "order.closed": false, "webhook order.closed": true} {
		span := spans()[name]
		if hex.EncodeToString(span.GetTraceId()) != shopTrace || len(span.Links) != 1 || string(span.Links[0].SpanId) != string(create.SpanId) {
			t.Fatalf("%s is %v", name, span)
		}
		if isCall {
			expectMentions(t, headers, "00-"+shopTrace+"-"+hex.EncodeToString(span.SpanId)+"-01")
		}
	}
}

func TestABatchOfChecksLinksToEachCreate(t *testing.T) {
	t.Parallel()
	shop := harness.StartShop(t)
	url, spans := startCollector(t)
	server := harness.Start(t, harness.Env("OTEL_EXPORTER_OTLP_ENDPOINT", url), harness.WithPaymentCheck(shop.Checks.URL), harness.Setting("PAYMENT_CHECK_BATCH", "10"))
	shop.Checks.Always(harness.Says(`{"results": [{"id": "A-0", "status": "unpaid"}, {"id": "A-1", "status": "unpaid"}]}`))
	server.API.BuildBacklog("A", 2)
	server.Restart() // The queue is then filled at once.
	server.API.Resume()
	server.AwaitPending(0)
	server.Stop()
	if span := spans()["payment check"]; len(span.GetLinks())*len(shop.Checks.Requests()) != 2 {
		t.Errorf("%d calls, and the last span is %v", len(shop.Checks.Requests()), span)
	}
}

func TestTracingIsOffUnlessItCanBeOn(t *testing.T) {
	t.Parallel()
	url, spans := startCollector(t)
	for _, off := range []harness.Option{harness.Env("OTEL_EXPORTER_OTLP_ENDPOINT", ""), harness.Env("OTEL_SDK_DISABLED", "true"), harness.Env("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")} {
		shop := harness.StartShop(t)
		server := harness.Start(t, harness.Env("OTEL_EXPORTER_OTLP_ENDPOINT", url), off, harness.WithWebhooks(shop.Webhooks.URL))
		createTraced(t, server.API, "A")
		header := shop.Webhooks.Await(1)[0].Header.Get("traceparent")
		if server.Stop(); header != "" || len(spans()) > 0 || !strings.Contains(server.Log(), "tracing=off") {
			t.Errorf("got the header %q and the spans %v", header, spans())
		}
	}
}
