// Package browser tests Lapse's pages in real Chromium. A console error, an
// uncaught exception, a dialog, a CSP violation or a request that leaves loopback fails the test.
package browser

import (
	"context"
	"os"
	"sync"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"lapse/internal/testenv"
)

// patience is long enough for a heavily loaded machine; a passing test never waits it out.
const patience = 90 * time.Second

// chromium is the one browser that a package's tests share.
var chromium struct {
	once sync.Once
	ctx  context.Context
	err  error
	stop func()
}

func launch(path string) {
	allocator, release := chromedp.NewExecAllocator(context.Background(),
		chromedp.ExecPath(path),
		chromedp.Flag("headless", true),
		chromedp.Flag("disable-gpu", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-first-run", true),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		// A stray request is stopped as well as reported.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"),
	)
	ctx, cancel := chromedp.NewContext(allocator)
	chromium.ctx, chromium.stop = ctx, func() { cancel(); release() }
	chromium.err = chromedp.Do(ctx)
}

// Quit ends the browser, if a test started it. Call it from TestMain.
func Quit() {
	if chromium.stop != nil {
		chromium.stop()
	}
}

// Page is a tab with cookies and storage of its own. Its methods belong to the
// test's goroutine, take CSS selectors, and end the test if they cannot do their job.
type Page struct {
	t     testing.TB
	ctx   context.Context
	watch watcher
}

// Open returns a blank page: desktop, light, in English and in UTC. Call it
// after starting the server, so that the page closes first.
func Open(t testing.TB) *Page {
	t.Helper()
	path := testenv.Require(t, "chromium", "chromium")
	chromium.once.Do(func() { launch(path) })
	if chromium.err != nil {
		t.Fatalf("start Chromium: %v", chromium.err)
	}
	p := &Page{t: t}
	ctx, closeTab := chromedp.NewContext(chromium.ctx, chromedp.WithNewBrowserContext(), chromedp.WithListener(p.observe))
	p.ctx = ctx
	t.Cleanup(func() {
		for _, fault := range p.watch.takeFaults() {
			t.Errorf("in the browser: %s", fault)
		}
		closeTab()
	})
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("open a tab: %v", err)
	}
	// Without this, only one of the parallel tabs would have the keyboard and full-speed timers.
	call(p, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	// A scrollbar would narrow a phone, and crop screenshots.
	call(p, emulation.SetScrollbarsHidden, emulation.SetScrollbarsHiddenParams{Hidden: true})
	p.Desktop()
	p.Dark(false)
	p.Language("en-US")
	p.TimeZone("UTC")
	return p
}

// Viewport sets the window's size in CSS pixels.
func (p *Page) Viewport(width, height int64) {
	p.t.Helper()
	p.do("set the viewport", chromedp.EmulateViewport(width, height))
}

// Desktop sets the viewport of a laptop.
func (p *Page) Desktop() { p.Viewport(1280, 800) }

// Phone sets the viewport of a phone.
func (p *Page) Phone() { p.Viewport(390, 844) }

// Dark sets the preferred colour scheme.
func (p *Page) Dark(dark bool) {
	p.t.Helper()
	scheme := &emulation.MediaFeature{Name: "prefers-color-scheme", Value: "light"}
	if dark {
		scheme.Value = "dark"
	}
	call(p, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{scheme}})
}

// Language sets Accept-Language and navigator.language, such as "zh-CN", from the next load on.
func (p *Page) Language(tag string) {
	p.t.Helper()
	version := call(p, cdpbrowser.GetVersion, cdp.Empty{})
	call(p, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: version.UserAgent, AcceptLanguage: tag})
}

// TimeZone sets the viewer's zone, such as "Asia/Shanghai".
func (p *Page) TimeZone(name string) {
	p.t.Helper()
	call(p, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name})
}

func call[P, R any](p *Page, command cdp.Command[P, R], params P) R {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := chromedp.Call(ctx, command, params)
	if err != nil {
		p.t.Fatalf("%s: %v", command.Method, err)
	}
	return result
}

func try[T any](p *Page, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func must[T any](p *Page, what string, action chromedp.Action[T]) T {
	p.t.Helper()
	result, err := try(p, action)
	if err != nil {
		p.t.Fatalf("%s: %v", what, err)
	}
	return result
}

func (p *Page) do(what string, steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	must(p, what, chromedp.Steps(steps...))
}
