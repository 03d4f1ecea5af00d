package browser

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

func TestMain(m *testing.M) {
	code := harness.Main(m)
	Quit()
	os.Exit(code)
}

func TestHarnessNoticesFaults(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			w.Header().Set("Content-Security-Policy", "style-src 'none'")
			_, _ = io.WriteString(w, `<!doctype html><link rel="icon" href="data:,"><p style="color: red">
				<script>console.error("logged"); confirm("asked"); fetch("/teapot").then(() => fetch("/missing")); throw Error("thrown")</script>`)
		case "/teapot":
			w.WriteHeader(http.StatusTeapot)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(site.Close)
	page := Open(t)
	page.ExpectError("a status of 418")
	page.Go(site.URL)

	var faults string
	testenv.Eventually(t, "the failed load to be noticed", func() bool {
		faults += strings.Join(page.watch.takeFaults(), "\n")
		return strings.Contains(faults, "/missing")
	})
	for _, want := range []string{"Content Security Policy", "logged", "asked", "thrown"} {
		if !strings.Contains(faults, want) {
			t.Errorf("want %q among the faults:\n%s", want, faults)
		}
	}
	if strings.Contains(faults, "/teapot") {
		t.Errorf("an expected status was a fault:\n%s", faults)
	}
}

func TestHarnessActsAsAVisitor(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><p>%s %s</p>
			<form><input name="q" value="old"><button>Go</button></form>`,
			r.FormValue("q"), r.Header.Get("Accept-Language"))
	}))
	t.Cleanup(site.Close)
	page := Open(t)
	page.Phone()
	page.Dark(true)
	page.Language("zh-CN")
	page.TimeZone("Asia/Shanghai")
	page.Go(site.URL)
	page.Type("input", "订单 1")
	page.Follow("button")

	got := page.Text("p") + Eval[string](page,
		`[innerWidth, matchMedia("(prefers-color-scheme: dark)").matches, new Date(0).getHours()].join()`)
	if want := "订单 1 zh-CN390,true,8"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHarnessTellsLocalAddresses(t *testing.T) {
	for address, want := range map[string]bool{
		"http://127.0.0.1:80/a": true, "http://localhost/": true, "ws://[::1]:1/": true, "data:,": true,
		"https://cdn.example/a.js": false, "http://127.0.0.1.example/": false, "http://192.0.2.1/": false,
	} {
		if isLocal(address) != want {
			t.Errorf("isLocal(%q) is not %t", address, want)
		}
	}
}
