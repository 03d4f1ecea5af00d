package providers

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"lapse/internal/testenv"
	"lapse/internal/testenv/fakepay"
)

// The adapters and the fakes could share a mistake. These tests hold both to code that neither was built on.

func ask[T any](r *rig, task string, job map[string]string) (result T) {
	r.Helper()
	testenv.RequireInstalled(r, "../../node_modules", "npm ci")
	job["task"] = task
	input, _ := json.Marshal(job)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(r.Context(), testenv.Require(r, "node", "nodejs"), "oracle.js")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	if output, err := cmd.Output(); err != nil || json.Unmarshal(output, &result) != nil {
		r.Fatalf("%s: %v\n%s%s", task, err, output, &stderr)
	}
	return result
}

func TestStripesNodeSDKAgreesOnSignatures(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.StripeSession, nil)
	reference := r.order("A")
	r.fake.Pay(reference)
	notice := r.fake.Notice(reference, fakepay.Genuine)
	job := map[string]string{"body": string(notice.Body), "signature": notice.Header.Get("Stripe-Signature"), "secret": fakepay.StripeWebhookSecret}
	r.expect("it to take the fake's notice", ask[string](r, "stripeVerify", job) == "checkout.session.completed")
	notice.Header.Set("Stripe-Signature", ask[string](r, "stripeSign", job))
	r.post(notice)
	r.storyIs("A", "order.paid")
}

func TestAlipaysNodeSDKAgreesOnSignatures(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.Alipay, nil)
	reference := r.order("A")
	r.Sync("A").Must(r)
	job := func(body []byte) map[string]string {
		return map[string]string{"body": string(body), "appId": fakepay.AlipayAppID, "privateKey": fakepay.MerchantKey.PrivatePEM(), "publicKey": fakepay.ProviderKey.PublicPEM()}
	}
	ours, _ := url.ParseQuery(string(r.fake.Calls()[0].Body))
	signed := ask[string](r, "alipaySignQuery", job(r.fake.Calls()[0].Body))
	theirs, _ := url.ParseQuery(signed)
	r.expect("the adapter's signature", ours.Get("sign") != "" && ours.Get("sign") == theirs.Get("sign"), ours, theirs)

	response, err := http.Post(r.fake.URL+"/gateway.do", "application/x-www-form-urlencoded", strings.NewReader(signed))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	r.expect("the fake to take its query, and sign the answer", bytes.Contains(answer, []byte("WAIT_BUYER_PAY")) && ask[bool](r, "alipayVerifyAnswer", job(answer)), string(answer))

	r.fake.Pay(reference)
	for flaw, want := range map[fakepay.Flaw]bool{fakepay.Genuine: true, fakepay.Forged: false} {
		r.expect("the same verdict on a notice", ask[bool](r, "alipayVerifyNotice", job(r.fake.Notice(reference, flaw).Body)) == want, flaw)
	}
}

// WeChat Pay has no official SDK for Node, so this is the community's.
func TestWeChatPaysNodeSDKAgreesOnSignatures(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakepay.WeChat, nil)
	r.order("closes")
	r.timeUp("closes")
	r.AwaitTimeout("closes")
	for _, call := range r.fake.Calls() {
		r.expect("it to take the adapter's "+string(call.Op), ask[bool](r, "wechatVerifyRequest", map[string]string{
			"method": call.Request.Method, "uri": call.Request.RequestURI, "body": string(call.Body),
			"signature": call.Request.Header.Get("Authorization"), "publicKey": fakepay.MerchantKey.PublicPEM(),
		}))
	}

	reference := r.order("A")
	r.fake.Pay(reference)
	notice := r.fake.Notice(reference, fakepay.Genuine)
	job := map[string]string{
		"body": string(notice.Body), "timestamp": notice.Header.Get("Wechatpay-Timestamp"), "nonce": notice.Header.Get("Wechatpay-Nonce"),
		"signature": notice.Header.Get("Wechatpay-Signature"), "secret": fakepay.WeChatAPIKey,
		"publicKey": fakepay.ProviderKey.PublicPEM(), "privateKey": fakepay.ProviderKey.PrivatePEM(),
	}
	job["body"] = ask[string](r, "wechatReadNotice", job)
	remade := ask[[2]string](r, "wechatMakeNotice", job)
	notice.Header.Set("Wechatpay-Signature", remade[1])
	r.post(fakepay.Notice{Header: notice.Header, Body: []byte(remade[0])})
	r.storyIs("A", "order.paid")
}

// stripe-mock knows Stripe's real routes and parameters, but has no state. So it judges each request that the fake answers.
func TestStripeMockTakesEveryRequest(t *testing.T) {
	t.Parallel()
	mock := testenv.StartStripeMock(t)
	judge := func(method, uri string, header http.Header, body []byte) (int, string) {
		request, _ := http.NewRequestWithContext(t.Context(), method, mock+uri, bytes.NewReader(body))
		request.Header = header.Clone()
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(answer)
	}
	routes := map[string]bool{}
	for _, kind := range []fakepay.Kind{fakepay.StripeSession, fakepay.StripeIntent} {
		r := newRig(t, kind, []string{"auto_refund: duplicate"})
		_, paymentID := r.duplicate("refunds")
		r.awaitRefund(paymentID, "succeeded")
		r.order("closes")
		r.AddTrade("closes", tradeOf(r.fake.Trade(r.fake.Open(price, "CNY")).PaymentID)).Must(r)
		r.timeUp("closes")
		r.AwaitTimeout("closes")
		for _, call := range r.fake.Calls() {
			request := call.Request
			routes[request.Method+" "+stripeID.ReplaceAllString(request.URL.Path, "")] = true
			status, answer := judge(request.Method, request.RequestURI, request.Header, call.Body)
			r.expect("stripe-mock to take "+request.RequestURI, status == http.StatusOK, string(call.Body), answer)
			if request.Method == http.MethodPost {
				status, _ = judge(request.Method, request.RequestURI, request.Header, append(call.Body, "&no_such_field=1"...))
				r.expect("stripe-mock to be strict", status == http.StatusBadRequest, status)
			}
		}
	}
	if len(routes) != 7 {
		t.Errorf("only these routes were judged: %v", routes)
	}
}

var stripeID = regexp.MustCompile(`(cs|pi)_\w+`)
