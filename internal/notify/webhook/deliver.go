package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"time"

	"lapse/internal/notify"
)

const (
	deliveryTimeout = 15 * time.Second
	// deliveryLease leaves time to record a call that took all of its own.
	deliveryLease = deliveryTimeout + 5*time.Second
)

// call is one assigned delivery's turn with a worker.
type call struct {
	assignment notify.Assignment
	result     notify.DeliveryResult
	endpoint   endpointState
}

// endpointState is what a call has shown of the endpoint.
type endpointState int

const (
	endpointUnknown endpointState = iota // nothing was sent
	endpointAccepted
	endpointRejected // it judged just this event
	endpointFailing  // it or the event is at fault
	endpointUnreachable
)

// deliver fills in the call's outcome. If ctx ends first, the assignment is handed back.
func (d *Dispatcher) deliver(ctx context.Context, c *call) {
	assignment, result := &c.assignment, &c.result
	*result = notify.DeliveryResult{Position: assignment.Position, Token: assignment.Token, RetryPlan: assignment.RetryPlan}
	if assignment.Stale {
		result.Status = notify.DeliverySkipped
		return
	}
	attempt := notify.Attempt{At: d.config.Outbox.Now()}
	body, err := bodyOf(assignment)
	if err != nil {
		// Waiting will not mend it. It can be replayed once it is mended.
		attempt.Error = "cannot read the event: " + err.Error()
		result.Status, result.Attempt = notify.DeliveryFailed, &attempt
		return
	}

	ctx, endSpan := d.config.Tracer.Call(ctx, "webhook "+string(assignment.Event.Type), &assignment.Event.Order)
	reply, endpoint := d.config.Endpoint.attempt(ctx, assignment.Event.ID(), body, &attempt)
	endSpan(endpoint != endpointAccepted)
	if attempt.Status == nil && ctx.Err() != nil {
		result.Status, result.Due = notify.DeliveryPending, assignment.WasDue
		return
	}
	if c.endpoint, result.Attempt = endpoint, &attempt; endpoint == endpointAccepted {
		result.Status = notify.DeliveryDelivered
		return
	}
	now := d.config.Outbox.Now()
	plan, retry := schedule(d.config.Retries).afterFailure(assignment.RetryPlan, attempt.At, now, retryAfter(reply.Header, now))
	result.Status, result.RetryPlan = notify.DeliveryFailed, plan
	if retry {
		result.Status, result.Due = notify.DeliveryPending, max(plan.RetryAt, plan.NotBefore)
	}
}

// attempt makes one call, and fills in its record.
func (e *Endpoint) attempt(ctx context.Context, id string, body []byte, record *notify.Attempt) (Reply, endpointState) {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	started := time.Now()
	reply, err := e.Post(ctx, id, body, MaxReplyBytes)
	if record.DurationMS = time.Since(started).Milliseconds(); reply.Status != 0 {
		record.Status = &reply.Status
	}
	state := endpointFailing
	switch {
	case reply.Status >= http.StatusOK && reply.Status < http.StatusMultipleChoices:
		state = endpointAccepted
	case err != nil && ctx.Err() != nil:
		record.Error = "no answer within " + deliveryTimeout.String()
	case isDialError(err):
		record.Error, state = err.Error(), endpointUnreachable
	case err != nil:
		record.Error = err.Error()
	case IsRejection(reply.Status):
		record.Error, state = reply.Problem(), endpointRejected
	default:
		record.Error = reply.Problem()
	}
	return reply, state
}

func bodyOf(assignment *notify.Assignment) ([]byte, error) {
	if assignment.Unreadable != nil {
		return nil, assignment.Unreadable
	}
	return json.Marshal(assignment.Event)
}

// IsRejection is true for a status about the event itself. 401, 403, 404 and
// the like are not: a wrong secret or URL gets them for every event.
func IsRejection(status int) bool {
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
