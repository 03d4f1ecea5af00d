// Package metrics shows Lapse's state to Prometheus. No label holds anything
// that a caller chose, so the number of series is bounded.
package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"lapse/internal/order"
)

// Metrics counts what happens on this instance.
type Metrics struct {
	http.Handler
	registry     *prometheus.Registry
	lateness     prometheus.Histogram
	events       map[order.EventType]prometheus.Counter
	byPolicy     *prometheus.CounterVec
	reloadFailed prometheus.Gauge
	checks       *prometheus.CounterVec
	requests     *prometheus.CounterVec
	duration     *prometheus.HistogramVec
}

// New returns Metrics that serve themselves over HTTP.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	m := &Metrics{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), registry: registry,
		lateness: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "lapse_close_lateness_seconds", Help: "How long after closes_at orders timed out.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300},
		}),
		events: map[order.EventType]prometheus.Counter{},
		byPolicy: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "lapse_policy_events_total", Help: "Orders with a policy that this instance created, paid and closed.",
		}, []string{"policy", "type"}),
		reloadFailed: factory.NewGauge(prometheus.GaugeOpts{
			Name: "lapse_config_reload_failed", Help: "1 if the last reload was refused, so that the settings from before it still apply.",
		}),
		checks: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "lapse_payment_checks_total", Help: "Payment checks by this instance.",
		}, []string{"verdict"}),
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "lapse_http_requests_total", Help: "Requests answered.",
		}, []string{"method", "route", "code"}),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "lapse_http_request_duration_seconds", Help: "Time to answer a request, the wait of a long poll included.",
			Buckets: []float64{.001, .005, .01, .025, .05, .1, .25, 1, 5, 30},
		}, []string{"method", "route"}),
	}
	events := factory.NewCounterVec(prometheus.CounterOpts{Name: "lapse_events_total", Help: "Events that this instance wrote."}, []string{"type"})
	for _, kind := range order.EventTypes() {
		m.events[kind] = events.WithLabelValues(string(kind))
	}
	// A counter has to start at zero for its first step to count as an increase.
	for _, verdict := range []order.Verdict{order.VerdictUnpaid, order.VerdictPaid, order.VerdictWait, order.VerdictUnclear} {
		m.checks.WithLabelValues(string(verdict))
	}
	return m
}

// ObserveCheck counts the answer to a payment check.
func (m *Metrics) ObserveCheck(verdict order.Verdict) {
	m.checks.WithLabelValues(string(verdict)).Inc()
}

// ObserveReload records how a reload of the settings ended.
func (m *Metrics) ObserveReload(err error) { m.reloadFailed.Set(oneIf(err != nil)) }

// ObserveEvents counts events that have been committed.
func (m *Metrics) ObserveEvents(events []*order.Event) {
	for _, event := range events {
		m.events[event.Type].Inc()
		if event.Order.Policy != "" && (event.Type == order.OrderCreated || event.Type == order.OrderPaid || event.Type == order.OrderClosed) {
			m.byPolicy.WithLabelValues(string(event.Order.Policy), string(event.Type)).Inc()
		}
		if event.IsTimeout() {
			m.lateness.Observe(event.At.Sub(event.Order.ClosesAt).Seconds())
		}
	}
}

// ObserveRequest counts a request by its route's pattern, which is empty if none matched.
func (m *Metrics) ObserveRequest(method, route string, status int, took time.Duration) {
	if route == "" {
		method, route = "other", "unmatched"
	}
	m.requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
	m.duration.WithLabelValues(method, route).Observe(took.Seconds())
}
