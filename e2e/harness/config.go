package harness

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"lapse/internal/testenv"
)

// File is a file of settings that a test can rewrite.
type File struct {
	Path string
	t    testing.TB
}

// NewFile writes a file that lasts until the test ends.
func NewFile(t testing.TB, name, content string) File {
	t.Helper()
	f := File{filepath.Join(t.TempDir(), name), t}
	f.Write(content)
	return f
}

// Write replaces the content.
func (f File) Write(content string) {
	f.t.Helper()
	if err := os.WriteFile(f.Path, []byte(content), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

// WithConfig names a configuration file, in which ${SECRET} stands for [WebhookSecret].
func WithConfig(file File) Option {
	return func(c *config) {
		Setting("CONFIG", file.Path)(c)
		Env("SECRET", WebhookSecret)(c)
	}
}

// Reload sends SIGHUP, and returns what the server logs until it has taken or refused the settings.
func (s *Server) Reload() string {
	s.t.Helper()
	earlier := len(s.Log())
	s.Signal(syscall.SIGHUP)
	testenv.Eventually(s.t, "the reload", func() bool { return strings.Contains(s.Log()[earlier:], "The settings were") })
	return s.Log()[earlier:]
}
