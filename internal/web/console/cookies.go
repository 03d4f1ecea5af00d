package console

import (
	"net/http"
	"strings"
	"time"
)

const (
	sessionCookie = "lapse_session"
	attemptCookie = "lapse_sso"
	// browserCookie ties forms to one browser, also where there is no session.
	browserCookie  = "lapse_browser"
	languageCookie = "lapse_language"
	noticeCookie   = "lapse_notice"

	sessionLife    = 12 * time.Hour
	preferenceLife = 365 * 24 * time.Hour
	noticeLife     = time.Minute
)

func (v *visit) cookie(name string) string {
	cookie, err := v.request.Cookie(name + v.cookieSuffix)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie gives no Path, so the browser uses the console's directory as it sees it.
func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.writer, &http.Cookie{
		Name: name + v.cookieSuffix, Value: value, MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.isHTTPS,
	})
}

func (v *visit) clearCookie(name string) { v.setCookie(name, "", -time.Second) }

// overHTTPS may believe any header, as a false one only makes its sender's cookie stricter.
func overHTTPS(r *http.Request) bool {
	return r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://") ||
		strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https")
}
