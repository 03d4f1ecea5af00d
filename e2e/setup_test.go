package e2e

import (
	"io"
	"net"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

func TestTheStartWarnsOfSlips(t *testing.T) {
	t.Parallel()
	shop := harness.StartShop(t)
	server := harness.Start(t, harness.WithWebhooks(shop.Webhooks.URL), harness.Setting("PAYMENTCHECK_URL", shop.Checks.URL),
		harness.Setting("KEY_FILE", "a setting of another command"))
	expectMentions(t, server.Log(), "LAPSE_PAYMENTCHECK_URL is not a setting", `the nearest is LAPSE_PAYMENT_CHECK_URL"`,
		"set LAPSE_CATCHUP_DELAY", "payment_check=off webhooks=on")
	if strings.Contains(server.Log(), "LAPSE_KEY_FILE") {
		t.Error("a setting of another command was called unknown")
	}
}

func TestARedisUserWithoutEvalLeavesClosingToTheSweep(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t, "--user", "shop", "on", ">secret", "~*", "+@all", "-eval")
	server := harness.Start(t, harness.Setting("REDIS_URL", "redis://shop:secret@"+redis.Addr()))
	server.API.Create(harness.Due("A", time.Millisecond)).Must(t)
	server.API.AwaitTimeout("A")
	expectMentions(t, server.Log(), "+eval")
	if server.API.Status().Queue.Reachable || server.API.Metric("lapse_queue_up") != 0 {
		t.Error("the queue is shown as up")
	}
}

func TestAReadOnlyDatabaseIsNotReady(t *testing.T) {
	t.Parallel()
	database := testenv.StartDatabaseServer(t, testenv.MySQL, testenv.DatabaseOptions{}).NewDatabase(t)
	server := harness.Start(t, harness.WithDatabase(database))
	for _, step := range []struct {
		readOnly string
		status   int
	}{{"ON", http.StatusServiceUnavailable}, {"OFF", http.StatusOK}} {
		if _, err := database.SQL.Exec("SET GLOBAL read_only = " + step.readOnly); err != nil {
			t.Fatal(err)
		}
		testenv.Eventually(t, "/readyz to follow read_only = "+step.readOnly, func() bool { return server.API.Ready().Status == step.status })
	}
	server.API.Create(harness.Due("A", time.Hour)).Must(t)
}

// This is the request that a bare nginx proxy_pass sends.
func TestHTTP10NeedsKeys(t *testing.T) {
	t.Parallel()
	ask := func(options ...harness.Option) string {
		host := strings.TrimPrefix(harness.Start(t, options...).API.URL, "http://")
		conn, err := net.Dial("tcp", host)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, "GET /v1/admin/status HTTP/1.0\r\nHost: "+host+"\r\nAuthorization: Bearer "+harness.AdminKey+"\r\n\r\n")
		reply, _ := io.ReadAll(conn) // A failure shows in the reply.
		return string(reply)
	}
	expectMentions(t, ask(harness.WithoutKeys()), "403 Forbidden", "HTTP/1.0, as", "LAPSE_API_KEYS")
	expectMentions(t, ask(), "200 OK")
}

func TestDeploymentFilesPassOnSettingsAndProtectPayments(t *testing.T) {
	t.Parallel()
	for file, service := range map[string]string{"docker-compose.yml": "lapse", "deploy/compose.scaled.yml": "lapse-1"} {
		var compose struct {
			Services map[string]struct {
				EnvFile     []struct{ Path string } `yaml:"env_file"`
				Environment map[string]string
			}
		}
		if err := yaml.Unmarshal(contentOf(t, harness.Root(t), filepath.FromSlash(file)), &compose); err != nil {
			t.Fatal(err)
		}
		lapse := compose.Services[service]
		if len(lapse.EnvFile) != 1 || path.Join(path.Dir(file), lapse.EnvFile[0].Path) != ".env" ||
			lapse.Environment["LAPSE_LISTEN"] != "0.0.0.0:8080" || lapse.Environment["LAPSE_CATCHUP_DELAY"] == "" {
			t.Errorf("%s has %+v", file, lapse)
		}
	}
	if settingsIn(string(contentOf(t, harness.Root(t), "deploy/systemd/lapse.env")))["LAPSE_CATCHUP_DELAY"] == "" {
		t.Error("lapse.env sets no catch-up delay")
	}
}
