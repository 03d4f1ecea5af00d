package webhook

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestARedirectNamesItsTargetButNoSecret(t *testing.T) {
	for location, want := range map[string]string{
		"https://u:hunter2@shop.example/hook/hunter2?t=hunter2#hunter2": "https://shop.example/<same path>",
		"/hook/hunter2/":                     "/<same path>/",
		"/login?next=/hook/hunter2":          "/login",
		"/en/hook/hunter2":                   "/en/*/*",
		"/v2/session/9f8a7c6b5d4e3f2a1b0c/x": "/v2/session/*/x",
	} {
		shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", location)
			w.WriteHeader(http.StatusMovedPermanently)
			_, _ = io.WriteString(w, "Moved to "+location)
		}))
		reply, err := NewEndpoint(Target{URL: shop.URL + "/hook/hunter2?t=hunter2"}, 1).Post(t.Context(), "id", nil, MaxReplyBytes)
		if got := reply.Problem(); err != nil || !strings.Contains(got, want+", ") || strings.Contains(got, "hunter2") {
			t.Errorf("%s gave %q, %v; want %q", location, got, err, want)
		}
		shop.Close()
	}
}

func TestAHangUpIsExplained(t *testing.T) {
	shop := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer shop.Close()
	if _, err := NewEndpoint(Target{URL: shop.URL}, 1).Post(t.Context(), "id", nil, MaxReplyBytes); err == nil || !strings.Contains(err.Error(), "closed the connection") {
		t.Errorf("got %v", err)
	}
}
