package harness

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
)

// Front is an address that can be given out before the server behind it has started, and that outlasts its restarts.
type Front struct {
	URL    string
	target atomic.Pointer[url.URL]
}

// StartFront hangs up on each call for as long as no server answers behind it.
func StartFront(t testing.TB) *Front {
	f := &Front{}
	f.Serve("http://127.0.0.1:0")
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(f.target.Load()) },
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	t.Cleanup(func() { proxy.CloseClientConnections(); proxy.Close() })
	f.URL = proxy.URL
	return f
}

// Serve sends all later calls to a server.
func (f *Front) Serve(address string) {
	target, _ := url.Parse(address) // It comes from the harness.
	f.target.Store(target)
}
