package console

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"lapse/internal/config/access"
)

type signInForm struct {
	Back      string
	NoKeys    bool // no key that could sign in is set
	KeyFile   bool // the key is the one that Lapse has made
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
	form := signInForm{Back: v.back(), NoKeys: !v.Keys.Grants(access.UseConsole), KeyFile: v.Keys.UsesKeyFile(), Complaint: c}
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
