package access

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// forwardingHeaders give away a proxy or tunnel, whose callers would otherwise
// all look local. The names are in the canonical form of [http.Header].
var forwardingHeaders = []string{
	"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Forwarded-Port",
	"X-Forwarded-Server", "X-Real-Ip", "X-Client-Ip", "True-Client-Ip", "Cf-Connecting-Ip",
}

// CheckLocal says why a request cannot be trusted without a key. A loopback
// peer is not enough: any web page can make a browser on this machine call it,
// directly (a foreign Origin) or by DNS rebinding (a foreign Host).
// The allowed origins do not count as foreign.
func CheckLocal(r *http.Request, allowed Origins) error {
	if peer, err := netip.ParseAddrPort(r.RemoteAddr); err != nil || !peer.Addr().IsLoopback() {
		return errors.New("it comes from another machine")
	}
	if !IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
		return errors.New("its Host header is not localhost or a loopback address")
	}
	for _, origin := range r.Header["Origin"] {
		if !strings.EqualFold(origin, "http://"+r.Host) && allowed.Grant(origin) == "" {
			return errors.New("its Origin header names another site")
		}
	}
	for _, name := range forwardingHeaders {
		if _, present := r.Header[name]; present {
			return fmt.Errorf("its %s header shows that it came through a proxy", name)
		}
	}
	// A bare nginx proxy_pass rewrites Host and adds no header, so this is its only trace.
	if !r.ProtoAtLeast(1, 1) {
		return errors.New("it uses HTTP/1.0, as a proxy such as nginx does")
	}
	return nil
}

// IsLoopback reports whether host, a name or address with no port, can only
// mean this machine. It asks no DNS server, whose answer could change.
func IsLoopback(host string) bool {
	if strings.EqualFold(strings.TrimSuffix(host, "."), "localhost") {
		return true
	}
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback()
}
