package console

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"lapse/internal/order"
	"lapse/internal/web/access"
)

const (
	sessionCookie = "lapse_session"
	// browserCookie ties forms to one browser, also where there is no session.
	browserCookie  = "lapse_browser"
	languageCookie = "lapse_language"
	noticeCookie   = "lapse_notice"

	sessionLife    = 12 * time.Hour
	preferenceLife = 365 * 24 * time.Hour
	noticeLife     = time.Minute
)

var crossOrigin = http.NewCrossOriginProtection()

func (c *console) sign(parts ...string) string {
	mac := hmac.New(sha256.New, c.Secret)
	fmt.Fprintf(mac, "%q", parts)
	return hex.EncodeToString(mac.Sum(nil))
}

// sessionHolder finds the key that the cookie was signed with. The cookie names
// none, so it dies with its key, and follows that key's present role.
func (v *visit) sessionHolder() access.Holder {
	expiry, signature, _ := strings.Cut(v.cookie(sessionCookie), ".")
	until, _ := strconv.ParseInt(expiry, 10, 64)
	return forConsole(v.Keys.HolderBy(func(key string) bool {
		return order.Time(until) > v.Reader.Now() && hmac.Equal([]byte(signature), []byte(v.sign("session", expiry, key)))
	}))
}

// forConsole keeps out the shop's back end.
func forConsole(holder access.Holder) access.Holder {
	if holder.Role == access.API {
		return access.Holder{}
	}
	return holder
}

func (v *visit) actor() order.Actor { return order.ByAdmin.Named(v.holder.Name) }

// audit logs who did something that leaves no event.
func (v *visit) audit(what string, details ...any) {
	v.Log.Info(what, append(details, "peer", v.request.RemoteAddr, "actor_name", string(v.holder.Name))...)
}

func (v *visit) mayWrite() bool { return v.holder.Role.May(access.Action{Admin: true, Write: true}) }

func signedIn(next handler) handler {
	return func(v *visit) error {
		if v.holder.Role != access.Nobody {
			return next(v)
		}
		query := url.Values{"back": {v.here()}}
		if v.confirmed() {
			query.Set("dropped", "yes")
		}
		return v.redirect("sign-in?" + query.Encode())
	}
}

func adminOnly(next handler) handler {
	return func(v *visit) error {
		if !v.mayWrite() {
			return &failure{http.StatusForbidden, "error.read_only"}
		}
		return next(v)
	}
}

// posted refuses a form that no console page of this browser and this session sent.
func posted(next handler) handler {
	return func(v *visit) error {
		if !v.fromThisBrowser() || !hmac.Equal([]byte(v.values.Get("token")), []byte(v.formToken())) {
			return errForged
		}
		return next(v)
	}
}

var errForged = &failure{http.StatusForbidden, "error.forged"}

func (v *visit) fromThisBrowser() bool {
	// Over plain HTTP browsers omit Sec-Fetch-Site. The check would then compare
	// Origin with a Host that a proxy may have rewritten, so the token decides alone.
	if v.request.Header.Get("Sec-Fetch-Site") != "" && crossOrigin.Check(v.request) != nil {
		return false
	}
	proof, _, _ := strings.Cut(v.values.Get("token"), ".")
	return v.cookie(browserCookie) != "" && hmac.Equal([]byte(proof), []byte(v.sign("form", v.cookie(browserCookie))))
}

// formToken has one part for the browser, and one for its session.
func (v *visit) formToken() string {
	browser := v.cookie(browserCookie)
	if browser == "" {
		browser = rand.Text()
		v.setCookie(browserCookie, browser, preferenceLife)
	}
	return v.sign("form", browser) + "." + v.sign("form", browser, v.cookie(sessionCookie))
}

type signInForm struct {
	Back      string
	NoKeys    bool // no key that could sign in is set
	Complaint *complaint
}

func signInPage(v *visit) error {
	if v.holder.Role != access.Nobody {
		return v.redirect(v.back())
	}
	if v.values.Has("dropped") {
		return v.askForKey(http.StatusOK, &complaint{Text: v.say("signin.dropped")})
	}
	return v.askForKey(http.StatusOK, nil)
}

func (v *visit) askForKey(status int, c *complaint) error {
	form := signInForm{Back: v.back(), NoKeys: !v.Keys.Has(access.Admin, access.Viewer), Complaint: c}
	return v.render(page{template: "sign-in", status: status, Title: v.say("signin.title"), Body: form})
}

func signIn(v *visit) error {
	key, now := strings.TrimSpace(v.values.Get("key")), v.Reader.Now()
	valid := forConsole(v.Keys.Holder(key)).Role != access.Nobody
	if wait := v.throttle.attempt(v.request.RemoteAddr, now, valid); wait > 0 {
		seconds := int64((wait + time.Second - 1) / time.Second)
		v.writer.Header().Set("Retry-After", strconv.FormatInt(seconds, 10))
		return v.askForKey(http.StatusTooManyRequests, &complaint{Text: v.say("signin.throttled", seconds)})
	}
	if !valid {
		return v.askForKey(http.StatusForbidden, &complaint{Text: v.say("signin.wrong")})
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
	return v.redirect("sign-in")
}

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
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: overHTTPS(v.request),
	})
}

func (v *visit) clearCookie(name string) { v.setCookie(name, "", -time.Second) }

// overHTTPS may believe any header, as a lie only makes the liar's cookie stricter.
func overHTTPS(r *http.Request) bool {
	return r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://") ||
		strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https")
}
