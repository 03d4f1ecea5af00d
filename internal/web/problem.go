package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/gin-gonic/gin"

	"lapse/internal/input"
	"lapse/internal/order"
	"lapse/internal/web/checkout"
)

// problem is an RFC 9457 error reply.
type problem struct {
	Type    string              `json:"type"`
	Title   string              `json:"title"`
	Status  int                 `json:"status"`
	Code    order.Code          `json:"code"`
	Detail  string              `json:"detail"`
	Errors  []order.FieldError  `json:"errors,omitempty"`
	Order   *shownOrder         `json:"order,omitempty"`
	Payment *order.Payment      `json:"payment,omitempty"`
	Items   []order.Shortage    `json:"items,omitempty"`
	Limit   *order.ReachedLimit `json:"limit,omitempty"`
}

// shownOrder is the whole order for the shop, or the view for a buyer.
type shownOrder struct {
	whole *order.Order
	view  *checkout.View
}

func (s *shownOrder) MarshalJSON() ([]byte, error) {
	if s.view != nil {
		return json.Marshal(s.view)
	}
	return json.Marshal(s.whole)
}

func (p *problem) Error() string { return p.Detail }

func newProblem(status int, code order.Code, detail string) *problem {
	return &problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

var (
	errUnreadable      = newProblem(http.StatusBadRequest, "unreadable_body", "The body did not arrive whole, or not in time.")
	errNoKey           = newProblem(http.StatusUnauthorized, "unauthorized", "This route needs a key. Send it in the header Authorization: Bearer KEY.")
	errWrongKey        = newProblem(http.StatusUnauthorized, "unauthorized", "The key is not valid.")
	errForceNeedsAdmin = newProblem(http.StatusForbidden, "forbidden", "Only an admin key can give up on a trade.")
	errNoRoute         = newProblem(http.StatusNotFound, "route_not_found",
		"There is no such route; /openapi.json lists them all. An id in a path must be percent-encoded, a slash as %2F.")
	errNoProvider = newProblem(http.StatusNotFound, "provider_not_found", "There is no payment provider of this name.")
	errNoMethod   = newProblem(http.StatusMethodNotAllowed, "method_not_allowed",
		"This route does not take this method. The Allow header lists those that it does.")
	errTooLarge = newProblem(http.StatusRequestEntityTooLarge, "body_too_large",
		fmt.Sprintf("The body is larger than the limit of %d KiB.", maxBodyBytes>>10))
	errFault = newProblem(http.StatusInternalServerError, "internal_error",
		"Something went wrong. The server's log has the cause, under this reply's X-Request-Id.")
	errOutage = newProblem(http.StatusServiceUnavailable, "unavailable",
		"The database is unavailable or overloaded. The outcome is unknown; repeat the call.")
)

// problemFor is the one place where errors become statuses.
func problemFor(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if malformed, ok := errors.AsType[*input.MalformedError](err); ok {
		return newProblem(http.StatusBadRequest, "malformed_json", malformed.Error())
	}
	if refusal, ok := errors.AsType[*order.Refusal](err); ok {
		p := newProblem(refusalStatus(refusal.Code), refusal.Code, refusal.Message)
		p.Errors, p.Payment, p.Items, p.Limit = refusal.Fields, refusal.Payment, refusal.Shortages, refusal.Limit
		if refusal.Order != nil {
			p.Order = &shownOrder{whole: refusal.Order}
		}
		return p
	}
	if refusal, ok := errors.AsType[*checkout.Refusal](err); ok {
		p := newProblem(refusalStatus(refusal.Code), refusal.Code, refusal.Message)
		if p.Errors = refusal.Fields; refusal.View != nil {
			p.Order = &shownOrder{view: refusal.View}
		}
		return p
	}
	for _, transient := range []error{order.ErrUnavailable, order.ErrContention, context.DeadlineExceeded, context.Canceled} {
		if errors.Is(err, transient) {
			return errOutage
		}
	}
	return errFault
}

func refusalStatus(code order.Code) int {
	switch code {
	case order.CodeInvalidRequest:
		return http.StatusUnprocessableEntity
	case order.CodeOrderNotFound, order.CodePaymentNotFound, order.CodeTradeNotFound, order.CodeDeliveryNotFound, order.CodeEndpointNotFound,
		order.CodeStockNotFound, checkout.CodeNotFound:
		return http.StatusNotFound
	case checkout.CodeForbidden:
		return http.StatusForbidden
	case order.CodeMayBePaid, order.CodeProviderUnavailable:
		return http.StatusServiceUnavailable
	case order.CodeTooManyRequests:
		return http.StatusTooManyRequests
	case order.CodeCursorExpired:
		return http.StatusGone
	default:
		return http.StatusConflict
	}
}

// fail ends a request with the problem for err.
func (a *api) fail(c *gin.Context, err error) {
	c.Abort()
	p := a.prepareProblem(c, err)
	if c.Writer.Written() {
		return
	}
	if err := send(c, p.Status, problemType, p); err != nil {
		a.fail(c, err) // ends there, as errFault holds nothing that can fail to encode
	}
}

// prepareProblem returns the problem for err, and sets the headers that go with it. The
// cause of a 5xx is logged and never sent.
func (a *api) prepareProblem(c *gin.Context, err error) *problem {
	return a.prepareProblemIn(c.Request.Context(), c.Writer.Header(), func() *slog.Logger { return a.requestLog(c) }, err)
}

// prepareProblemIn is [api.prepareProblem] without gin, whose context a stream outlives.
func (a *api) prepareProblemIn(ctx context.Context, header http.Header, log func() *slog.Logger, err error) *problem {
	p := problemFor(err)
	switch p.Status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", `Bearer realm="lapse"`)
	case http.StatusRequestEntityTooLarge:
		// Otherwise net/http would wait for the rest of the body before replying.
		header.Set("Connection", "close")
	case http.StatusTooManyRequests:
		header.Set("Retry-After", fmt.Sprint(order.BuyerSyncGap.Seconds()))
	case http.StatusInternalServerError:
		log().Error("request failed", "error", err)
	case http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
		// Neither a caller who hung up nor trouble at the shop or a provider is an outage.
		if p.Code != order.CodeMayBePaid && p.Code != order.CodeProviderUnavailable && ctx.Err() == nil {
			a.outageLog.Do(func() { log().Warn("answering requests with 503", "error", err) })
		}
	}
	return p
}
