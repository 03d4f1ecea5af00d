package console

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"lapse/internal/config/access"
	"lapse/internal/order"
)

func (v *visitor) expectSignedOut() {
	v.t.Helper()
	if r := v.get("closures"); !strings.HasPrefix(r.address, "sign-in") {
		v.t.Errorf("reached %s, want the sign-in page", r.address)
	}
}

// postRequest is for tests that go around the proxy, to choose the peer and the forwarding headers.
func postRequest(action string, form url.Values) *http.Request {
	request := httptest.NewRequest(http.MethodPost, directory+action, strings.NewReader(form.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return request
}

func TestEveryPageNeedsASession(t *testing.T) {
	s := newSite(t, allKeys)
	s.do(newOrder("A-private"))
	v := s.visitor()
	for _, page := range slices.Concat(pages, actions, []string{"../admin", "closure-rows?id=x", "order?id=x", "no/such/page"}) {
		v.get(page).expect(http.StatusOK, "Sign in to Lapse").lacks("A-private")
	}
	v.get("sign-in").submit("cancel", "id", "A-private", "if_version", "1").expect(http.StatusOK, "Sign in to Lapse")
	if s.order("A-private").Status != order.Pending {
		t.Error("a stranger cancelled an order")
	}
}

func TestSignInReturnsToThePageAndSignOutEndsIt(t *testing.T) {
	s := newSite(t, allKeys)
	s.do(newOrder("#1/2"))
	v := s.visitor()
	page := v.get(orderLink("#1/2")).submit("sign-in", "key", " "+adminKey+"\n").expect(http.StatusOK, "Order #1/2")
	page.submit("sign-out")
	v.expectSignedOut()
}

func TestAPIKeysAndWrongKeysDoNotSignIn(t *testing.T) {
	s := newSite(t, allKeys)
	for _, key := range []string{apiKey, "wrong-key", ""} {
		v := s.visitor()
		v.signIn(key).expect(http.StatusForbidden, "not an admin, support or viewer key").lacks(apiKey, "wrong-key")
		v.expectSignedOut()
	}
}

func TestSessionCookie(t *testing.T) {
	s := newSite(t, allKeys)
	for header, secure := range map[[2]string]bool{
		{"Accept", "*/*"}: false, {"X-Forwarded-Proto", "https"}: true, {"Origin", "https://ops.example"}: true,
	} {
		v := s.visitor()
		form := v.get("sign-in").form("key", adminKey)
		base, _ := url.Parse(s.url + prefix + directory)
		request, response := postRequest("sign-in", form), httptest.NewRecorder()
		request.AddCookie(v.client.Jar.Cookies(base)[0])
		request.Header.Set(header[0], header[1])
		New(s.config).ServeHTTP(response, request)
		c, err := http.ParseSetCookie(response.Header().Get("Set-Cookie"))
		if err != nil || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Path != "" || c.MaxAge <= 0 ||
			c.Secure != secure || strings.Contains(c.Value, adminKey) {
			t.Errorf("with %v: cookie %v, error %v", header, c, err)
		}
	}
}

func TestSessionLastsAcrossInstancesUntilItExpires(t *testing.T) {
	s := newSite(t, allKeys)
	v := s.signedIn(adminKey)
	s.restart()
	s.wait(sessionLife - time.Millisecond)
	v.get("closures").expect(http.StatusOK, "Pending closures")
	s.wait(time.Millisecond)
	v.expectSignedOut()
}

func TestSessionCannotBeLengthened(t *testing.T) {
	s := newSite(t, allKeys)
	v := s.signedIn(adminKey)
	base, _ := url.Parse(s.url + prefix + directory)
	for _, c := range v.client.Jar.Cookies(base) {
		if strings.HasPrefix(c.Name, sessionCookie) {
			c.Value = "9" + c.Value
			v.client.Jar.SetCookies(base, []*http.Cookie{c})
		}
	}
	v.expectSignedOut()
}

func TestSessionFollowsItsKey(t *testing.T) {
	s := newSite(t, allKeys)
	admin, viewer := s.signedIn(adminKey), s.signedIn(viewerKey)
	s.config.Keys = access.NewKeyring(access.Keys{}.With(access.Admin, "another-key-0123456789").With(access.Viewer, adminKey))
	s.restart()
	viewer.expectSignedOut()
	admin.get("pause").expect(http.StatusForbidden, "viewer cannot")
}

func TestFormsFromElsewhereAreRefused(t *testing.T) {
	for name, keys := range map[string]access.Keys{"with keys": allKeys, "keyless": {}} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, keys)
			v, other := s.visitor(), s.visitor()
			if len(keys) > 0 {
				v, other = s.signedIn(adminKey), s.signedIn(adminKey)
			}
			question, othersToken := v.get("pause"), other.get("pause").form().Get("token")
			for _, action := range append(slices.Clone(actions), "sign-in", "sign-out") {
				question.submit(action, "token", "").expect(http.StatusForbidden, "another site")
				question.submit(action, "token", othersToken).expect(http.StatusForbidden, "another site")
			}
			v.header.Set("Sec-Fetch-Site", "same-site")
			question.submit("pause").expect(http.StatusForbidden, "another site")
			v.get("pause?" + question.form().Encode()).expect(http.StatusOK).lacks(`id="paused"`)

			v.header.Set("Sec-Fetch-Site", "same-origin")
			question.submit("pause").expect(http.StatusOK, "Closing is paused.")
		})
	}
}

func TestGuessingIsThrottled(t *testing.T) {
	s := newSite(t, allKeys)
	handler, v := New(s.config), s.visitor()
	form := v.get("sign-in").form()
	base, _ := url.Parse(s.url + prefix + directory)
	tries := 0
	try := func(peer, key string, want int) {
		t.Helper()
		tries++
		form.Set("key", key)
		request, response := postRequest("sign-in", form), httptest.NewRecorder()
		request.AddCookie(v.client.Jar.Cookies(base)[0])
		request.RemoteAddr = peer
		request.Header.Set("X-Forwarded-For", "192.0.2."+strconv.Itoa(tries))
		if handler.ServeHTTP(response, request); response.Code != want {
			t.Fatalf("try %d: status %d, want %d", tries, response.Code, want)
		}
	}
	for i := range freeFailures {
		try("[2001:db8::"+strconv.Itoa(i+1)+"]:1", "wrong", http.StatusForbidden)
	}
	try("[2001:db8::ff]:2", adminKey, http.StatusTooManyRequests)
	s.wait(failureCost)
	try("[2001:db8::ff]:2", adminKey, http.StatusSeeOther)
}

func TestThrottleSparesOtherPeers(t *testing.T) {
	limit, spared := newThrottle(), 0
	for range freeFailures {
		limit.attempt("192.0.2.0:1", 1, false)
	}
	for i := 1; i <= 100; i++ {
		if limit.attempt("192.0.2."+strconv.Itoa(i)+":1", 1, true) == 0 {
			spared++
		}
	}
	if spared < 90 { // One in 4,096 shares the guesser's slot.
		t.Errorf("only %d of 100 other peers could sign in", spared)
	}
}

func TestBackStaysInTheConsole(t *testing.T) {
	for target, want := range map[string]string{
		"": "./", "closures?state=held": "./closures?state=held", "./order?id=%231%2F2": "./order?id=%231%2F2",
		"//other.example": "./", "https://other.example": "./", `\other.example`: "./", "../v1": "./", "javascript:x": "./",
		"order?id=a\r\nb": "./order?id=a%0D%0Ab",
	} {
		if got := localPage(target); got != want {
			t.Errorf("localPage(%q) = %q, want %q", target, got, want)
		}
	}
}
