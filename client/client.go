// Package client calls a Lapse server's import and export routes. It imports nothing from internal/.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Client calls one server.
type Client struct {
	URL string
	Key string // empty for a server without keys
}

// call returns the body of a 200, and turns any other reply into an error.
func (c Client) call(ctx context.Context, method, path string, query url.Values, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+path+"?"+query.Encode(), body)
	if err != nil || request.URL.Host == "" {
		return nil, errors.New("--url must be one such as http://127.0.0.1:8080")
	}
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	if body != nil {
		request.Header.Set("Expect", "100-continue") // a wrong key or option is heard before the upload
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableKeepAlives, transport.ResponseHeaderTimeout = true, 5*time.Minute
	// No redirects: one would turn the POST into a GET, or save a login page as the export.
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from %s: %w", request.URL.Host, err)
	}
	if reply.StatusCode == http.StatusOK {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	return nil, problemOf(reply)
}

// Problem is a server's refusal.
type Problem struct {
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
	// Errors names each field that is not valid.
	Errors []FieldError `json:"errors"`
}

// FieldError says what is wrong with one field of a request.
type FieldError struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

func (p *Problem) Error() string { return p.Detail }

func problemOf(reply *http.Response) error {
	var problem Problem
	if json.NewDecoder(io.LimitReader(reply.Body, 1<<20)).Decode(&problem) != nil || problem.Detail == "" {
		return fmt.Errorf("the server answered %s", reply.Status)
	}
	if reply.StatusCode == http.StatusUnauthorized {
		problem.Detail = "the server wants a valid admin key; give one with --key or LAPSE_KEY"
	}
	return &problem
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
