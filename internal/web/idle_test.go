package web_test

import (
	"log/slog"
	"testing"
	"time"

	"lapse/internal/web"
)

func TestIdleConnectionsOutlastALoadBalancers(t *testing.T) {
	if idle := web.NewServer(web.Config{Log: slog.Default()}).IdleTimeout; idle <= 600*time.Second {
		t.Errorf("an idle connection is closed after %s", idle)
	}
}
