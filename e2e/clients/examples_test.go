package clients

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
	"lapse/internal/testenv/fakepay"
)

func shopEnvironment(lapseURL string, more ...string) []string {
	return append(more, "LAPSE_URL="+lapseURL, "LAPSE_KEY="+harness.APIKey, "WEBHOOK_SECRET="+harness.WebhookSecret)
}

func TestTheNodeShop(t *testing.T) {
	t.Parallel()
	dir, stripe, front := installOutside(t, "examples/node-shop", "stripe"), fakepay.Start(fakepay.StripeSession), harness.StartFront(t)
	t.Cleanup(stripe.Stop)
	read := func(name string) string { text, _ := os.ReadFile(filepath.Join(dir, name)); return string(text) }
	if lines := strings.Count(read("lapse.js"), "\n"); lines == 0 || lines >= 40 {
		t.Errorf("lapse.js has %d lines", lines)
	}
	config := strings.NewReplacer("http://127.0.0.1:3000", front.URL, "type: stripe", "type: stripe\n    base_url: "+stripe.URL).Replace(read("lapse.yaml"))
	api := harness.Start(t, harness.InTestMode(), harness.WithConfig(harness.NewFile(t, "lapse.yaml", config)),
		harness.Env("STRIPE_KEY", fakepay.StripeKey), harness.Env("STRIPE_WHSEC", fakepay.StripeWebhookSecret), harness.Env("WEBHOOK_SECRET", harness.WebhookSecret)).API
	shop := testenv.StartProgram(t, "The shop is at", func(port int) *exec.Cmd {
		cmd := exec.Command(testenv.Require(t, "node", "nodejs"), "shop.js")
		cmd.Dir, cmd.Env = dir, shopEnvironment(api.URL, fmt.Sprint("PORT=", port), "STRIPE_URL="+stripe.URL, "STRIPE_KEY="+fakepay.StripeKey)
		return cmd
	})
	front.Serve(shop.URL)

	var sessions []string
	for range 5 {
		_, page := visit(t, shop.URL+"/buy", url.Values{})
		found := regexp.MustCompile(`(?s)token="(.*?)".*checkout.example/(\w+)`).FindStringSubmatch(page)
		if found == nil || api.Countdown(found[1]).Must(t).Status != "pending" {
			t.Fatalf("the order's page is %s", page)
		}
		sessions = append(sessions, found[2])
	}
	if status, _ := visit(t, shop.URL+"/buy", url.Values{}); status != http.StatusConflict {
		t.Errorf("a sixth tin gave %d", status)
	}
	stripe.Pay(sessions[0])
	api.Notify("stripe", stripe.Notice(sessions[0], fakepay.Genuine))
	stripe.Pay(sessions[1]) // Its notice is lost.
	api.Advance("16m").Must(t)

	_, page := visit(t, shop.URL, nil)
	expectIn(t, page, "3 in stock")
	if shipped := strings.Count(shop.Log(), "Shipping"); shipped != 2 || stripe.Pay(sessions[2]) {
		t.Errorf("%d were shipped, and a lapsed order's session is %s", shipped, stripe.Trade(sessions[2]).State)
	}
}

func TestThePHPShop(t *testing.T) {
	t.Parallel()
	php, front := testenv.Require(t, "php", "php-cli"), harness.StartFront(t)
	source, err := os.ReadFile(filepath.Join(harness.Root(t), "examples/php/shop.php"))
	if err != nil {
		t.Fatal(err)
	}
	api := harness.Start(t, harness.InTestMode(), harness.WithWebhooks(front.URL+"/webhooks")).API
	shop := testenv.StartProgram(t, "started", func(port int) *exec.Cmd {
		cmd := exec.Command(php, "-d", "error_reporting=-1", "-S", fmt.Sprint("127.0.0.1:", port), harness.NewFile(t, "shop.php", string(source)).Path)
		cmd.Env = shopEnvironment(api.URL)
		return cmd
	})
	front.Serve(shop.URL)
	expect := func(want int, path, id string) {
		t.Helper()
		if status, page := visit(t, shop.URL+path, url.Values{"id": {id}, "payment_id": {"pay-1"}}); status != want {
			t.Errorf("%s for %s gave %d %s", path, id, status, page)
		}
	}
	expect(http.StatusCreated, "/checkout", "订单/1")
	expect(http.StatusOK, "/checkout", "订单/1")
	expect(http.StatusOK, "/paid", "订单/1")
	expect(http.StatusCreated, "/checkout", "B")
	api.Advance("31m").Must(t)
	expect(http.StatusOK, "/paid", "B")
	expect(http.StatusNotFound, "/paid", "C")
	expect(http.StatusUnauthorized, "/webhooks", "forged")
	expectIn(t, shop.Log(), "Order 订单/1 is paid, at version 2")
	expectIn(t, shop.Log(), "Order B is closed")
	if complaint := regexp.MustCompile(`Warning|Deprecated|Notice`).FindString(shop.Log()); complaint != "" {
		t.Errorf("PHP gave a %s", complaint)
	}
}
