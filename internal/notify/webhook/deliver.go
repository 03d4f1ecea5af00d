package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"time"

	"lapse/internal/order"
)

const (
	deliveryTimeout = 15 * time.Second
	// deliveryLease leaves time to record a call that took all of its own.
	deliveryLease = deliveryTimeout + 5*time.Second
)

// call is one claimed delivery's turn with a worker.
type call struct {
	claim order.DeliveryClaim
	probe bool

	result order.DeliveryResult
	// posted is true if the result says something about the endpoint.
	posted      bool
	unreachable bool
	// rejected is true if the answer judged this one event.
	rejected bool
}

// deliver fills in the call's outcome. If ctx ends first, the claim is released.
func (d *Dispatcher) deliver(ctx context.Context, c *call) {
	claim, result := &c.claim, &c.result
	*result = order.DeliveryResult{Position: claim.Position, Token: claim.Token, RetryPlan: claim.RetryPlan}
	if claim.Stale {
		result.Status = order.DeliverySkipped
		return
	}
	attempt := order.Attempt{At: d.config.Outbox.Now()}
	body, err := bodyOf(claim)
	if err != nil {
		// Waiting will not mend it. It can be replayed once it is mended.
		attempt.Error = "cannot read the event: " + err.Error()
		result.Status, result.Attempt = order.DeliveryFailed, &attempt
		return
	}

	limited, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	started := time.Now()
	reply, err := d.config.Endpoint.Post(limited, claim.Event.ID(), body)
	attempt.DurationMS = time.Since(started).Milliseconds()
	if err != nil && ctx.Err() != nil {
		result.Status, result.Due = order.DeliveryPending, claim.WasDue
		return
	}

	c.posted, result.Attempt = true, &attempt
	if reply.Status != 0 {
		attempt.Status = &reply.Status
	}
	switch {
	case reply.Status >= http.StatusOK && reply.Status < http.StatusMultipleChoices:
		result.Status = order.DeliveryDelivered
		return
	case err != nil && limited.Err() != nil:
		attempt.Error = "no answer within " + deliveryTimeout.String()
	case err != nil:
		attempt.Error, c.unreachable = err.Error(), isDialError(err)
	default:
		attempt.Error, c.rejected = reply.Problem(), isRejection(reply.Status)
	}
	now := d.config.Outbox.Now()
	plan, retry := schedule(d.config.Retries).afterFailure(claim.RetryPlan, attempt.At, now, retryAfter(reply.Header, now))
	result.Status, result.RetryPlan = order.DeliveryFailed, plan
	if retry {
		result.Status, result.Due = order.DeliveryPending, max(plan.RetryAt, plan.NotBefore)
	}
}

func bodyOf(claim *order.DeliveryClaim) ([]byte, error) {
	if claim.Unreadable != nil {
		return nil, claim.Unreadable
	}
	return json.Marshal(claim.Event)
}

// isRejection is true for a status about the event itself. 401, 403, 404 and
// the like are not: a wrong secret or URL gets them for every event.
func isRejection(status int) bool {
	switch status {
	case http.StatusBadRequest, http.StatusConflict, http.StatusPreconditionFailed, http.StatusRequestEntityTooLarge,
		http.StatusUnprocessableEntity, http.StatusLocked, http.StatusFailedDependency:
		return true
	}
	return false
}

// isDialError is true for a failure that no event can have caused.
func isDialError(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && (failure.Op == "dial" || failure.Op == "proxyconnect")
}
