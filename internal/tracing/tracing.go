// Package tracing follows an order from its create to its webhooks, by OpenTelemetry.
// A nil [Tracer] is tracing that is off: its methods do nothing.
package tracing

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"
)

// flushTimeout keeps a collector that is down from delaying the stop.
const flushTimeout = 3 * time.Second

// Tracer makes spans, and exports them in the background.
type Tracer struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
}

// Start returns nil unless the OTEL_ variables ask for traces. Those are often set for a whole
// cluster, so one that Lapse cannot follow is only a warning.
func Start(ctx context.Context, version string, log *slog.Logger) *Tracer {
	exporters := os.Getenv("OTEL_TRACES_EXPORTER")
	if otlpSetting("ENDPOINT")+exporters == "" || exporters == "none" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return nil
	}
	if !strings.Contains(cmp.Or(exporters, "otlp"), "otlp") || otlpSetting("PROTOCOL") == "grpc" {
		log.Warn("Tracing is off, as Lapse exports only OTLP over HTTP; set OTEL_TRACES_EXPORTER=otlp and OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf")
		return nil
	}
	failureLog := rate.Sometimes{Interval: time.Minute}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		failureLog.Do(func() { log.Warn("Tracing has failed; orders are not affected", "error", err) })
	}))
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		otel.Handle(err)
		return nil
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "lapse"), attribute.String("service.version", version)),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		otel.Handle(err) // The attributes that could be read are still there.
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))
	return &Tracer{provider, provider.Tracer("lapse")}
}

func otlpSetting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

// Stop exports the spans that are left.
func (t *Tracer) Stop() {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}
