package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// StartPgBouncer runs a pooler in front of this PostgreSQL server until the test ends, and returns
// its host:port. Settings are lines of its configuration, such as "pool_mode = session".
func (s *DatabaseServer) StartPgBouncer(t testing.TB, settings ...string) string {
	t.Helper()
	path, err := firstProgram("pgbouncer", "/usr/sbin/pgbouncer")
	if err != nil {
		missing(t, "pgbouncer", "pgbouncer")
	}
	var port int
	err = onFreePort(&port, func() error {
		name := filepath.Join(s.dir, "pgbouncer-"+strconv.Itoa(port))
		config := fmt.Sprintf("[databases]\n* = host=127.0.0.1 port=%d user=root\n"+
			"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\nauth_type = any\n%s\n",
			s.port, port, strings.Join(settings, "\n"))
		if err := os.WriteFile(name+".ini", []byte(config), 0o644); err != nil {
			return err
		}
		cmd, err := s.command(path, name+".ini")
		if err != nil {
			return err
		}
		exited, err := startServer(cmd, name+".log", "process up")
		if err == nil {
			t.Cleanup(func() { _ = cmd.Process.Kill(); <-exited })
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return "127.0.0.1:" + strconv.Itoa(port)
}
