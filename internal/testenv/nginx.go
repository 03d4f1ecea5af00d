package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// StartNginx serves these location blocks until the test ends, and returns its URL.
// A block that passes to http://instances reaches each of the instances' URLs in turn.
func StartNginx(t testing.TB, locations string, instances ...string) string {
	t.Helper()
	program, err := firstProgram("nginx", "/usr/sbin/nginx")
	if err != nil {
		missing(t, "nginx", "nginx-light")
	}
	dir, upstream := t.TempDir(), ""
	if len(instances) > 0 {
		upstream = "upstream instances { " + strings.ReplaceAll(strings.Join(instances, "; "), "http://", "server ") + "; }"
	}
	return StartProgram(t, "using the", func(port int) *exec.Cmd {
		config := fmt.Sprintf(`daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}
			http { access_log off; client_body_temp_path a; proxy_temp_path b; fastcgi_temp_path c; uwsgi_temp_path d; scgi_temp_path e;
			%s server { listen 127.0.0.1:%d; %s } }`, upstream, port, locations)
		if err := os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		return exec.Command(program, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	}).URL
}
