package shop

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// The parts of Lapse's JSON that this shop uses.
type (
	newOrder struct {
		ID           string   `json:"id"`
		CustomerID   string   `json:"customer_id"`
		Amount       int64    `json:"amount"`
		Currency     string   `json:"currency"`
		Timeout      string   `json:"timeout,omitempty"`
		ExpiresAt    string   `json:"expires_at,omitempty"`
		RemindBefore []string `json:"remind_before,omitempty"`
	}
	order struct {
		ID            string `json:"id"`
		CustomerID    string `json:"customer_id"`
		Status        string `json:"status"`
		Version       int64  `json:"version"`
		CheckoutToken string `json:"checkout_token"`
	}
	event struct {
		ID   string `json:"id"`
		Type string `json:"type"`
		Data struct {
			Order order `json:"order"`
			Timer timer `json:"timer"`
		} `json:"data"`
	}
	trade struct {
		Provider  string `json:"provider"`
		Reference string `json:"reference"`
	}
	cancellation struct {
		Note string `json:"note"`
	}
	deadline struct {
		ExpiresAt string `json:"expires_at"`
	}
	timer struct {
		Name   string `json:"name,omitempty"`
		After  string `json:"after"`
		OnlyIf string `json:"only_if"`
	}
)

// problem is a refusal from Lapse.
type problem struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func (p *problem) Error() string { return fmt.Sprintf("Lapse answered %d: %s", p.Status, p.Detail) }

func refusedWith(err error, status int) bool {
	p, ok := errors.AsType[*problem](err)
	return ok && p.Status == status
}

const maxBody = 1 << 20

type client struct {
	url, key string
	http     *http.Client
}

func newClient(url, key string) client {
	return client{url, key, &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: saleBuyers}}}
}

// call sends body as JSON, and returns the order in the reply if there is one.
func (c client) call(ctx context.Context, method, path string, body any) (o order, err error) {
	var content []byte
	if body != nil {
		if content, err = json.Marshal(body); err != nil {
			return o, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(content))
	if err != nil {
		return o, err
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	response, err := c.http.Do(request)
	if err != nil {
		return o, errors.Unwrap(err) // The wrapper quotes the URL, which may hold a checkout token.
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	switch {
	case err != nil || response.StatusCode == http.StatusNoContent:
		return o, err
	case response.StatusCode >= http.StatusMultipleChoices:
		refusal := &problem{Status: response.StatusCode}
		_ = json.Unmarshal(reply, refusal) // The status alone will do.
		return o, refusal
	}
	err = json.Unmarshal(reply, &o)
	return o, err
}

// Close hangs up on Lapse.
func (s *Shop) Close() { s.lapse.http.CloseIdleConnections() }
