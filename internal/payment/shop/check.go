// Package shop asks the shop, over HTTP, whether an order is really unpaid.
package shop

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"

	"lapse/internal/input"
	"lapse/internal/notify/webhook"
	"lapse/internal/order"
)

// Check is the shop's payment check.
type Check struct {
	Endpoint *webhook.Endpoint
	Now      func() order.Time
	// Answered hears of every verdict.
	Answered func(order.Verdict)
}

type question struct {
	Type      string     `json:"type"`
	Timestamp order.Time `json:"timestamp"`
	Data      struct {
		Order   *order.Order  `json:"order"`
		Trigger order.Trigger `json:"trigger"`
	} `json:"data"`
}

// Ask never fails: whatever goes wrong is an unclear answer, with its cause.
func (c Check) Ask(ctx context.Context, o *order.Order, trigger order.Trigger) order.Answer {
	answer, err := c.ask(ctx, o, trigger)
	if err != nil {
		answer = order.Answer{Verdict: order.VerdictUnclear, Problem: webhook.OneLine(err.Error())}
	}
	c.Answered(answer.Verdict)
	return answer
}

func (c Check) ask(ctx context.Context, o *order.Order, trigger order.Trigger) (order.Answer, error) {
	q := question{Type: "order.closing", Timestamp: c.Now()}
	q.Data.Order, q.Data.Trigger = o, trigger
	body, err := json.Marshal(q)
	if err != nil {
		return order.Answer{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, order.CheckTimeout)
	defer cancel()
	// A new id each time, so that a shop that drops repeated ids still answers.
	reply, err := c.Endpoint.Post(ctx, "chk_"+rand.Text(), body)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return order.Answer{}, errors.New("no answer in " + order.CheckTimeout.String())
	case err != nil:
		return order.Answer{}, err
	case reply.Status != http.StatusOK:
		return order.Answer{}, errors.New(reply.Problem())
	case reply.Cut:
		return order.Answer{}, errors.New("the answer broke off or is over 64 KiB")
	}
	return input.CheckAnswer(reply.Body)
}
