package console

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"lapse/internal/config/access"
	"lapse/internal/order"
)

// identityProvider says whatever a test likes, which the real one in the browser tests will not.
type identityProvider struct {
	*site
	idToken, userInfo map[string]any
}

func withIdentityProvider(t *testing.T) *identityProvider {
	p := &identityProvider{site: newSite(t, allKeys)}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	routes := http.NewServeMux()
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	answer := func(path string, body func(*http.Request) map[string]any) {
		routes.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(body(r))
		})
	}
	routes.Handle("/keys", &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}}})
	answer("/.well-known/openid-configuration", func(*http.Request) map[string]any {
		return map[string]any{
			"issuer": server.URL, "authorization_endpoint": server.URL + "/auth", "token_endpoint": server.URL + "/token",
			"jwks_uri": server.URL + "/keys", "userinfo_endpoint": server.URL + "/me",
		}
	})
	answer("/auth", func(*http.Request) map[string]any { return nil })
	answer("/me", func(*http.Request) map[string]any { return p.userInfo })
	answer("/token", func(r *http.Request) map[string]any {
		claims := map[string]any{"iss": server.URL, "aud": "lapse", "sub": "u1", "exp": time.Now().Add(time.Hour).Unix(), "nonce": r.FormValue("code")}
		maps.Copy(claims, p.idToken)
		text, _ := json.Marshal(claims)
		return map[string]any{"access_token": "a", "id_token": oidctest.SignIDToken(key, "k", oidc.RS256, string(text))}
	})
	p.sso.Store(&access.SSO{Issuer: server.URL, ClientID: "lapse", ClientSecret: "s", GroupsClaim: "realm.roles", Roles: map[string]access.Role{"ops": access.Admin}})
	return p
}

// leave goes to the provider, and returns where that would send the visitor back to. The code is the nonce.
func (v *visitor) leave() string {
	v.header.Set("Referer", v.url+prefix+directory+"sign-in?back=closures")
	at, _ := url.Parse(v.get("sso?back=closures").address)
	asked := at.Query()
	return asked.Get("redirect_uri") + "?" + url.Values{"state": {asked.Get("state")}, "code": {asked.Get("nonce")}}.Encode()
}

func TestSignOnBelievesOnlyATokenForThisSignIn(t *testing.T) {
	p := withIdentityProvider(t)
	for claim, value := range map[string]any{"nonce": "other", "aud": "other", "iss": "https://other.example", "exp": 1, "realm.roles": 7} {
		p.idToken = map[string]any{"realm.roles": "ops", claim: value}
		v := p.visitor()
		v.get(v.leave()).expect(http.StatusFailedDependency, "did not confirm")
		v.expectSignedOut()
	}
	p.idToken, p.userInfo = nil, map[string]any{"sub": "u2", "realm.roles": "ops"}
	v := p.visitor()
	v.get(v.leave()).expect(http.StatusFailedDependency, "did not confirm")
	p.userInfo = map[string]any{"sub": "u1", "realm": map[string]any{"roles": []string{"ops"}}}
	v.get(v.leave()).expect(http.StatusOK, "Pending closures", "u1")
}

func TestSignOnEndsOnlyInTheBrowserThatBeganItAndInTime(t *testing.T) {
	p := withIdentityProvider(t)
	p.idToken = map[string]any{"realm.roles": "ops"}
	v, other := p.visitor(), p.visitor()
	back := v.leave()
	other.get(back).expect(http.StatusBadRequest, "another tab or browser")
	other.leave()
	other.get(back).expect(http.StatusBadRequest, "another tab or browser")
	p.wait(attemptLife)
	v.get(back).expect(http.StatusBadRequest, "took too long")

	back = v.leave()
	v.get(back).expect(http.StatusOK, "Pending closures")
	v.get(back).expect(http.StatusOK, "Sign out") // as after Back
	p.sso.Store(nil)
	v.expectSignedOut()
}

