package faults

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"lapse/e2e/faults/history"
	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

// rig is one deployment under test, and the record of all that it was seen to do.
// Only what the workload uses may be called off the test's goroutine.
type rig struct {
	stock harness.StockAudit
	t     *testing.T
	layout

	databaseServer *testenv.DatabaseServer // nil on SQLite, and with a standby
	pair           *testenv.PostgresPair
	database       testenv.Database
	redis          *testenv.Redis    // one of these three
	sentinel       *testenv.Sentinel // is set, unless the queue is embedded
	cluster        *testenv.Cluster
	instances      []*instance
	config         harness.File
	shop           *shop
	providers      *providers
	traffic        *traffic

	mu      sync.Mutex
	history history.History
	probes  int
}

// layout is how a rig is built.
type layout struct {
	queue queueKind
	// databaseKind is empty for the one that TEST_DATABASE chooses.
	databaseKind testenv.DatabaseKind
	// skew is how far the database's clock is ahead of the instances'.
	skew time.Duration
	// tapped puts a link between each instance and its servers, and shopTapped one in front of each of the shop's URLs.
	tapped, shopTapped bool
	standby            bool
	// beginsReleased starts the last release.
	beginsReleased bool
	// defaults leaves the catch-up, the webhooks' retries and the providers' rate limits as a shop gets them.
	defaults   bool
	checkBatch int
}

// weight is a deployment's share of the traffic. One instance on SQLite needs about a quarter of the CPU time for an order.
func (l layout) weight() int {
	if l.databaseKind == testenv.SQLite {
		return 4
	}
	return 1
}

type queueKind int

const (
	oneRedis queueKind = iota
	withSentinel
	withCluster
	embedded
)

