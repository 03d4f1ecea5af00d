package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// checkTimeout leaves time to answer within the 10 s that Lapse waits.
const checkTimeout = 8 * time.Second

// Check asks whether an order is really unpaid.
type Check struct {
	Order Order
	// Trigger is timeout or buyer_cancel.
	Trigger string
}

// Verdict answers a [Check]. Make one with [Unpaid], [PaidBy] or [Wait].
type Verdict struct{ result checkResult }

type checkResult struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	*NewPayment
	RetryAfter Duration `json:"retry_after,omitzero"`
}

// Unpaid lets the order close. Say it only once the order can no longer be paid.
func Unpaid() Verdict { return Verdict{checkResult{Status: "unpaid"}} }

// PaidBy counts as a call to [Client.Pay].
func PaidBy(payment NewPayment) Verdict {
	return Verdict{checkResult{Status: "paid", NewPayment: &payment}}
}

// Wait holds the order, and has Lapse ask again.
func Wait(retryAfter time.Duration) Verdict {
	return Verdict{checkResult{Status: "wait", RetryAfter: Duration(retryAfter)}}
}

type checkCall struct {
	Type string
	Data struct {
		Order   Order
		Orders  []Order
		Trigger string
	}
}

// PaymentCheck answers both single checks and batches. It calls ask for all orders of a batch
// at once. An order is held if ask fails, panics or takes over 8 s, and the others are not.
func (r *Receiver) PaymentCheck(ask func(context.Context, Check) (Verdict, error)) http.Handler {
	return verified(r, func(w http.ResponseWriter, request *http.Request, call checkCall) {
		switch call.Type {
		case "orders.closing":
			answer(w, struct {
				Results []checkResult `json:"results"`
			}{r.askAbout(request.Context(), call.Data.Orders, call.Data.Trigger, ask)})
		case "order.closing":
			if results := r.askAbout(request.Context(), []Order{call.Data.Order}, call.Data.Trigger, ask); len(results) == 1 {
				answer(w, results[0])
			} else {
				http.Error(w, "the shop could not check the order; its log has the cause", http.StatusInternalServerError)
			}
		default:
			http.Error(w, "this URL takes only payment checks", http.StatusNotFound)
		}
	})
}

func answer[Body any](w http.ResponseWriter, body Body) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // If Lapse has hung up, it asks again.
}

// askAbout leaves out the orders that have no verdict.
func (r *Receiver) askAbout(ctx context.Context, orders []Order, trigger string, ask func(context.Context, Check) (Verdict, error)) []checkResult {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	finished := make(chan checkResult, len(orders))
	for _, order := range orders {
		go func() {
			verdict, err := askSafely(ctx, Check{order, trigger}, ask)
			if verdict.result.ID = order.ID; err != nil {
				r.logFailure("payment check", order, err)
				verdict = Verdict{}
			}
			finished <- verdict.result
		}()
	}
	results := []checkResult{}
	for range orders {
		select {
		case result := <-finished:
			if result.Status != "" {
				results = append(results, result)
			}
		case <-ctx.Done():
			return results
		}
	}
	return results
}

// askSafely recovers as net/http would. On a goroutine of its own, a panic would end the whole shop.
func askSafely(ctx context.Context, check Check, ask func(context.Context, Check) (Verdict, error)) (verdict Verdict, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	if verdict, err = ask(ctx, check); err == nil && verdict.result.Status == "" {
		err = errors.New("the verdict is empty")
	}
	return verdict, err
}
