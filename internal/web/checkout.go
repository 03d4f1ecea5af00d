package web

import (
	"context"
	"io"
	"net/http"

	"github.com/gin-gonic/gin"

	"lapse/internal/web/checkout"
)

// buyer checks the path's token before anything else. Its reads ignore the
// query, where browsers' libraries put cache breakers and the like.
func (a *api) buyer(handle func(context.Context, request, checkout.Ticket) error) gin.HandlerFunc {
	return a.open(func(ctx context.Context, r request) error {
		ticket, err := a.Checkout.Verify(r.gin.Param("token"))
		if err != nil {
			return err
		}
		return handle(ctx, r, ticket)
	})
}

func (a *api) getCheckout(ctx context.Context, r request, ticket checkout.Ticket) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	view, err := a.Checkout.View(ctx, ticket)
	if err != nil {
		return err
	}
	return reply(r, http.StatusOK, view)
}

// changeCheckout serves a buyer's call that has no fields.
func (a *api) changeCheckout(change func(context.Context, checkout.Ticket) (checkout.View, error)) func(context.Context, request, checkout.Ticket) error {
	return func(ctx context.Context, r request, ticket checkout.Ticket) error {
		// A buyer has no key, and so must not take one of the slots for large bodies.
		r.gin.Request.Body = io.NopCloser(io.LimitReader(r.gin.Request.Body, largeBodyBytes-1))
		fields, err := a.bodyFields(r.gin.Request)
		if err != nil {
			return err
		}
		if err := fields.Err(); err != nil {
			return err
		}
		view, err := change(ctx, ticket)
		if err != nil {
			return err
		}
		return reply(r, http.StatusOK, view)
	}
}

func countdownScript(c *gin.Context) {
	c.Header("Cache-Control", "public, max-age=300")
	c.Data(http.StatusOK, "text/javascript; charset=utf-8", checkout.CountdownScript)
}
