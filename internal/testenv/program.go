package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program is an HTTP server that runs until its test ends.
type Program struct {
	URL     string
	logPath string
}

// StartProgram runs a command that listens on a loopback port, and waits until it prints ready.
func StartProgram(t testing.TB, ready string, command func(port int) *exec.Cmd) Program {
	t.Helper()
	p := Program{logPath: filepath.Join(t.TempDir(), "log")}
	var port int
	err := onFreePort(&port, func() error {
		cmd := command(port)
		exited, err := startServer(cmd, p.logPath, ready)
		if err == nil {
			t.Cleanup(func() {
				_ = cmd.Process.Kill() // Fails only if it has exited already.
				if <-exited; t.Failed() {
					t.Logf("%s printed:\n%.8000s", cmd.Path, p.Log())
				}
			})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	p.URL = fmt.Sprint("http://127.0.0.1:", port)
	return p
}

// Log is all that it has printed.
func (p Program) Log() string {
	log, _ := os.ReadFile(p.logPath) // It was made at the start.
	return string(log)
}
