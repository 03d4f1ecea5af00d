package config

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/robfig/cron/v3"

	"lapse/internal/config/access"
	"lapse/internal/delayq"
	"lapse/internal/delayq/redisq"
	"lapse/internal/input"
	"lapse/internal/order"
	"lapse/internal/payment"
	"lapse/internal/store/database"
)

// Settings is the server's settings, checked.
type Settings struct {
	Listen        string
	MetricsListen string // empty to serve them with the API
	DatabaseURL   string
	Redis         redisq.Config // with no URL for the embedded queue
	Keys          access.Keys
	SSO           *access.SSO // nil if only keys sign in
	Label         string
	Rules         order.Settings
	Check, Sweep  cron.Schedule
	Retention     time.Duration // zero keeps orders for ever
	Endpoints     []Endpoint
	PaymentCheck  PaymentCheck
	Providers     []payment.Config
	PublicURL     string // empty if Lapse opens no trades
	CORSOrigins   []string
	MaxStreams    int
	LogLevel      slog.Level
	LogJSON       bool
	// Demo is true while the demo shop is served.
	Demo bool
	// TestMode is true if the API may move the clock.
	TestMode bool
	// FileIsEmpty is true of a configuration file that has nothing in it.
	FileIsEmpty bool
	// fileVariables is those that the configuration file reads.
	fileVariables []string
}

// Settings checks every flag, and reads the files that they name. The error is one line about the first bad one.
func (f *Flags) Settings() (Settings, error) {
	var c checker
	settings := Settings{
		Listen:        f.address(&c),
		MetricsListen: optional(&c, "METRICS_LISTEN", f.MetricsListen, "127.0.0.1:9464", parseAddress),
		DatabaseURL:   f.url(&c),
		Redis: redisq.Config{
			URL:    secret(&c, "REDIS_URL", f.RedisURL, f.RedisURLFile, "redis://localhost:6379/0", parseRedisURL),
			Prefix: value(&c, "REDIS_PREFIX", f.RedisPrefix, "lapse", parsePrefix),
			Shards: int(optional(&c, "REDIS_SHARDS", f.RedisShards, "16", input.Between(1, redisq.MaxShards))),
		},
		Keys: access.Keys{}.
			With(access.API, secret(&c, "API_KEYS", f.APIKeys, f.APIKeysFile, keysExample, parseKeys)...).
			With(access.Admin, secret(&c, "ADMIN_KEYS", f.AdminKeys, f.AdminKeysFile, keysExample, parseKeys)...).
			With(access.Support, secret(&c, "SUPPORT_KEYS", f.SupportKeys, f.SupportKeysFile, keysExample, parseKeys)...).
			With(access.Viewer, secret(&c, "VIEWER_KEYS", f.ViewerKeys, f.ViewerKeysFile, keysExample, parseKeys)...),
		Rules: order.Settings{
			DefaultTimeout: value(&c, "DEFAULT_TIMEOUT", f.DefaultTimeout, "30m", input.ParseTimeout),
			DefaultGrace:   value(&c, "DEFAULT_GRACE", f.DefaultGrace, "10s", parseDelay),
			CatchUpDelay: optional(&c, "CATCHUP_DELAY", f.CatchupDelay, "2m", func(text string) (*time.Duration, error) {
				delay, err := parseDelay(text)
				return &delay, err
			}),
		},
		Check:       value(&c, "CHECK_SCHEDULE", f.CheckSchedule, `"@every 1s"`, delayq.ParseSchedule),
		Sweep:       value(&c, "SWEEP_SCHEDULE", f.SweepSchedule, `"@every 2s"`, delayq.ParseSchedule),
		Retention:   optional(&c, "RETENTION", f.Retention, "90d", input.ParseTimeout),
		PublicURL:   optional(&c, "PUBLIC_URL", f.PublicURL, "https://pay.shop.example", input.ParsePublicURL),
		CORSOrigins: optional(&c, "CORS_ORIGINS", f.CORSOrigins, "https://shop.example", listOf(input.ParseOrigin)),
		MaxStreams:  int(value(&c, "MAX_STREAMS", f.MaxStreams, "10000", input.Between(1, 1_000_000))),
		Label:       optional(&c, "LABEL", f.Label, "staging", parseLabel),
		LogLevel:    value(&c, "LOG_LEVEL", f.LogLevel, "info", parseLogLevel),
		LogJSON:     value(&c, "LOG_FORMAT", f.LogFormat, "json", input.OneOf("text", "json")) == "json",
	}
	var endpoint Endpoint
	if endpoint, settings.PaymentCheck = f.shop(&c); endpoint.URL != "" {
		settings.Endpoints = []Endpoint{endpoint}
	}
	if f.Config != "" && c.err == nil {
		c.err = settings.addFile(f.Config, endpoint)
	}
	settings.Rules.PaymentCheck, settings.Rules.Audiences = settings.PaymentCheck.URL != "", audiencesOf(settings.Endpoints)
	if c.err == nil && settings.Keys.HasTwoRoles() {
		c.err = errors.New("one key is listed under two roles; give each role a key of its own, from lapse keygen")
	}
	if c.err == nil && f.Variables != nil {
		c.err = checkVariables(os.Environ(), slices.Concat(f.Variables, settings.fileVariables))
	}
	return settings, c.err
}

