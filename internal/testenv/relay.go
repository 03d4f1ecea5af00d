package testenv

import (
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Relay puts a server a network hop away. It delays each request, counts round trips, and can be cut.
type Relay struct {
	// URL is the server's, with the relay as its host.
	URL string

	server   string
	delay    time.Duration
	listener net.Listener
	trips    atomic.Int64

	mu   sync.Mutex
	cut  bool
	open map[net.Conn]bool
}

// LaunchRelay listens on loopback until it is closed.
func LaunchRelay(serverURL string, roundTrip time.Duration) (*Relay, error) {
	address, err := url.Parse(serverURL)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &Relay{server: address.Host, delay: roundTrip, listener: listener, open: map[net.Conn]bool{}}
	address.Host = listener.Addr().String()
	r.URL = address.String()
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.serve(client)
		}
	}()
	return r, nil
}

// StartRelay is [LaunchRelay] until the test ends.
func StartRelay(t testing.TB, serverURL string, roundTrip time.Duration) *Relay {
	t.Helper()
	r, err := LaunchRelay(serverURL, roundTrip)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

// RoundTrips counts the requests so far that followed a reply on their connection.
func (r *Relay) RoundTrips() int64 { return r.trips.Load() }

// SetCut breaks every connection and hangs up on new ones, or ends that.
func (r *Relay) SetCut(cut bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cut = cut; cut {
		for conn := range r.open {
			_ = conn.Close()
		}
		clear(r.open)
	}
}

// Close ends the relay and its connections.
func (r *Relay) Close() {
	_ = r.listener.Close()
	r.SetCut(true)
}

func (r *Relay) admit(client net.Conn) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open[client] = true
	return !r.cut
}

func (r *Relay) serve(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", r.server)
	if err != nil {
		return
	}
	defer server.Close()
	if !r.admit(client) {
		return
	}
	var replied atomic.Bool
	go func() {
		defer client.Close()
		forward(server, client, 0, func() { replied.Store(true) })
	}()
	forward(client, server, r.delay, func() {
		if replied.Swap(false) {
			r.trips.Add(1)
		}
	})
}

// forward copies until from ends. Each chunk is late by delay, however many are on their way.
func forward(from, to net.Conn, delay time.Duration, arrived func()) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	chunks := make(chan chunk, 256)
	go func() {
		defer close(chunks)
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			arrived()
			chunks <- chunk{append([]byte{}, buffer[:n]...), time.Now().Add(delay)}
		}
	}()
	for c := range chunks {
		time.Sleep(time.Until(c.due))
		_, _ = to.Write(c.data) // If it is gone, the other direction ends the connection.
	}
}
