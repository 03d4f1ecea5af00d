package tracing

import (
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"lapse/internal/order"
)

const (
	parentHeader               = "traceparent"
	orderID      attribute.Key = "lapse.order.id"
)

var w3c propagation.TraceContext

// Request starts the span of a call to the API. It names the route, as a path may hold a checkout token.
func (t *Tracer) Request(r *http.Request, route string) (ctx context.Context, end func(status int)) {
	ctx, span := t.tracer.Start(w3c.Extract(r.Context(), propagation.HeaderCarrier(r.Header)), r.Method+" "+route, trace.WithSpanKind(trace.SpanKindServer),
		trace.WithAttributes(attribute.String("http.request.method", r.Method), attribute.String("http.route", route)))
	return ctx, func(status int) {
		if span.SetAttributes(attribute.Int("http.response.status_code", status)); status >= http.StatusInternalServerError {
			span.SetStatus(codes.Error, "")
		}
		span.End()
	}
}

// Remember returns what an order stores of the span in ctx, which is creating it.
func (t *Tracer) Remember(ctx context.Context, id string) order.Text {
	if t == nil {
		return ""
	}
	trace.SpanFromContext(ctx).SetAttributes(orderID.String(id))
	headers := propagation.MapCarrier{}
	w3c.Inject(ctx, headers)
	return order.Text(headers[parentHeader])
}

// Call starts the span of a call to the shop or a provider. A span does not say why the call
// failed, as that may quote a reply, which an erasure could not reach there.
func (t *Tracer) Call(ctx context.Context, name string, about ...*order.Order) (_ context.Context, end func(failed bool)) {
	if t == nil {
		return ctx, func(bool) {}
	}
	ctx, span := t.startAbout(ctx, name, about, trace.WithSpanKind(trace.SpanKindClient))
	return ctx, func(failed bool) {
		if failed {
			span.SetStatus(codes.Error, "")
		}
		span.End()
	}
}

// RecordEvents makes a span for each event that has just been committed, other than a create, which has its request's.
func (t *Tracer) RecordEvents(events []*order.Event) {
	if t == nil {
		return
	}
	for _, e := range events {
		if e.Type != order.OrderCreated {
			_, span := t.startAbout(context.Background(), string(e.Type), []*order.Order{&e.Order},
				trace.WithTimestamp(time.UnixMilli(min(int64(e.At), time.Now().UnixMilli()))), // The database's clock may be ahead.
				trace.WithAttributes(attribute.String("lapse.event.id", e.ID()), attribute.String("lapse.event.actor", string(e.Actor.Kind))))
			span.End()
		}
	}
}

// startAbout links a span to the create of each order. If there is just one, the span also joins its trace.
func (t *Tracer) startAbout(ctx context.Context, name string, orders []*order.Order, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	for _, o := range orders {
		create := trace.LinkFromContext(w3c.Extract(context.Background(), propagation.MapCarrier{parentHeader: string(o.TraceParent)}))
		options = append(options, trace.WithLinks(create))
		if len(orders) == 1 {
			ctx, options = trace.ContextWithSpanContext(ctx, create.SpanContext), append(options, trace.WithAttributes(orderID.String(o.ID)))
		}
	}
	return t.tracer.Start(ctx, name, options...)
}

// Inject adds the traceparent of the span in ctx, if there is one.
func Inject(ctx context.Context, header http.Header) {
	w3c.Inject(ctx, propagation.HeaderCarrier(header))
}