// NeedsRestart names each difference from the running settings that a reload cannot apply. None quotes a value.
func (s Settings) NeedsRestart(running Settings) (changes []string) {
	if s.DatabaseURL != running.DatabaseURL {
		changes = append(changes, "LAPSE_DATABASE_URL_FILE has changed")
	}
	if s.Redis.URL != running.Redis.URL {
		changes = append(changes, "LAPSE_REDIS_URL_FILE has changed")
	}
	if s.Rules.Limits != running.Rules.Limits {
		changes = append(changes, "the limits have changed")
	}
	for _, is := range s.Endpoints {
		if was, found := running.Endpoint(is.Name); !found {
			changes = append(changes, "the endpoint "+is.Name+" is new")
		} else if !slices.Equal(was.Events, is.Events) || !slices.Equal(was.Retries, is.Retries) || was.Concurrency != is.Concurrency {
			changes = append(changes, "the endpoint "+is.Name+" has other events, retries or concurrency")
		}
	}
	for _, was := range running.Endpoints {
		if _, found := s.Endpoint(was.Name); !found {
			changes = append(changes, "the endpoint "+was.Name+" is gone")
		}
	}
	return append(changes, s.providerChanges(running)...)
}

// Endpoint finds one by its name.
func (s Settings) Endpoint(name string) (Endpoint, bool) {
	for _, endpoint := range s.Endpoints {
		if endpoint.Name == name {
			return endpoint, true
		}
	}
	return Endpoint{}, false
}

// Address is the checked host and port.
func (f *ListenFlag) Address() (string, error) {
	var c checker
	address := f.address(&c)
	return address, c.err
}

func (f *ListenFlag) address(c *checker) string {
	return value(c, "LISTEN", f.Listen, "127.0.0.1:8080", parseAddress)
}

func parseAddress(text string) (string, error) {
	_, port, _ := net.SplitHostPort(text)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", errors.New("must be a host and a port")
	}
	return text, nil
}

const defaultDatabaseURL = "sqlite:lapse.db"

// URL is the checked database URL.
func (f *DatabaseFlags) URL() (string, error) {
	var c checker
	url := f.url(&c)
	return url, c.err
}

// Named reports whether a database is set, even if it is the default one.
func (f *DatabaseFlags) Named() bool { return f.DatabaseURL != "" || f.DatabaseURLFile != "" }

func (f *DatabaseFlags) url(c *checker) string {
	if !f.Named() && os.Getenv("DATABASE_URL") != "" {
		c.fail("DATABASE_URL", `"$DATABASE_URL"`, errors.New(
			"is not set, but DATABASE_URL is, which Lapse does not read; it would keep the orders in a local file, which a hosting platform deletes. "+
				"Name that database, or "+defaultDatabaseURL+" for the file"))
	}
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

const keysExample, minKeyLength = "FIRST_KEY,SECOND_KEY", 16

var parseKeys = listOf(parseKey)

func parseKey(key string) (string, error) {
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("a key must be printable ASCII with no spaces, to fit in a header")
	}
	if len(key) < minKeyLength {
		return "", fmt.Errorf("a key must have at least %d characters, or it could be guessed; make one with lapse keygen", minKeyLength)
	}
	return key, nil
}

// maxLabel fits on one line of a phone.
const maxLabel = 40

func parseLabel(text string) (string, error) {
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) > maxLabel || strings.ContainsFunc(text, unicode.IsControl) {
		return "", fmt.Errorf("must be one line of at most %d characters", maxLabel)
	}
	return text, nil
}

func parseLogLevel(text string) (level slog.Level, err error) {
	if level.UnmarshalText([]byte(text)) != nil {
		err = errors.New("must be debug, info, warn or error")
	}
	return level, err
}
