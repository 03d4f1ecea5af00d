package console

import (
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"lapse/internal/config/access"
)

type signInForm struct {
	Back      string
	SSO       bool
	Afresh    bool // the identity provider must ask who this is, even if it knows
	NoKeys    bool // no key that could sign in is set
	KeyFile   bool // the key is the one that Lapse has made
	Complaint *complaint
}

func signInAddress(back string) string { return "./sign-in?" + url.Values{"back": {back}}.Encode() }

func signInPage(v *visit) error {
	if v.holder.Role != access.Nobody {
		return v.redirect(v.back())
	}
	if v.values.Has("dropped") {
		return v.refuseSignIn(http.StatusOK, v.say("signin.dropped"))
	}
	return v.showSignIn(http.StatusOK, signInForm{Afresh: v.values.Has("afresh")})
}

func (v *visit) refuseSignIn(status int, why template.HTML) error {
	return v.showSignIn(status, signInForm{Complaint: &complaint{Text: why}})
}

func (v *visit) showSignIn(status int, form signInForm) error {
	form.Back, form.SSO = v.back(), v.sso != nil
	form.NoKeys, form.KeyFile = !v.Keys.Grants(access.UseConsole), v.Keys.UsesKeyFile()
	return v.render(page{template: "sign-in", status: status, Title: v.say("signin.title"), Body: form})
}

func signIn(v *visit) error {
	key, now := strings.TrimSpace(v.values.Get("key")), v.Reader.Now()
	valid := forConsole(v.Keys.Holder(key)).Role != access.Nobody
	if wait := v.throttle.attempt(v.request.RemoteAddr, now, valid); wait > 0 {
		seconds := int64((wait + time.Second - 1) / time.Second)
		v.writer.Header().Set("Retry-After", strconv.FormatInt(seconds, 10))
		return v.refuseSignIn(http.StatusTooManyRequests, v.say("signin.throttled", seconds))
	}
	if !valid {
		return v.refuseSignIn(http.StatusForbidden, v.say("signin.wrong"))
	}
	expiry := strconv.FormatInt(int64(now.Add(sessionLife)), 10)
	v.setCookie(sessionCookie, expiry+"."+v.sign("session", expiry, key), sessionLife)
	return v.redirect(v.back())
}

// signOut also works from a tab that an earlier session has left open.
func signOut(v *visit) error {
	if !v.fromThisBrowser() {
		return errForged
	}
	v.clearCookie(sessionCookie)
	if _, signedOn := unseal[person](v, sessionCookie); signedOn {
		// The provider still knows them, and would let the next person at this desk in under their name.
		return v.redirect("sign-in?afresh=yes")
	}
	return v.redirect("sign-in")
}
