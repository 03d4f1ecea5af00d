// Package testenv starts the real servers that tests and benchmarks run against, on free loopback ports.
package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// waitLimit is long enough for a heavily loaded machine; a passing test never waits it out.
const waitLimit = 60 * time.Second

// FreePort returns a loopback TCP port that was free a moment ago.
// Another process may take it first, so whoever binds it should be ready to retry.
func FreePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, fmt.Errorf("find a free port: %w", err)
	}
	port := listener.Addr().(*net.TCPAddr).Port
	return port, listener.Close()
}

// InCI reports whether CI=true, where a missing program is a failure and not a skip.
func InCI() bool { return os.Getenv("CI") == "true" }

// Require returns the path of a program on PATH. Without it the test is skipped, or fails under CI=true.
func Require(t testing.TB, program, debianPackage string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		missing(t, program, debianPackage)
	}
	return path
}

// RequireFile is [Require] for the first file that matches a pattern, such as a library.
func RequireFile(t testing.TB, pattern, debianPackage string) string {
	t.Helper()
	paths, _ := filepath.Glob(pattern) // A bad pattern matches nothing.
	if len(paths) == 0 {
		missing(t, pattern, debianPackage)
	}
	return paths[0]
}

// RequireInstalled is [Require] for a path that a command makes.
func RequireInstalled(t testing.TB, path, command string) {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		lacks(t, path, command)
	}
}

func missing(t testing.TB, what, debianPackage string) {
	t.Helper()
	lacks(t, what, "apt-get install "+debianPackage)
}

func lacks(t testing.TB, what, command string) {
	t.Helper()
	giveUp := t.Skipf
	if InCI() {
		giveUp = t.Fatalf
	}
	giveUp("cannot find %s: install it (%s)", what, command)
}

// Eventually polls cond until it holds, and fails the test if it has not after a minute.
func Eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	deadline := time.Now().Add(waitLimit)
	for pause := time.Millisecond; !cond(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s in vain for: %s", waitLimit, what)
		}
		time.Sleep(pause)
	}
}
