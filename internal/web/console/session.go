package console

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"lapse/internal/config/access"
	"lapse/internal/order"
)

func (c *console) sign(parts ...string) string {
	mac := hmac.New(sha256.New, c.Secret)
	fmt.Fprintf(mac, "%q", parts)
	return hex.EncodeToString(mac.Sum(nil))
}

func (v *visit) sessionHolder() access.Holder { return cmp.Or(v.keyHolder(), v.personHolder()) }

// keyHolder finds the key that the cookie was signed with. The cookie names
// none, so it dies with its key, and follows that key's present role.
func (v *visit) keyHolder() access.Holder {
	expiry, signature, _ := strings.Cut(v.cookie(sessionCookie), ".")
	until, _ := strconv.ParseInt(expiry, 10, 64)
	return forConsole(v.Keys.HolderBy(func(key string) bool {
		return order.Time(until) > v.Reader.Now() && hmac.Equal([]byte(signature), []byte(v.sign("session", expiry, key)))
	}))
}

// forConsole keeps out the shop's back end.
func forConsole(holder access.Holder) access.Holder {
	if !holder.Role.May(access.UseConsole) {
		return access.Holder{}
	}
	return holder
}

func (v *visit) actor() order.Actor { return order.ByAdmin.Named(v.holder.Name) }

// audit logs who did something that leaves no event.
func (v *visit) audit(what string, details ...any) {
	v.Log.Info(what, append(details, "peer", v.request.RemoteAddr, "actor_name", string(v.holder.Name))...)
}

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

// needs lets through those who are signed in and have the right.
func needs(right access.Right, next handler) handler {
	return signedIn(func(v *visit) error {
		if !v.holder.Role.May(right) {
			return &failure{http.StatusForbidden, "error.role." + v.holder.Role.String()}
		}
		return next(v)
	})
}
