package harness

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// OffLoopback is the status line with which a call to any other host is refused.
const OffLoopback = "Misdirected Request"

// keepOnLoopback gives the server a proxy that refuses everything. Go sends it every call but those to loopback,
// whichever client makes it. So a provider's SDK that falls back to the real host gets no further, and fails the test.
func keepOnLoopback(t testing.TB, c *config) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Hostname(), ".invalid") { // Such a name is a test of this proxy.
			t.Errorf("the server called %s, which is not on loopback", r.Host)
		}
		w.WriteHeader(http.StatusMisdirectedRequest)
	}))
	t.Cleanup(proxy.Close)
	for name, value := range map[string]string{"HTTP_PROXY": proxy.URL, "HTTPS_PROXY": proxy.URL, "NO_PROXY": ""} {
		c.env[name], c.env[strings.ToLower(name)] = value, value
	}
}
