// Package clients runs the TypeScript package and the examples in other languages against the real binary.
package clients

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

// packing keeps two builds from writing the same files.
var packing sync.Mutex

// installOutside copies a project to a new directory, and installs there what npm pack makes of the package.
// Its other dependencies are packed from the checkout's, so that no registry is called.
func installOutside(t *testing.T, project string, dependencies ...string) (dir string) {
	t.Helper()
	root, dir := harness.Root(t), t.TempDir()
	npm := testenv.Require(t, "npm", "npm")
	testenv.RequireInstalled(t, filepath.Join(root, "node_modules", "standardwebhooks"), "npm ci")
	// go test repeats a cached pass unless the test has read the sources.
	for from, to := range map[string]string{project: dir, "sdk/typescript/src": t.TempDir()} {
		if err := os.CopyFS(to, os.DirFS(filepath.Join(root, from))); err != nil {
			t.Fatal(err)
		}
	}
	offline := []string{"npm_config_offline=true", "npm_config_audit=false", "npm_config_fund=false", "npm_config_update_notifier=false", "npm_config_cache=" + t.TempDir()}
	func() {
		packing.Lock()
		defer packing.Unlock()
		run(t, filepath.Join(root, "sdk/typescript"), offline, npm, "pack", "--pack-destination", dir)
	}()
	for _, name := range append(dependencies, "standardwebhooks") {
		run(t, filepath.Join(root, "node_modules", filepath.Dir(name)), nil, "tar", "-czf", filepath.Join(dir, filepath.Base(name)+".tgz"), filepath.Base(name))
	}
	packages, _ := filepath.Glob(filepath.Join(dir, "*.tgz"))
	run(t, dir, offline, npm, append([]string{"install", "--ignore-scripts"}, packages...)...)
	return dir
}

// visit sends a form if there is one, follows redirects, and returns the status and the page.
func visit(t *testing.T, address string, form url.Values) (int, string) {
	t.Helper()
	send := http.Get
	if form != nil {
		send = func(address string) (*http.Response, error) { return http.PostForm(address, form) }
	}
	reply, err := send(address)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	page, _ := io.ReadAll(reply.Body)
	return reply.StatusCode, string(page)
}

func expectIn(t *testing.T, text, phrase string) {
	t.Helper()
	if !strings.Contains(text, phrase) {
		t.Errorf("want %q in %s", phrase, text)
	}
}
