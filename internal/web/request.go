package web

import (
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/gin-gonic/gin"

	"lapse/internal/input"
	"lapse/internal/order"
	"lapse/internal/web/access"
)

// request is one call, as a handler sees it.
type request struct {
	gin    *gin.Context
	role   access.Role
	actor  order.Actor
	fields *input.Fields
}

func queryFields(r *http.Request) (*input.Fields, error) { return input.ReadQuery(r.URL.RawQuery), nil }

func bodyFields(r *http.Request) (*input.Fields, error) {
	if r.ContentLength > maxBodyBytes {
		return nil, errTooLarge
	}
	// No write takes a query, and ignoring ?if_version=3 would do harm.
	if r.URL.RawQuery != "" {
		if err := input.ReadQuery(r.URL.RawQuery).Err(); err != nil {
			return nil, err
		}
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
	switch {
	case err != nil:
		return nil, errUnreadable
	case len(body) > maxBodyBytes:
		return nil, errTooLarge
	}
	return input.ReadJSON(body)
}

// pathSegment is decoded, or empty if it cannot be.
func (r request) pathSegment(name string) string {
	segment := r.gin.Param(name)
	// Without a RawPath, gin has routed on the path that is already decoded.
	if r.gin.Request.URL.RawPath != "" {
		segment, _ = url.PathUnescape(segment)
	}
	return segment
}

// pathID is false if the path's segment cannot be an id.
func (r request) pathID(name string) (string, bool) {
	id, err := input.ParseID(r.pathSegment(name))
	return id, err == nil
}

func (r request) orderID() (string, error) {
	id, ok := r.pathID("id")
	if !ok {
		return "", order.NotFound()
	}
	return id, nil
}

// allowUntil moves the time by which the reply must be written; zero lifts it.
func (r request) allowUntil(deadline time.Time) {
	// This fails only on a connection that is gone, which writing will show anyway.
	_ = http.NewResponseController(r.gin.Writer).SetWriteDeadline(deadline)
}
