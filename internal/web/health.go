package web

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"lapse/internal/config/access"
	"lapse/internal/order"
	"lapse/internal/web/openapi"
)

// readyTimeout is short, so that a probe gets "not ready" rather than a timeout.
const readyTimeout = 2 * time.Second

type indexPage struct {
	Name    string `json:"name"`
	OpenAPI string `json:"openapi"`
}

type healthState struct {
	Status string `json:"status"`
}

// index sends a browser to the console, and tells a client that asks for JSON where the API is described.
func index(_ context.Context, r request) error {
	if strings.HasPrefix(r.gin.GetHeader("Accept"), jsonType) {
		return reply(r, http.StatusOK, indexPage{Name: "Lapse", OpenAPI: "/openapi.json"})
	}
	r.gin.Header("Location", "admin/") // relative, so that it works under a proxy's prefix
	r.gin.Status(http.StatusSeeOther)
	return nil
}

func health(_ context.Context, r request) error {
	return reply(r, http.StatusOK, healthState{Status: "ok"})
}

func (a *api) readiness(ctx context.Context, r request) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	if err := a.Operations.Ready(ctx); err != nil {
		return fmt.Errorf("%w: not ready: %w", order.ErrUnavailable, err)
	}
	return health(ctx, r)
}

// serveMetrics wants a key that may read reports, as the metrics show how much the shop sells.
func (a *api) serveMetrics(_ context.Context, r request) error {
	_, _, err := a.authorize(r.gin, access.ReadReports)
	if err == nil {
		a.Metrics.ServeHTTP(r.gin.Writer, r.gin.Request)
	}
	return err
}

func openAPI(_ context.Context, r request) error {
	r.gin.Data(http.StatusOK, jsonType, openapi.Document())
	return nil
}
