package web

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
)

const (
	requestIDHeader   = "X-Request-Id"
	maxRequestIDBytes = 128
	// hijackedKey marks a request whose connection a stream has taken over. The stream then reports its status.
	hijackedKey = "hijacked"
)

// wrapRequest sets the headers that all replies share,
// turns a panic into a 500, counts the request and logs it at debug level.
func (a *api) wrapRequest(c *gin.Context) {
	header := c.Writer.Header()
	header.Set(requestIDHeader, requestID(c.GetHeader(requestIDHeader)))
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")

	exchange := a.beginExchange(c)
	defer func() {
		if !c.GetBool(hijackedKey) {
			exchange.answered(c.Writer.Status())
		}
	}()
	defer func() {
		if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares it the same way
			panic(cause)
		} else if cause != nil {
			a.fail(c, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	c.Next()
}

func (a *api) trace(c *gin.Context) {
	ctx, end := a.Tracer.Request(c.Request, c.FullPath())
	defer func() { end(c.Writer.Status()) }()
	c.Request = c.Request.WithContext(ctx)
	c.Next()
}

// requestID keeps the caller's id if that is safe to put in a header and a log.
func requestID(incoming string) string {
	invisible := func(r rune) bool { return r <= ' ' || r > '~' }
	if incoming != "" && len(incoming) <= maxRequestIDBytes && !strings.ContainsFunc(incoming, invisible) {
		return incoming
	}
	return "req_" + strconv.FormatUint(rand.Uint64(), 36)
}

// exchange is what logs and metrics say of a request. It names the route rather than
// the path, which may hold what is private.
type exchange struct {
	api               *api
	id, method, route string
	began             time.Time
}

func (a *api) beginExchange(c *gin.Context) exchange {
	return exchange{a, c.Writer.Header().Get(requestIDHeader), c.Request.Method, c.FullPath(), time.Now()}
}

func (e exchange) log() *slog.Logger {
	return e.api.Log.With("request_id", e.id, "method", e.method, "route", e.route)
}

func (e exchange) answered(status int) {
	took := time.Since(e.began)
	e.api.Metrics.ObserveRequest(e.method, e.route, status, took)
	if e.api.Log.Enabled(context.Background(), slog.LevelDebug) {
		e.log().Debug("request", "status", status, "took", took)
	}
}

func (a *api) requestLog(c *gin.Context) *slog.Logger { return a.beginExchange(c).log() }
