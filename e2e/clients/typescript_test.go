package clients

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"lapse/e2e/harness"
	"lapse/internal/testenv/fakepay"
)

func TestTheTypeScriptPackageWorksOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	dir, stripe := installOutside(t, "e2e/clients/consumer", "@types/node", "undici-types"), fakepay.Start(fakepay.StripeSession)
	t.Cleanup(stripe.Stop)
	run(t, dir, nil, filepath.Join(harness.Root(t), "node_modules/.bin/tsc"))
	session := stripe.Open(900, "EUR")
	stripe.Pay(session)
	config := harness.NewFile(t, "lapse.yaml", "providers:\n  pay: "+stripe.Config())
	front := harness.StartFront(t)
	// The tests' own server says where it listens.
	registry := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { front.Serve(r.FormValue("shop")) }))
	t.Cleanup(registry.Close)
	api := harness.Start(t, harness.InTestMode(), harness.WithConfig(config), harness.WithWebhooks(front.URL+"/webhooks"),
		harness.WithPaymentCheck(front.URL+"/check"), harness.Setting("PAYMENT_CHECK_BATCH", "10")).API
	output := run(t, dir, append(shopEnvironment(api.URL), "LAPSE_KEY="+harness.AdminKey, "REGISTRY="+registry.URL, "SESSION="+session), "node", "--test-reporter=tap", "consumer.js")
	expectIn(t, output, "# pass 5")
}
