package testenv

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
)

// StartStripeMock runs Stripe's own mock of its API until the test ends, and returns its URL.
func StartStripeMock(t testing.TB) string {
	t.Helper()
	program, err := exec.LookPath("stripe-mock")
	if err != nil {
		lacks(t, "stripe-mock", "go install github.com/stripe/stripe-mock@v0.203.0")
	}
	var port int
	err = onFreePort(&port, func() error {
		// Without both addresses, it would listen on every interface.
		cmd := exec.Command(program, "-http-addr", fmt.Sprint("127.0.0.1:", port), "-https-addr", "127.0.0.1:0")
		exited, err := startServer(cmd, filepath.Join(t.TempDir(), "log"), "Listening for HTTPS")
		if err == nil {
			t.Cleanup(func() {
				_ = cmd.Process.Kill() // Fails only if it has exited already.
				<-exited
			})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint("http://127.0.0.1:", port)
}
