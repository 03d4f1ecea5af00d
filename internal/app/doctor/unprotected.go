package doctor

import (
	"net"

	"lapse/internal/config"
	"lapse/internal/web/access"
)

// unprotected says what the settings leave open to a stranger, or to a lost message.
func unprotected(s config.Settings) (findings []Finding) {
	warnIf := func(condition bool, subject, detail string) {
		if condition {
			findings = append(findings, Finding{Warning, subject, detail})
		}
	}
	host, _, _ := net.SplitHostPort(s.Listen)
	warnIf(len(s.Keys) == 0, "keys", "None is set, so every program on this machine is an admin; make them with lapse keygen")
	warnIf(!access.IsLoopback(host) && s.MetricsListen == "", "metrics",
		"Anyone who can reach the API can read /metrics; set LAPSE_METRICS_LISTEN, or block it at the proxy")
	warnIf(s.PaymentCheck.URL == "" && len(s.Providers) == 0, "payments",
		"With no provider and no payment check, an order closes if the shop's pay call is late or lost; add a provider, or set LAPSE_PAYMENT_CHECK_URL")
	warnIf(len(s.Endpoints) == 0, "webhooks", "No endpoint is set, so stock is released only if the shop reads the event feed; set LAPSE_WEBHOOK_URL")
	return findings
}
