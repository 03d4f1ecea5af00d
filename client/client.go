// Package client calls a Lapse server, and verifies the calls that Lapse makes to a shop.
//
// Start at [Client.CreateOrder] and [Receiver.Webhooks]. Amounts are whole minor units, so 12900 is 129.00.
// A time or a text that the API shows as null is the zero value here.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
)

const (
	defaultAttempts = 7
	// attemptTimeout outlasts the server's own limits, and a long poll.
	attemptTimeout = 45 * time.Second
	firstRetryGap  = 250 * time.Millisecond
	maxRetryGap    = 10 * time.Second
	maxReplyBytes  = 16 << 20
)

// Client calls one server. It is safe for concurrent use.
//
// It repeats a call after a 503, a proxy's 502 or 504, and a lost connection. A refusal is a [*Problem].
// After any other error, the outcome is unknown.
type Client struct {
	// URL is such as http://127.0.0.1:8080.
	URL string
	// Key is empty for a server without keys.
	Key string
	// Attempts is the most tries for one call. Zero is 7, which spans 8 to 16 s of refused connections.
	Attempts int
	// Transport is [http.DefaultTransport] if nil. Redirects are never followed: one would turn a POST into a GET.
	Transport http.RoundTripper
}

// Call is for a route that has no method here. It sends body as JSON, and decodes the reply.
// The path must be percent-encoded, and the call safe to repeat.
func Call[Reply, Body any](ctx context.Context, c Client, method, path string, body Body) (reply Reply, err error) {
	return post[Reply](ctx, c, request{method: method, path: path}, body)
}

// Get is [Call] for a GET.
func Get[Reply any](ctx context.Context, c Client, path string) (Reply, error) {
	return do[Reply](ctx, c, request{method: http.MethodGet, path: path})
}

type request struct {
	method, path string
	query        url.Values
	header       http.Header
	body         []byte
	// isLong lifts the time limit.
	isLong bool
}

func post[Reply, Body any](ctx context.Context, c Client, r request, body Body) (reply Reply, err error) {
	if r.body, err = json.Marshal(body); err != nil {
		return reply, err
	}
	return do[Reply](ctx, c, r)
}

func do[Reply any](ctx context.Context, c Client, r request) (reply Reply, err error) {
	for attempt, gap := 1, firstRetryGap; ; attempt, gap = attempt+1, min(2*gap, maxRetryGap) {
		answer, err := c.attempt(ctx, r)
		if err == nil {
			if err := json.Unmarshal(answer, &reply); err != nil {
				return reply, fmt.Errorf("the reply is not Lapse's: %w", err)
			}
			return reply, nil
		}
		// The jitter spreads out the callers who all lost the server at once.
		pause := gap/2 + rand.N(gap/2)
		if problem, ok := errors.AsType[*Problem](err); ok {
			problem.Repeated, pause = attempt > 1, max(pause, min(problem.RetryAfter, maxRetryGap))
		}
		if !isTransient(err) || attempt >= cmp.Or(c.Attempts, defaultAttempts) {
			return reply, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return reply, fmt.Errorf("%w, after: %w", ctx.Err(), err)
		}
	}
}

func (c Client) attempt(ctx context.Context, r request) ([]byte, error) {
	if !r.isLong {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
	}
	reply, err := c.send(ctx, r, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode == http.StatusNoContent {
		return []byte("null"), nil
	}
	answer, err := io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes))
	if err != nil {
		return nil, lostConnection{reply.Request.URL.Host, err}
	}
	return answer, nil
}

// send makes one call, and turns any reply but a 2xx into an error. No error quotes the path, which may hold a checkout token.
func (c Client) send(ctx context.Context, r request, body io.Reader) (*http.Response, error) {
	call, err := http.NewRequestWithContext(ctx, r.method, strings.TrimRight(c.URL, "/")+r.path, body)
	if err != nil || call.URL.Host == "" || !strings.HasPrefix(call.URL.Scheme, "http") {
		return nil, errors.New("the server's URL must be one such as http://127.0.0.1:8080")
	}
	if strings.ContainsFunc(c.Key, unicode.IsControl) {
		return nil, errors.New("the key has a line break or another control character in it")
	}
	if r.query != nil {
		call.URL.RawQuery = r.query.Encode()
	}
	if maps.Copy(call.Header, r.header); c.Key != "" {
		call.Header.Set("Authorization", "Bearer "+c.Key)
	}
	reply, err := cmp.Or(c.Transport, http.DefaultTransport).RoundTrip(call)
	if err != nil {
		return nil, lostConnection{call.URL.Host, err}
	}
	if reply.Request = call; reply.StatusCode >= http.StatusMultipleChoices {
		defer reply.Body.Close()
		return nil, problemOf(reply)
	}
	return reply, nil
}

// queryOf leaves out the options that are not set.
func queryOf(options map[string]string) url.Values {
	query := url.Values{}
	for name, value := range options {
		if value != "" {
			query.Set(name, value)
		}
	}
	return query
}
