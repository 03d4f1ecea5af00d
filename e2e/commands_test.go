package e2e

import (
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"lapse/e2e/harness"
)

// invoke runs one of the binary's commands, with none of the developer's settings, and returns all that it printed.
func invoke(t *testing.T, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), harness.Binary(t), args...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"GORACE=atexit_sleep_ms=0"}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func mustInvoke(t *testing.T, args ...string) string {
	t.Helper()
	output, err := invoke(t, args...)
	if err != nil {
		t.Fatalf("lapse %s: %v: %s", args[0], err, output)
	}
	return output
}

// settingsIn reads the NAME=value lines of an environment file.
func settingsIn(text string) map[string]string {
	settings := map[string]string{}
	for _, line := range regexp.MustCompile(`(?m)^(\w+)=(.*)$`).FindAllStringSubmatch(text, -1) {
		settings[line[1]] = line[2]
	}
	return settings
}

func TestMigrateMakesTheTablesAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	db := harness.NewDatabase(t)
	expectMentions(t, mustInvoke(t, "migrate", "--database-url", db.URL), "is up to date")
	if pending := harness.CountPending(t, db); pending != 0 {
		t.Errorf("%d orders in a new database", pending)
	}
	server := harness.Start(t, harness.WithDatabase(db))
	server.API.Create(harness.Due("kept", time.Hour)).Must(t)
	server.Stop()
	mustInvoke(t, "migrate", "--database-url", db.URL)
	if pending := harness.CountPending(t, db); pending != 1 {
		t.Errorf("%d orders after the second run, want 1", pending)
	}
}

func TestKeygenPrintsSettingsThatWork(t *testing.T) {
	t.Parallel()
	first, second := settingsIn(mustInvoke(t, "keygen")), mustInvoke(t, "keygen")
	var options []harness.Option
	for name, value := range first {
		if len(value) < 48 || strings.Contains(second, value) {
			t.Errorf("%s is short, or came twice", name)
		}
		options = append(options, harness.Env(name, value))
	}
	server := harness.Start(t, append(options, harness.Setting("WEBHOOK_URL", "http://"+holdPort(t)))...)
	server.API.WithKey(first["LAPSE_API_KEYS"]).Create(harness.Due("a", time.Hour)).Must(t)
	server.API.WithKey(first["LAPSE_ADMIN_KEYS"]).Pause()
	if reply := server.API.WithKey(first["LAPSE_VIEWER_KEYS"]).Cancel("a"); reply.Status != http.StatusForbidden {
		t.Errorf("the viewer's cancel got %d", reply.Status)
	}

	if one := settingsIn(mustInvoke(t, "keygen", "webhook")); len(one) != 1 || one["LAPSE_WEBHOOK_SECRETS"] == "" {
		t.Errorf("keygen webhook printed %v", one)
	}
	output, err := invoke(t, "keygen", "root")
	if err == nil {
		t.Error("an unknown kind passed")
	}
	expectMentions(t, output, "viewer")
}

func TestHealthcheckTellsWhetherTheServerIsReady(t *testing.T) {
	t.Parallel()
	healthcheck := func(address string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), harness.Binary(t), "healthcheck")
		cmd.Env = []string{"LAPSE_LISTEN=" + address}
		return cmd.CombinedOutput()
	}
	if output, err := healthcheck(strings.TrimPrefix(harness.Start(t).API.URL, "http://")); err != nil {
		t.Errorf("on a ready server: %v: %s", err, output)
	}
	if output, err := healthcheck(holdPort(t)); err == nil || !strings.HasPrefix(string(output), "lapse: ") {
		t.Errorf("with no server: %v: %s", err, output)
	}
}