func TestSignOnFindsItsWayBack(t *testing.T) {
	p := withIdentityProvider(t)
	v := p.visitor()
	v.get("sso").expect(http.StatusBadRequest, "set redirect_url")
	v.header.Set("Sec-Fetch-Site", "cross-site")
	if back := v.leave(); !strings.HasPrefix(back, "?") {
		t.Errorf("another site began a sign-in that leads to %s", back)
	}

	settings := *p.sso.Load()
	settings.RedirectURL = "https://ops.example/admin/sso-return"
	p.sso.Store(&settings)
	response := httptest.NewRecorder()
	New(p.config).ServeHTTP(response, httptest.NewRequest(http.MethodGet, directory+"sso", nil))
	if h := response.Header(); !strings.Contains(h.Get("Location"), url.QueryEscape(settings.RedirectURL)) || !strings.Contains(h.Get("Set-Cookie"), "Secure") {
		t.Errorf("got %v", h)
	}
}

func TestAnyNameCanBeStored(t *testing.T) {
	p := withIdentityProvider(t)
	p.do(newOrder("A"))
	p.idToken = map[string]any{"realm.roles": "ops", "name": "\x00 a\r\nb " + strings.Repeat("李", 3000)}
	v := p.visitor()
	v.get(v.leave())
	v.get("cancel?id=A").submit("cancel").expect(http.StatusOK, "1 order was cancelled")
	event, err := p.store.LatestEvent(t.Context(), "A", order.OrderClosed)
	if want := "a b " + strings.Repeat("李", 41); err != nil || string(event.Actor.Name) != want {
		t.Errorf("got %q, %v", event.Actor.Name, err)
	}
}

func TestTheLabelIsOnEveryPage(t *testing.T) {
	s := newSite(t, allKeys)
	s.visitor().get("sign-in").lacks(`id="label"`)
	s.config.Label = "<b>staging"
	s.restart()
	replies, v := []reply{s.visitor().get("sign-in")}, s.signedIn(adminKey)
	for _, page := range append([]string{"pause", "no-such-page"}, pages...) {
		replies = append(replies, v.get(page))
	}
	for _, r := range replies {
		if !strings.Contains(r.body, "<title>[&lt;b&gt;staging] ") || !strings.Contains(r.body, ">&lt;b&gt;staging</div>") {
			t.Errorf("%s lacks the label", r.address)
		}
	}
}

func TestSomeoneInTwoGroupsHasTheRightsOfBoth(t *testing.T) {
	p := withIdentityProvider(t)
	p.do(newOrder("A"))
	settings := *p.sso.Load()
	settings.Roles = map[string]access.Role{"care": access.Support, "finance": access.Viewer}
	p.sso.Store(&settings)
	p.idToken = map[string]any{"realm.roles": []string{"care", "finance"}}
	v := p.visitor()
	v.get(v.leave()).expect(http.StatusOK, "Support and reports")
	v.get("ledger").expect(http.StatusOK)
	v.get("cancel?id=A").submit("cancel").expect(http.StatusOK, "1 order was cancelled")
	v.get("pause").expect(http.StatusForbidden, "cannot do this")
}

func TestAMissingGroupsClaimIsNamed(t *testing.T) {
	p := withIdentityProvider(t)
	p.userInfo = map[string]any{"sub": "u1"}
	v := p.visitor()
	v.get(v.leave()).expect(http.StatusForbidden, "sends the claim realm.roles")
}

func TestAfterSigningOutTheProviderAsksAgain(t *testing.T) {
	p := withIdentityProvider(t)
	p.idToken = map[string]any{"realm.roles": "ops"}
	v := p.visitor()
	page := v.get(v.leave()).submit("sign-out")
	if !strings.Contains(page.body, "afresh=yes") || !strings.Contains(v.get("sso?afresh=yes").address, "prompt=login") {
		t.Error("the next person at this desk would be signed in as the last one")
	}
}
