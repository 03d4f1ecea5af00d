package e2e

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

func TestReleaseArchiveRunsOnItsOwn(t *testing.T) {
	t.Parallel()
	harness.Binary(t) // Makes go test's cache depend on the sources, as these reads do on the rest.
	script := filepath.Join(harness.Root(t), "scripts", "release")
	contentOf(t, script)
	contentOf(t, harness.Root(t), "deploy/systemd/lapse.service")
	dir := t.TempDir()
	runIn := func(program string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, output)
		}
		return string(output)
	}

	runIn(script, "v1.2.3-rc.4", ".")
	name := "lapse-1.2.3-rc.4-" + runtime.GOOS + "-" + runtime.GOARCH
	archive := name + ".tar.gz"
	expectMentions(t, string(contentOf(t, dir, archive+".sha256")), fmt.Sprintf("%x  %s\n", sha256.Sum256(contentOf(t, dir, archive)), archive))
	runIn("tar", "-xzf", archive)
	home := filepath.Join(dir, name)
	for _, file := range []string{"LICENSE", "README.md", "docs/runbook.md", "deploy/prometheus/alerts.yml", "deploy/grafana/lapse.json"} {
		contentOf(t, home, file)
	}
	binary := filepath.Join(home, "lapse")
	expectMentions(t, runIn(binary, "version"), "lapse 1.2.3-rc.4 ")

	t.Run("its pages work inside it", func(t *testing.T) {
		expectLinksToWork(t, home)
		readme := string(contentOf(t, home, "README.md")) + string(contentOf(t, home, "README.zh-CN.md"))
		if needsGo := regexp.MustCompile(`(?m)^.*\bgo (run|test|build) .*$`).FindString(readme); needsGo != "" {
			t.Errorf("a README says %q", needsGo)
		}
		first := regexp.MustCompile("```sh\n([^#]+)").FindStringSubmatch(readme)[1]
		demo := testenv.StartProgram(t, "Lapse is listening", func(port int) *exec.Cmd {
			cmd := exec.Command("sh", "-c", "exec "+first)
			cmd.Dir, cmd.Env = home, []string{fmt.Sprint("LAPSE_LISTEN=127.0.0.1:", port), "TMPDIR=" + dir}
			return cmd
		})
		expectMentions(t, fetchPage(t, demo.URL+"/demo/"), "Order a tin")
		runIn("go", "build", "-C", home, "-o", os.DevNull, "./examples/receiver")
	})

	t.Run("the unit is valid", func(t *testing.T) {
		analyze := testenv.Require(t, "systemd-analyze", "systemd")
		unit := strings.ReplaceAll(string(contentOf(t, home, "deploy/systemd/lapse.service")), "=/opt/lapse/", "="+home+"/")
		path := filepath.Join(dir, "lapse.service")
		if err := os.WriteFile(path, []byte(unit), 0o644); err != nil {
			t.Fatal(err)
		}
		// A misspelt setting is only a warning.
		output, err := exec.CommandContext(t.Context(), analyze, "verify", "--man=no", path).CombinedOutput()
		if err != nil || strings.Contains(string(output), "lapse.service") {
			t.Errorf("systemd-analyze verify: %v\n%s", err, output)
		}
	})

	settings := settingsIn(string(contentOf(t, home, "deploy/systemd/lapse.env")) + runIn(binary, "keygen"))
	delete(settings, "LAPSE_LISTEN") // The harness picks a free port.
	options := []harness.Option{harness.WithBinary(binary), harness.Setting("DATABASE_URL", "")}
	for name, value := range settings {
		options = append(options, harness.Env(name, value))
	}
	api := harness.Start(t, options...).API
	api.Create(harness.Due("A-1", 50*time.Millisecond)).Must(t)
	api.AwaitTimeout("A-1")

	assets := regexp.MustCompile(`"([^"]+\.(?:css|js)\b[^"]*)"`).FindAllStringSubmatch(fetchPage(t, api.URL+"/admin/"), -1)
	if len(assets) == 0 {
		t.Error("the console's page names no style sheet or script")
	}
	for _, asset := range assets {
		page, _ := url.Parse(api.URL + "/admin/")
		address, err := page.Parse(asset[1])
		if err != nil || fetchPage(t, address.String()) == "" {
			t.Errorf("the console's %s is not served: %v", asset[1], err)
		}
	}
}

func TestTheManualHasNoDeadLink(t *testing.T) { expectLinksToWork(t, harness.Root(t)) }

func expectLinksToWork(t *testing.T, root string) {
	t.Helper()
	anchorOf := strings.NewReplacer(" ", "-", "`", "", ".", "", ",", "", "'", "", ":", "", "?", "", "/", "", `"`, "")
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*/*.md", "sdk/*/*.md"} {
		pages, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(pages) == 0 {
			t.Errorf("no page is like %s", pattern)
		}
		for _, page := range pages {
			for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(string(contentOf(t, page)), -1) {
				target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
				_, err := os.Stat(target)
				if err != nil || link[2] != "" && !strings.Contains(anchorOf.Replace(strings.ToLower(string(contentOf(t, target)))), "#-"+link[2]+"\n") {
					t.Errorf("%s links to %s", page, link[0][1:])
				}
			}
		}
	}
}
