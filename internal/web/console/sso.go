package console

import (
	"cmp"
	"crypto/hmac"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"lapse/internal/config/access"
	"lapse/internal/order"
	"lapse/internal/web/sso"
)

const (
	// attemptLife is how long a person may take at the identity provider.
	attemptLife = 30 * time.Minute
	// maxSealedAddress keeps an attempt within the size of a cookie.
	maxSealedAddress = 1500
)

// attempt is a sign-in that is under way, and the page that it leads to.
type attempt struct {
	sso.Attempt
	Back string
}

// person is the session of someone who has signed in at the identity provider.
// It has their groups and not their role, so that it follows a reload.
type person struct {
	Name   order.ActorName
	Groups []string
}

func (v *visit) personHolder() access.Holder {
	if p, valid := unseal[person](v, sessionCookie); valid && v.sso.RoleOf(p.Groups) != access.Nobody {
		return access.Holder{Role: v.sso.RoleOf(p.Groups), Name: p.Name}
	}
	return access.Holder{}
}

// leaveForSSO is a link and not a form, because the content policy lets no form lead to another site.
func leaveForSSO(v *visit) error {
	v.address = signInAddress(v.back())
	site := v.request.Header.Get("Sec-Fetch-Site")
	if v.sso == nil || v.holder.Role != access.Nobody || site != "" && site != "same-origin" {
		return v.redirect(v.address)
	}
	a := attempt{sso.NewAttempt(cmp.Or(v.sso.RedirectURL, returnAddress(v.request.Referer()))), v.back()}
	if a.RedirectURL == "" {
		return v.refuseSignIn(http.StatusBadRequest, v.say("sso.no_address"))
	}
	provider, err := sso.Discover(v.ctx, v.sso)
	if err != nil {
		return v.failSSO("sso.down", err)
	}
	if len(a.Back) > maxSealedAddress {
		a.Back = "./"
	}
	if err := seal(v, attemptCookie, a, attemptLife, a.RedirectURL); err != nil {
		return err
	}
	return v.redirect(provider.SignInURL(a.Attempt, v.values.Has("afresh")))
}

// returnAddress is found from the sign-in page's address, as only the browser knows a proxy's prefix.
// A false one does no harm: the provider takes only those that are registered with it.
func returnAddress(signInPage string) string {
	page, err := url.Parse(signInPage)
	if err != nil || page.Host == "" {
		return ""
	}
	return page.ResolveReference(&url.URL{Path: "sso-return"}).String()
}

func returnFromSSO(v *visit) error {
	a, valid := unseal[attempt](v, attemptCookie)
	v.values.Set("back", a.Back)
	v.address = signInAddress(v.back())
	if !valid || v.values.Get("state") != a.State {
		if v.holder.Role != access.Nobody { // Back has led here, or another tab has signed in.
			return v.redirect(v.back())
		}
		return v.refuseSignIn(http.StatusBadRequest, v.say("sso.expired"))
	}
	v.clearCookie(attemptCookie)
	if code := v.values.Get("error"); code == "access_denied" {
		return v.refuseSignIn(http.StatusForbidden, v.say("sso.denied"))
	} else if code != "" {
		return v.failSSO("sso.failed", fmt.Errorf("the provider answered %s: %s", code, v.values.Get("error_description")))
	}
	provider, err := sso.Discover(v.ctx, v.sso)
	if err != nil {
		return v.failSSO("sso.down", err)
	}
	who, err := provider.Identify(v.ctx, a.Attempt, v.values.Get("code"))
	if err != nil {
		return v.failSSO("sso.failed", err)
	}
	return v.admit(who, a)
}

func (v *visit) admit(who sso.Person, a attempt) error {
	v.holder.Name = who.Name
	role := v.sso.RoleOf(who.Groups)
	if role == access.Nobody {
		v.audit("Someone in no listed group was refused by the console", "subject", who.Subject, "groups", fmt.Sprintf("%.1000s", fmt.Sprint(who.Groups)))
		why := v.say("sso.no_group", identifier(string(who.Name)))
		if who.Groups == nil {
			why = v.say("sso.no_groups_sent", identifier(string(who.Name)), identifier(v.sso.GroupsClaim))
		}
		return v.showSignIn(http.StatusForbidden, signInForm{Afresh: true, Complaint: &complaint{Text: why}})
	}
	if err := seal(v, sessionCookie, person{who.Name, v.sso.Listed(who.Groups)}, sessionLife, a.RedirectURL); err != nil {
		return err
	}
	v.audit("Someone signed in to the console", "subject", who.Subject, "role", role.String())
	return v.redirect(v.back())
}

// failSSO shows a stranger nothing of the cause, which may be a whole page from the provider.
func (v *visit) failSSO(message string, cause error) error {
	requestID := v.writer.Header().Get("X-Request-Id")
	v.Log.Warn("Single sign-on failed", "request_id", requestID, "error", fmt.Sprintf("%.500s", cause))
	// A proxy would take a 502 or a 503 for this instance's own fault, and might try the code again on another.
	return v.showSignIn(http.StatusFailedDependency, signInForm{Complaint: &complaint{Text: v.say(message), Detail: requestID}})
}

// sealed is a value in a cookie, which the browser can read but not change.
type sealed[T attempt | person] struct {
	Value T
	Until int64
}

// seal also takes the console's address, because a GET has no Origin to show that it came over HTTPS.
func seal[T attempt | person](v *visit, cookie string, value T, life time.Duration, address string) error {
	content, err := json.Marshal(sealed[T]{value, int64(v.Reader.Now().Add(life))})
	if err != nil {
		return err
	}
	text := base64.RawURLEncoding.EncodeToString(content)
	v.isHTTPS = v.isHTTPS || strings.HasPrefix(address, "https://")
	v.setCookie(cookie, text+"."+v.signForSSO(cookie, text), life)
	return nil
}

func unseal[T attempt | person](v *visit, cookie string) (value T, valid bool) {
	text, signature, _ := strings.Cut(v.cookie(cookie), ".")
	if v.sso == nil || !hmac.Equal([]byte(signature), []byte(v.signForSSO(cookie, text))) {
		return value, false
	}
	var s sealed[T]
	content, err := base64.RawURLEncoding.DecodeString(text)
	valid = err == nil && json.Unmarshal(content, &s) == nil && order.Time(s.Until) > v.Reader.Now()
	return s.Value, valid
}

// signForSSO ties a cookie to the provider and the client's secret, so that changing either ends every session.
func (v *visit) signForSSO(cookie, text string) string {
	return v.sign("sso", cookie, text, v.sso.Issuer, v.sso.ClientID, v.sso.ClientSecret)
}
