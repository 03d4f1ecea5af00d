package config

import (
	"errors"
	"time"

	"lapse/internal/input"
	"lapse/internal/notify/webhook"
	"lapse/internal/order"
	"lapse/internal/payment/shop"
)

// Shop is the settings for calls to the shop. An empty URL turns its calls off.
type Shop struct {
	WebhookURL, CheckURL                 string
	Secrets                              []webhook.Secret
	Events                               []order.EventType
	Retries                              []time.Duration
	WebhookConcurrency, CheckConcurrency int
	CheckBatch                           int
}

const secretExample = "whsec_… (lapse keygen webhook makes one)"

func (f *Flags) shop(c *checker) Shop {
	concurrency := input.Between(1, 1024)
	calls := Shop{
		WebhookURL: secret(c, "WEBHOOK_URL", f.WebhookURL, f.WebhookURLFile, "https://shop.example/lapse/events", webhook.ParseURL),
		CheckURL:   secret(c, "PAYMENT_CHECK_URL", f.PaymentCheckURL, f.PaymentCheckURLFile, "https://shop.example/lapse/check", webhook.ParseURL),
		Secrets:    secret(c, "WEBHOOK_SECRETS", f.WebhookSecrets, f.WebhookSecretsFile, secretExample, listOf(webhook.ParseSecret)),
		Events:     value(c, "WEBHOOK_EVENTS", f.WebhookEvents, "order.closed,order.paid", parseEvents),
		Retries:    value(c, "WEBHOOK_RETRIES", f.WebhookRetries, "5s,5m,1h", listOf(input.ParseTimeout)),

		WebhookConcurrency: int(value(c, "WEBHOOK_CONCURRENCY", f.WebhookConcurrency, "32", concurrency)),
		CheckConcurrency:   int(value(c, "PAYMENT_CHECK_CONCURRENCY", f.PaymentCheckConcurrency, "32", concurrency)),
		CheckBatch:         int(value(c, "PAYMENT_CHECK_BATCH", f.PaymentCheckBatch, "200", input.Between(1, shop.MaxBatch))),
	}
	if (calls.WebhookURL != "" || calls.CheckURL != "") && len(calls.Secrets) == 0 {
		c.fail("WEBHOOK_SECRETS", secretExample, errors.New("is needed to sign calls to the shop"))
	}
	return calls
}

func parseEvents(text string) ([]order.EventType, error) {
	if text == "all" {
		return order.EventTypes(), nil
	}
	return input.ParseEventTypes(text)
}
