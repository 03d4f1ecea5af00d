package testenv

import (
	"fmt"
	"os/exec"
	"testing"
)

// StartStripeMock runs Stripe's own mock of its API until the test ends, and returns its URL.
func StartStripeMock(t testing.TB) string {
	t.Helper()
	program, err := exec.LookPath("stripe-mock")
	if err != nil {
		lacks(t, "stripe-mock", "go install github.com/stripe/stripe-mock@v0.203.0")
	}
	return StartProgram(t, "Listening for HTTPS", func(port int) *exec.Cmd {
		// Without both addresses, it would listen on every interface.
		return exec.Command(program, "-http-addr", fmt.Sprint("127.0.0.1:", port), "-https-addr", "127.0.0.1:0")
	}).URL
}
