package faults

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

func init() { toxics.Register("tap", new(tap)) }

// link is a toxiproxy in front of one server.
type link struct {
	URL   string // the server's, with the proxy as its host
	proxy *toxiproxy.Proxy

	mu          sync.Mutex
	stall       *stall
	dropReplies bool
	dropped     int
	trap        *trap
}

// stall holds up a link's data, as a network that loses every packet does.
type stall struct {
	over    chan struct{}
	discard bool // set before over is closed
}

// trap waits for a request with all of these words, and springs before it has left the proxy.
type trap struct {
	words  []string
	spring func()
}

func startLink(t *testing.T, serverURL string) *link {
	t.Helper()
	address, err := url.Parse(serverURL)
	must(t, err)
	api := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	l := &link{proxy: toxiproxy.NewProxy(api, address.Scheme, "127.0.0.1:0", address.Host)}
	// The taps stay for good: adding or removing a toxic waits for every connection to be idle.
	for _, stream := range []string{"upstream", "downstream"} {
		added, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": "tap", "stream": %q}`, stream)))
		must(t, err)
		*added.Toxic.(*tap) = tap{link: l, replies: stream == "downstream"}
	}
	must(t, l.proxy.Start())
	t.Cleanup(l.proxy.Stop)
	address.Host = l.proxy.Listen
	l.URL = address.String()
	return l
}

func (l *link) locked(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

func (l *link) setTrap(t *trap) { l.locked(func() { l.trap = t }) }

func (l *link) silence() {
	l.locked(func() {
		if l.stall == nil {
			l.stall = &stall{over: make(chan struct{})}
		}
	})
}

// cutAtReplies lets requests through, and breaks each connection when its reply comes.
func (l *link) cutAtReplies() { l.locked(func() { l.dropReplies, l.dropped = true, 0 }) }

func (l *link) droppedReplies() (count int) {
	l.locked(func() { count = l.dropped })
	return count
}

// restore ends every fault. What was held up arrives late.
func (l *link) restore() { l.reset(false) }

// sever is restore, but what was held up is lost with its connection.
func (l *link) sever() { l.reset(true) }

func (l *link) reset(discard bool) {
	l.locked(func() {
		if l.stall != nil {
			l.stall.discard = discard
			close(l.stall.over)
		}
		l.stall, l.dropReplies, l.trap = nil, false, nil
	})
}

// tap is the toxic that does a link's bidding, in one direction.
type tap struct {
	link    *link
	replies bool
}

// Pipe serves one connection.
func (t *tap) Pipe(stub *toxics.ToxicStub) {
	for chunk := range stub.Input {
		if !t.replies {
			t.link.springTrap(chunk.Data)
		}
		if stub.Closed() || !t.admit() {
			stub.Close() // The loop goes on, so that the sender is not left blocked.
		} else {
			stub.Output <- chunk
		}
	}
	stub.Close()
}

// admit waits out a stall, and reports whether the connection lives on.
func (t *tap) admit() bool {
	var held *stall
	var drop bool
	t.link.locked(func() {
		if held, drop = t.link.stall, t.replies && t.link.dropReplies; drop {
			t.link.dropped++
		}
	})
	if held == nil {
		return !drop
	}
	<-held.over
	return !held.discard
}

func (l *link) springTrap(data []byte) {
	var set *trap
	l.locked(func() { set = l.trap })
	if set != nil && !slices.ContainsFunc(set.words, func(word string) bool { return !bytes.Contains(data, []byte(word)) }) {
		set.spring()
	}
}