type instance struct {
	*harness.Server
	// Both are nil unless the rig is tapped. Sentinel and Cluster name their own addresses, and get no link.
	databaseLink, redisLink *link
	// serving is nil while the instance is down, as its port may then be anyone's.
	serving atomic.Pointer[harness.Client]
	frozen  bool
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startRig(t *testing.T, l layout, seed uint64) *rig {
	r := &rig{t: t, layout: l}
	count := 3
	switch {
	case l.databaseKind == testenv.SQLite:
		r.database, count = harness.NewSQLite(t), 1
	case l.standby:
		r.pair = testenv.StartPostgresPair(t)
		r.database = r.pair.Database
	default:
		kind := cmp.Or(l.databaseKind, harness.SharedKind())
		r.databaseServer = testenv.StartDatabaseServer(t, kind, testenv.DatabaseOptions{Env: fakeClock(t, l.skew)})
		r.database = r.databaseServer.NewDatabase(t)
	}
	var redisURL string
	switch l.queue {
	case oneRedis:
		r.redis = testenv.StartRedis(t)
		redisURL = r.redis.URL()
	case withSentinel:
		r.sentinel = testenv.StartSentinel(t)
		redisURL = r.sentinel.URL()
	case withCluster:
		r.cluster = testenv.StartCluster(t, 1)
		redisURL = r.cluster.URL()
	}
	r.shop, r.providers = startShop(r), startProviders(r)
	r.traffic = &traffic{rig: r, seed: seed}
	version := currentVersion(t)
	if l.beginsReleased {
		if released := harness.Release(t); released != nil {
			version = []harness.Option{released}
			r.traffic.onlyReleasedFeatures.Store(true)
		} else {
			t.Log("no upgrade is tried, as this clone lacks the last release")
		}
	}
	r.config = harness.NewFile(t, "lapse.yaml", r.settings(policies()...))
	for range count {
		r.instances = append(r.instances, r.startInstance(redisURL, version))
	}
	t.Cleanup(r.traffic.finish)
	return r
}

// currentVersion is this code, with the setting that the last release does not know.
func currentVersion(t *testing.T) []harness.Option {
	return []harness.Option{harness.WithBinary(harness.Binary(t)), harness.Setting("PUBLIC_URL", "https://pay.example")}
}

// fakeClock is the environment that shifts a database server's clock. Go programs ignore libfaketime.
func fakeClock(t *testing.T, skew time.Duration) []string {
	if skew == 0 {
		return nil
	}
	return []string{
		"LD_PRELOAD=" + testenv.RequireFile(t, "/usr/lib/*/faketime/libfaketimeMT.so.1", "libfaketime"),
		fmt.Sprintf("FAKETIME=%+.0f", skew.Seconds()), "FAKETIME_DONT_FAKE_MONOTONIC=1",
	}
}

// settings is the text of the configuration file.
func (r *rig) settings(policies ...history.Terms) string {
	text := r.shop.settings() + r.providers.settings() + "policies:\n"
	for _, p := range policies {
		text += fmt.Sprintf("  %s: {timeout: %s, grace: %s, remind_before: [%s], payment_check: %t, part_payments: %t}\n",
			p.Policy, p.Timeout, p.Grace, strings.Join(remindersOf(p), ""), p.Checked, p.InParts)
	}
	return text
}

func (r *rig) startInstance(redisURL string, version []harness.Option) *instance {
	in, database := &instance{}, r.database
	if r.tapped {
		in.databaseLink = startLink(r.t, database.URL)
		if database.URL = in.databaseLink.URL; database.Kind == testenv.MySQL {
			database.URL += "?ssl-mode=DISABLED" // The tap has to read the statements.
		}
	}
	if r.tapped && r.redis != nil {
		in.redisLink = startLink(r.t, redisURL)
		redisURL = in.redisLink.URL
	}
	if redisURL != "" {
		// Redis's default pools take so long to fill that their buffers would look like a leak.
		redisURL += "?pool_size=4&pipeline_pool_size=4"
	}
	tuning := harness.Setting("WEBHOOK_RETRIES", "1s"+strings.Repeat(",2s", 19)) // By default, the second retry waits five minutes.
	if r.defaults {
		tuning = harness.Setting("CATCHUP_DELAY", "")
	}
	in.Server = harness.Start(r.t, append(version, tuning, harness.WithConfig(r.config), harness.WithDatabase(database), harness.Setting("REDIS_URL", redisURL),
		harness.WithWebhooks(r.shop.receivers[0].url), harness.WithPaymentCheck(r.shop.checks.url),
		harness.Setting("PAYMENT_CHECK_BATCH", strconv.Itoa(max(1, r.checkBatch))), harness.CheckingReplies(*operations == 0))...)
	in.serving.Store(in.API)
	r.t.Cleanup(func() {
		// A test that failed in mid-fault still has to shut down.
		if in.restoreLinks(); in.frozen {
			in.Signal(syscall.SIGCONT)
		}
	})
	return in
}

func (in *instance) links() (links []*link) {
	for _, l := range []*link{in.databaseLink, in.redisLink} {
		if l != nil {
			links = append(links, l)
		}
	}
	return links
}

func (in *instance) restoreLinks() {
	for _, l := range in.links() {
		l.restore()
	}
}

// crash kills the instance, and with it whatever its links were holding up.
func (in *instance) crash() {
	in.serving.Store(nil)
	in.Kill()
	for _, l := range in.links() {
		l.sever()
	}
}

// stop ends the instance in good order.
func (in *instance) stop() {
	in.Stop()
	in.serving.Store(nil)
}

func (in *instance) revive(options ...harness.Option) {
	if in.serving.Load() == nil {
		in.Start(options...)
		in.serving.Store(in.API)
	}
}

// now is the database's time, by the test's own clock.
func (r *rig) now() time.Time { return time.Now().Add(r.skew) }

func (r *rig) record(add func(h *history.History)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	add(&r.history)
}

// client returns the instance at this turn, or the next one that is up. It is nil if none is.
func (r *rig) client(turn int) *harness.Client {
	for i := range r.instances {
		if client := r.instances[(turn+i)%len(r.instances)].serving.Load(); client != nil {
			return client
		}
	}
	return nil
}

func (r *rig) await(what string, cond func() bool) {
	r.t.Helper()
	testenv.Eventually(r.t, what, cond)
}

// count asks the database itself, so that no request can be what sets Lapse going. It is -1 without an answer.
func (r *rig) count(from string, args ...any) int {
	count := -1
	_ = r.database.SQL.QueryRowContext(r.t.Context(), "SELECT count(*) FROM "+fmt.Sprintf(from, args...)).Scan(&count)
	return count
}

func (r *rig) exec(statements ...string) {
	r.t.Helper()
	for _, statement := range statements {
		_, err := r.database.SQL.ExecContext(r.t.Context(), statement)
		must(r.t, err)
	}
}

// masters returns the Redis servers that hold the queue now.
func (r *rig) masters() []*testenv.Redis {
	switch r.queue {
	case withSentinel:
		return []*testenv.Redis{r.sentinel.Master()}
	case withCluster:
		return r.cluster.Masters()
	case embedded:
		return nil
	default:
		return []*testenv.Redis{r.redis}
	}
}

// entry is a member of a sorted set.
type entry struct {
	server *testenv.Redis
	key    string
	score  float64
}

// entries returns all that Redis holds, by member.
func (r *rig) entries() map[string]entry {
	r.t.Helper()
	entries := map[string]entry{}
	for _, server := range r.masters() {
		keys, err := server.Client().Keys(r.t.Context(), "*").Result()
		must(r.t, err)
		for _, key := range keys {
			members, err := server.Client().ZRangeWithScores(r.t.Context(), key, 0, -1).Result()
			must(r.t, err)
			for _, member := range members {
				entries[member.Member.(string)] = entry{server, key, member.Score}
			}
		}
	}
	return entries
}
