package config

import (
	"cmp"
	"errors"
	"log/slog"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"lapse/internal/delayq"
	"lapse/internal/delayq/redisq"
	"lapse/internal/input"
	"lapse/internal/order"
	"lapse/internal/store/database"
	"lapse/internal/web/access"
)

// Settings is the server's settings, checked.
type Settings struct {
	Listen       string
	DatabaseURL  string
	Redis        redisq.Config // with no URL for the embedded queue
	Keys         access.Keys
	Rules        order.Settings
	Check, Sweep cron.Schedule
	CatchupDelay time.Duration
	Retention    time.Duration // zero keeps orders for ever
	Shop         Shop
	CORSOrigins  []string
	MaxStreams   int
	LogLevel     slog.Level
	LogJSON      bool
}

// Settings checks every flag. The error is one line about the first bad one.
func (f *Flags) Settings() (Settings, error) {
	var c checker
	settings := Settings{
		Listen:      f.address(&c),
		DatabaseURL: f.url(&c),
		Redis: redisq.Config{
			URL:    secret(&c, "REDIS_URL", f.RedisURL, f.RedisURLFile, "redis://localhost:6379/0", parseRedisURL),
			Prefix: value(&c, "REDIS_PREFIX", f.RedisPrefix, "lapse", parsePrefix),
			Shards: int(optional(&c, "REDIS_SHARDS", f.RedisShards, "16", input.Between(1, redisq.MaxShards))),
		},
		Keys: access.Keys{
			API:    secret(&c, "API_KEYS", f.APIKeys, f.APIKeysFile, keysExample, parseKeys),
			Admin:  secret(&c, "ADMIN_KEYS", f.AdminKeys, f.AdminKeysFile, keysExample, parseKeys),
			Viewer: secret(&c, "VIEWER_KEYS", f.ViewerKeys, f.ViewerKeysFile, keysExample, parseKeys),
		},
		Rules: order.Settings{
			DefaultTimeout: value(&c, "DEFAULT_TIMEOUT", f.DefaultTimeout, "30m", input.ParseTimeout),
			DefaultGrace:   value(&c, "DEFAULT_GRACE", f.DefaultGrace, "10s", parseDelay),
		},
		Check:        value(&c, "CHECK_SCHEDULE", f.CheckSchedule, `"@every 1s"`, delayq.ParseSchedule),
		Sweep:        value(&c, "SWEEP_SCHEDULE", f.SweepSchedule, `"@every 2s"`, delayq.ParseSchedule),
		CatchupDelay: value(&c, "CATCHUP_DELAY", f.CatchupDelay, "2m", parseDelay),
		Retention:    optional(&c, "RETENTION", f.Retention, "90d", input.ParseTimeout),
		Shop:         f.shop(&c),
		CORSOrigins:  optional(&c, "CORS_ORIGINS", f.CORSOrigins, "https://shop.example", listOf(input.ParseOrigin)),
		MaxStreams:   int(value(&c, "MAX_STREAMS", f.MaxStreams, "10000", input.Between(1, 1_000_000))),
		LogLevel:     value(&c, "LOG_LEVEL", f.LogLevel, "info", parseLogLevel),
		LogJSON:      value(&c, "LOG_FORMAT", f.LogFormat, "json", input.OneOf("text", "json")) == "json",
	}
	settings.Rules.PaymentCheck = settings.Shop.CheckURL != ""
	if settings.Shop.WebhookURL != "" {
		settings.Rules.Notify = settings.Shop.Events
	}
	if host, _, _ := net.SplitHostPort(settings.Listen); settings.Keys.Empty() && !access.IsLoopback(host) {
		c.fail("LISTEN", "127.0.0.1:8080", errors.New(
			"other machines can reach this address, and there are no keys; set LAPSE_API_KEYS and LAPSE_ADMIN_KEYS (lapse keygen makes them), or stay on loopback"))
	}
	return settings, c.err
}

// Address is the checked host and port.
func (f *ListenFlag) Address() (string, error) {
	var c checker
	address := f.address(&c)
	return address, c.err
}

func (f *ListenFlag) address(c *checker) string {
	return value(c, "LISTEN", f.Listen, "127.0.0.1:8080", func(text string) (string, error) {
		_, port, _ := net.SplitHostPort(text)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return "", errors.New("must be a host and a port")
		}
		return text, nil
	})
}

const defaultDatabaseURL = "sqlite:lapse.db"

// URL is the checked database URL.
func (f *DatabaseFlags) URL() (string, error) {
	var c checker
	url := f.url(&c)
	return url, c.err
}

func (f *DatabaseFlags) url(c *checker) string {
	return cmp.Or(secret(c, "DATABASE_URL", f.DatabaseURL, f.DatabaseURLFile, defaultDatabaseURL,
		func(text string) (string, error) { return text, database.CheckURL(text) }), defaultDatabaseURL)
}

// parseDelay also takes a bare 0, which is the same in any unit.
func parseDelay(text string) (time.Duration, error) {
	if text == "0" {
		return 0, nil
	}
	return input.ParseDuration(text)
}

func parseRedisURL(text string) (string, error) {
	queue, err := redisq.New(redisq.Config{URL: text})
	if err != nil {
		return "", err
	}
	return text, queue.Close()
}

// Braces are left out: they would send every shard to one Cluster slot.
var prefixPattern = regexp.MustCompile(`^[A-Za-z0-9_.:/-]{1,64}$`)

func parsePrefix(text string) (string, error) {
	if !prefixPattern.MatchString(text) {
		return "", errors.New("must be 1 to 64 letters, digits or any of _ . : / -")
	}
	return text, nil
}

const keysExample = "FIRST_KEY,SECOND_KEY"

var parseKeys = listOf(func(key string) (string, error) {
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("a key must be printable ASCII with no spaces, to fit in a header")
	}
	return key, nil
})

func parseLogLevel(text string) (level slog.Level, err error) {
	if level.UnmarshalText([]byte(text)) != nil {
		err = errors.New("must be debug, info, warn or error")
	}
	return level, err
}
