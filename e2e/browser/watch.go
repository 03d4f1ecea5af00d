package browser

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// watcher collects what went wrong in a page.
type watcher struct {
	mu       sync.Mutex
	faults   []string
	expected []string // parts of error messages that are no fault
}

// ExpectError lets the browser's own errors that contain text pass from now on, such as "ERR_CONNECTION_REFUSED".
// Chromium logs each 4xx and 5xx as an error too: "a status of 404".
func (p *Page) ExpectError(text string) {
	p.watch.mu.Lock()
	defer p.watch.mu.Unlock()
	p.watch.expected = append(p.watch.expected, text)
}

func (w *watcher) takeFaults() (faults []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	faults, w.faults = w.faults, nil
	return faults
}

func (w *watcher) fault(format string, args ...any) {
	w.faults = append(w.faults, fmt.Sprintf(format, args...))
}

// observe runs on the goroutine that reads the tab's messages, so it must not wait for a command.
func (p *Page) observe(event any) {
	w := &p.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		w.fault("uncaught: %v", &chromedp.ExceptionError{ExceptionDetails: event.ExceptionDetails})
	case *runtime.EventConsoleAPICalled:
		if event.Type == "error" || event.Type == "assert" {
			var words []string
			for _, arg := range event.Args {
				words = append(words, string(arg.Value)+arg.Description)
			}
			w.fault("console.%s: %s", event.Type, strings.Join(words, " "))
		}
	case *log.EventEntryAdded: // CSP violations and failed loads
		entry := event.Entry
		if entry.Level == "error" && !slices.ContainsFunc(w.expected, func(part string) bool { return strings.Contains(entry.Text, part) }) {
			w.fault("%s: %s (%s)", entry.Source, entry.Text, entry.URL)
		}
	case *network.EventRequestWillBeSent:
		w.checkAddress(event.Request.URL)
	case *network.EventWebSocketCreated:
		w.checkAddress(event.URL)
	case *page.EventJavascriptDialogOpening:
		w.fault("%s: %s", event.Type, event.Message)
		answer := page.HandleJavaScriptDialogParams{Accept: true}
		go func() { _, _ = chromedp.Call(p.ctx, page.HandleJavaScriptDialog, answer) }() // Fails only if the tab is gone.
	}
}

func (w *watcher) checkAddress(address string) {
	if !isLocal(address) {
		w.fault("a request left loopback: %s", address)
	}
}

func isLocal(address string) bool {
	if scheme, _, _ := strings.Cut(address, ":"); scheme == "data" || scheme == "blob" || scheme == "about" {
		return true
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(parsed.Hostname())
	return ip.IsLoopback() || parsed.Hostname() == "localhost"
}
