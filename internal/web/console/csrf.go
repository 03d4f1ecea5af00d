package console

import (
	"crypto/hmac"
	"crypto/rand"
	"net/http"
	"strings"
)

var crossOrigin = http.NewCrossOriginProtection()

// checkCSRF refuses a form that no console page of this browser and this session sent.
func checkCSRF(next handler) handler {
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
