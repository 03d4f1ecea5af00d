package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

// No cluster runs here. The pod's own settings, secret files and probes are tried on the real binary.
func TestTheKubernetesPodsSettingsWork(t *testing.T) {
	t.Parallel()
	manifest, secrets := string(contentOf(t, harness.Root(t), "deploy/kubernetes/lapse.yaml")), t.TempDir()
	for name, value := range map[string]string{
		"database-url": testenv.NewDatabase(t, harness.SharedKind()).URL, "redis-url": testenv.StartRedis(t).URL(), "api-keys": harness.APIKey, "admin-keys": harness.AdminKey,
	} {
		expectMentions(t, sectionOf(t, "docs/operations.md", "Kubernetes"), "--from-literal="+name+"=")
		if err := os.WriteFile(filepath.Join(secrets, name), []byte(value), 0o440); err != nil {
			t.Fatal(err)
		}
	}
	options := []harness.Option{harness.WithoutKeys(), harness.Setting("DATABASE_URL", "")}
	for _, variable := range regexp.MustCompile(`name: (LAPSE_\w+), value: "?([^"}]+)`).FindAllStringSubmatch(manifest, -1) {
		value := regexp.MustCompile(`0\.0\.0\.0:\d+`).ReplaceAllString(strings.Replace(variable[2], "/run/secrets/lapse", secrets, 1), "127.0.0.1:0")
		options = append(options, harness.Env(variable[1], value))
	}
	server := harness.Start(t, append(options, harness.Setting("LOG_FORMAT", "text"))...)
	if names := namesIn(t, server.Dir); strings.Contains(server.Log(), "WARN") || len(names) > 0 {
		t.Errorf("it warns, or writes %q to a root that is read-only", names)
	}
	probes := regexp.MustCompile(`httpGet: \{path: (\S+),`).FindAllStringSubmatch(manifest, -1)
	for _, probe := range probes {
		expectMentions(t, fetchPage(t, server.API.URL+probe[1]), "ok")
	}

	metrics := regexp.MustCompile(`url=(\S+/metrics)`).FindStringSubmatch(server.Log())
	if len(probes) != 3 || metrics == nil {
		t.Fatalf("the probes are %q, and the metrics at %q", probes, metrics)
	}
	expectMentions(t, fetchPage(t, metrics[1]), "lapse_queue_up 1")
	expectRefusal(t, harness.Call[struct{}](t.Context(), server.API, http.MethodGet, "/metrics", nil), http.StatusNotFound, "route_not_found")
}

func TestTheProcfileTakesAPlatformsPortAndDatabase(t *testing.T) {
	t.Parallel()
	line := strings.NewReplacer("web: ", "", "0.0.0.0", "127.0.0.1").Replace(string(contentOf(t, harness.Root(t), "deploy/Procfile")))
	db := testenv.NewDatabase(t, harness.SharedKind())
	program := testenv.StartProgram(t, "Lapse is listening", func(port int) *exec.Cmd {
		cmd := exec.Command("sh", "-c", line)
		cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + filepath.Dir(harness.Binary(t)), "PORT=" + strconv.Itoa(port), "DATABASE_URL=" + db.URL, "LAPSE_API_KEYS=" + harness.APIKey}
		return cmd
	})
	if fetchPage(t, program.URL+"/readyz"); harness.CountPending(t, db) != 0 || strings.Contains(program.Log(), "WARN") {
		t.Error(program.Log())
	}
}
