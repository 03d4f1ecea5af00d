// Package apitest holds HTTP replies to the API's OpenAPI document, so that
// every HTTP test also proves the document true.
package apitest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"

	"lapse/internal/web/openapi"
)

var published = sync.OnceValues(func() (*contract, error) { return loadContract(openapi.Document()) })

// Check reports how a reply to req departs from the OpenAPI document: by its
// status, headers, content type or body. A reply on a route or method that the
// document lacks must be a Problem.
func Check(req *http.Request, status int, header http.Header, body []byte) error {
	c, err := published()
	if err != nil {
		return err
	}
	if err := c.check(req, status, header, body); err != nil {
		return fmt.Errorf("reply %d to %s %.200s breaks the OpenAPI document: %w\nbody: %.1000s",
			status, req.Method, req.URL.EscapedPath(), err, body)
	}
	return nil
}

// Transport returns a transport that fails t for every reply that Check
// refuses, and hands the reply on unchanged. Event streams pass unchecked, as
// they have no end to wait for.
func Transport(t testing.TB) http.RoundTripper {
	// Load tests would run out of ports with the default of two idle connections.
	next := &http.Transport{MaxIdleConnsPerHost: 256}
	t.Cleanup(next.CloseIdleConnections)
	return checkingTransport{t: t, next: next}
}

type checkingTransport struct {
	t    testing.TB
	next *http.Transport
}

func (c checkingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := c.next.RoundTrip(req)
	if err != nil || mediaType(resp.Header) == "text/event-stream" {
		return resp, err
	}
	body, err := io.ReadAll(resp.Body)
	resp.Body.Close()
	if err != nil {
		return nil, fmt.Errorf("read the reply: %w", err)
	}
	if err := Check(req, resp.StatusCode, resp.Header, body); err != nil {
		c.t.Error(err)
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// CloseIdleConnections is what http.Client's method of that name looks for.
func (c checkingTransport) CloseIdleConnections() { c.next.CloseIdleConnections() }
