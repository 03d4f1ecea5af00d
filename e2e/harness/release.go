package harness

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// releaseCommit is the last release.
const releaseCommit = "ad0268b"

// Release builds the last release from the repository's history, and returns the option that runs it.
// It is nil where there is no such history, as in a shallow clone.
func Release(t testing.TB) Option {
	t.Helper()
	source := t.TempDir()
	archive := filepath.Join(source, "source.tar")
	if exec.Command("git", "-C", Root(t), "archive", "--output", archive, releaseCommit).Run() != nil {
		return nil
	}
	for _, command := range [][]string{{"tar", "-xf", archive}, {"go", "build", "-buildvcs=false", "-o", "lapse", "./cmd/server"}} {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = source
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, output)
		}
	}
	return func(c *config) { c.binary, c.released = filepath.Join(source, "lapse"), true }
}
