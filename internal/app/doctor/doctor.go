// Package doctor tries everything that a server's settings name, and changes nothing.
package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"

	"lapse/internal/config"
	"lapse/internal/delayq/redisq"
	"lapse/internal/order"
	"lapse/internal/payment"
	"lapse/internal/store/database"
)

// checkTimeout outlasts a webhook's own.
const checkTimeout = 20 * time.Second

// Level is how much a finding matters.
type Level string

const (
	OK Level = "ok"
	// Warning is something that works, but is probably not meant, or is unprotected.
	Warning Level = "warning"
	Failed  Level = "failed"
)

// Finding is one result. It quotes no secret.
type Finding struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
}

// verdict is a failure if there is an error, and otherwise says what is well.
func verdict(subject string, err error, well string) []Finding {
	if err != nil {
		return []Finding{{Failed, subject, err.Error()}}
	}
	return []Finding{{OK, subject, well}}
}

// Examine runs its checks at once, so that several dead hosts cost one wait.
func Examine(ctx context.Context, settings config.Settings) []Finding {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	checks := []func() []Finding{
		func() []Finding { return tryDatabase(ctx, settings.DatabaseURL) },
		func() []Finding { return tryQueue(ctx, settings.Redis) },
	}
	for _, endpoint := range settings.Endpoints {
		checks = append(checks, func() []Finding { return tryEndpoint(ctx, endpoint) })
	}
	if settings.MetricsListen != "" {
		checks = append(checks, func() []Finding { return tryMetricsPort(ctx, settings.MetricsListen) })
	}
	if settings.PaymentCheck.URL != "" {
		checks = append(checks, func() []Finding { return tryPaymentCheck(ctx, settings.PaymentCheck.Target) })
	}
	if settings.SSO != nil {
		checks = append(checks, func() []Finding { return trySSO(ctx, settings.SSO) })
	}
	for _, provider := range settings.Providers {
		checks = append(checks, func() []Finding { return append(tryProvider(ctx, provider), describeMode(settings, provider)) })
	}

	found := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { found[i] = check() })
	}
	running.Wait()
	return append(slices.Concat(found...), unprotected(settings)...)
}

func tryDatabase(ctx context.Context, url string) []Finding {
	found, err := database.Inspect(ctx, url)
	state := "is up to date, and takes writes"
	if found.Version == 0 {
		state = "is new; the first start will make its tables"
	} else if found.Version < found.Latest {
		state = fmt.Sprintf("is at version %d; the next start will upgrade it to %d", found.Version, found.Latest)
	}
	findings := verdict("database", err, found.Name+" "+state)
	if found.Unsynced != "" {
		findings = append(findings, Finding{Warning, "database", "It does not sync each commit to disk, so a power cut can lose payments and close paid orders; set " + found.Unsynced})
	}
	if len(found.DriftedStock) > 0 {
		findings = append(findings, Finding{Failed, "stock", fmt.Sprintf(
			"The reserved count of %q is not the sum of the pending orders' lines; look for a change to the tables that Lapse did not make", found.DriftedStock)})
	}
	return findings
}

// tryMetricsPort is content with a port that is free, or on which Lapse's metrics already answer.
func tryMetricsPort(ctx context.Context, address string) []Finding {
	listener, err := net.Listen("tcp", address)
	if err == nil {
		return verdict("metrics", listener.Close(), address+" is free")
	}
	host, port, _ := net.SplitHostPort(address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if errors.Is(err, syscall.EADDRINUSE) && servesMetrics(ctx, "http://"+net.JoinHostPort(host, port)+"/metrics") {
		err = nil
	}
	return verdict("metrics", err, "A running Lapse serves them at "+address)
}

func servesMetrics(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	reply, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request) // never through a proxy
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	page, _ := io.ReadAll(io.LimitReader(reply.Body, 1<<20))
	return bytes.Contains(page, []byte("lapse_build_info"))
}

func tryQueue(ctx context.Context, redis redisq.Config) []Finding {
	if redis.URL == "" {
		return verdict("queue", nil, "No Redis is set, so the queue is in the server's process")
	}
	redis.Deployment = "doctor"
	queue, err := redisq.New(redis)
	if err != nil {
		return verdict("queue", err, "")
	}
	defer queue.Close()
	_, err = queue.Size(ctx, string(order.TopicClose))
	return verdict("queue", err, queue.String()+" answers, and runs scripts")
}

func tryProvider(ctx context.Context, provider payment.Config) []Finding {
	gateway, err := payment.NewGateway(provider, slog.New(slog.DiscardHandler))
	if err == nil {
		err = gateway.Ping(ctx)
	}
	return verdict("provider "+string(provider.Name), err, "It accepts the credentials for a query. A query cannot check "+provider.Unchecked)
}
