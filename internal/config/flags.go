// Package config lists every setting and checks them all at start.
package config

// Flags is the server's settings as they were typed. Each is a flag and an
// environment variable. They are plain strings so that [Flags.Settings], not
// the flag parser, words the errors and keeps secrets out of them.
type Flags struct {
	ListenFlag
	DatabaseFlags
	Config string `env:"LAPSE_CONFIG" placeholder:"FILE" help:"A YAML file of named keys, policies, webhook endpoints, payment providers and single sign-on. SIGHUP rereads it."`
	Label  string `env:"LAPSE_LABEL" placeholder:"TEXT" help:"Shown on every page of the console, such as staging."`

	RedisURL     string `group:"Queue" env:"LAPSE_REDIS_URL" placeholder:"URL" help:"Redis for the delay queue. Without it the queue is in this process."`
	RedisURLFile string `env:"LAPSE_REDIS_URL_FILE" hidden:""`
	RedisPrefix  string `group:"Queue" env:"LAPSE_REDIS_PREFIX" default:"lapse" help:"Start of every Redis key."`
	RedisShards  string `group:"Queue" env:"LAPSE_REDIS_SHARDS" placeholder:"N" help:"Sorted sets for each topic: 1 by default, or 16 on Cluster."`

	APIKeys         string `group:"Keys" env:"LAPSE_API_KEYS" placeholder:"KEY,…" help:"Keys for the shop's back end."`
	APIKeysFile     string `env:"LAPSE_API_KEYS_FILE" hidden:""`
	AdminKeys       string `group:"Keys" env:"LAPSE_ADMIN_KEYS" placeholder:"KEY,…" help:"Keys that open every route. With no keys at all, Lapse makes one in ./lapse.key."`
	AdminKeysFile   string `env:"LAPSE_ADMIN_KEYS_FILE" hidden:""`
	SupportKeys     string `group:"Keys" env:"LAPSE_SUPPORT_KEYS" placeholder:"KEY,…" help:"Keys that read orders and act on them, for those who help buyers."`
	SupportKeysFile string `env:"LAPSE_SUPPORT_KEYS_FILE" hidden:""`
	ViewerKeys      string `group:"Keys" env:"LAPSE_VIEWER_KEYS" placeholder:"KEY,…" help:"Keys that only read."`
	ViewerKeysFile  string `env:"LAPSE_VIEWER_KEYS_FILE" hidden:""`

	DefaultTimeout string `group:"Closing" env:"LAPSE_DEFAULT_TIMEOUT" default:"30m" help:"Time to pay, for an order that names none."`
	DefaultGrace   string `group:"Closing" env:"LAPSE_DEFAULT_GRACE" default:"0s" help:"Wait between expires_at and the close, for an order that names none."`
	CheckSchedule  string `group:"Closing" env:"LAPSE_CHECK_SCHEDULE" default:"@every 1s" help:"Cron spec of the checker, which also wakes for the earliest entry."`
	SweepSchedule  string `group:"Closing" env:"LAPSE_SWEEP_SCHEDULE" default:"@every 2s" help:"Cron spec of the SQL sweep, which closes what the queue missed."`

	CatchupDelay string `group:"Closing" env:"LAPSE_CATCHUP_DELAY" placeholder:"2m" help:"A fixed wait for retried pay calls after an outage. Without it: twice the outage, from 30s to 15m."`
	Retention    string `group:"Closing" env:"LAPSE_RETENTION" placeholder:"90d" help:"Delete finished orders this long after their last change. Without it they are kept for ever."`

	WebhookURL              string `group:"Calls to the shop" env:"LAPSE_WEBHOOK_URL" placeholder:"URL" help:"Where to post events."`
	WebhookURLFile          string `env:"LAPSE_WEBHOOK_URL_FILE" hidden:""`
	WebhookSecrets          string `group:"Calls to the shop" env:"LAPSE_WEBHOOK_SECRETS" placeholder:"whsec_…,…" help:"Secrets that sign webhooks and payment checks."`
	WebhookSecretsFile      string `env:"LAPSE_WEBHOOK_SECRETS_FILE" hidden:""`
	WebhookEvents           string `group:"Calls to the shop" env:"LAPSE_WEBHOOK_EVENTS" default:"all" help:"Event types to post."`
	WebhookRetries          string `group:"Calls to the shop" env:"LAPSE_WEBHOOK_RETRIES" default:"5s,5m,30m,2h,5h,10h,14h,20h,24h" help:"Gaps between attempts."`
	WebhookConcurrency      string `group:"Calls to the shop" env:"LAPSE_WEBHOOK_CONCURRENCY" default:"32" help:"Webhooks under way at once."`
	PaymentCheckURL         string `group:"Calls to the shop" env:"LAPSE_PAYMENT_CHECK_URL" placeholder:"URL" help:"Where to ask, before a close, whether the order is really unpaid."`
	PaymentCheckURLFile     string `env:"LAPSE_PAYMENT_CHECK_URL_FILE" hidden:""`
	PaymentCheckConcurrency string `group:"Calls to the shop" env:"LAPSE_PAYMENT_CHECK_CONCURRENCY" default:"32" help:"Payment checks under way at once."`
	PaymentCheckBatch       string `group:"Calls to the shop" env:"LAPSE_PAYMENT_CHECK_BATCH" default:"1" help:"Most orders in one payment check. Above 1, each call has a list of orders."`

	PublicURL   string `group:"Checkout" env:"LAPSE_PUBLIC_URL" placeholder:"URL" help:"Where buyers and providers reach Lapse. With it, Lapse opens payments and has a payment page."`
	CORSOrigins string `group:"Checkout" name:"cors-origins" env:"LAPSE_CORS_ORIGINS" placeholder:"ORIGIN,…" help:"Sites whose pages may call the checkout routes."`
	MaxStreams  string `group:"Checkout" env:"LAPSE_MAX_STREAMS" default:"10000" help:"Countdown streams open at once."`

	MetricsListen string `group:"Monitoring" env:"LAPSE_METRICS_LISTEN" placeholder:"HOST:PORT" help:"Serve /metrics on this address, and not on the API's."`
	LogLevel      string `group:"Monitoring" env:"LAPSE_LOG_LEVEL" default:"info" help:"debug (adds every request), info, warn or error."`
	LogFormat     string `group:"Monitoring" env:"LAPSE_LOG_FORMAT" default:"text" help:"text or json."`

	// Variables names all that any command reads. If it is set, [Flags.Settings] refuses other LAPSE_ variables.
	Variables []string `kong:"-"`
}

// ListenFlag is shared by the server and the commands that call it.
type ListenFlag struct {
	Listen string `env:"LAPSE_LISTEN" default:"127.0.0.1:8080" help:"Address of the server."`
}

// DatabaseFlags is shared by the commands that open the database.
type DatabaseFlags struct {
	DatabaseURL     string `env:"LAPSE_DATABASE_URL" placeholder:"URL" help:"sqlite:PATH, postgres://… or mysql://… (default sqlite:lapse.db)."`
	DatabaseURLFile string `env:"LAPSE_DATABASE_URL_FILE" hidden:""`
}
