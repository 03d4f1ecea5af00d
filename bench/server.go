package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"lapse/internal/testenv"
)

// serverPatience bounds a start, and a stop.
const serverPatience = 30 * time.Second

var listeningLine = regexp.MustCompile(` is listening.* url=(http://\S+)\s`)

// server is a process of the real binary, or of the plain handler.
type server struct {
	url     string
	logPath string
	spawned time.Time
	cmd     *exec.Cmd
	exited  <-chan struct{}
}

// noCatchUp keeps a restart, or a machine that a scenario overloads, from counting as an outage.
const noCatchUp = "LAPSE_CATCHUP_DELAY=0s"

var adminKey = rand.Text()

// startServer runs binary in dir, on a free loopback port. Settings not given
// as NAME=value keep their defaults, whatever this process's environment says.
func startServer(ctx context.Context, binary, dir string, settings ...string) (*server, error) {
	s := &server{logPath: filepath.Join(dir, "lapse.log"), cmd: exec.Command(binary)}
	logFile, err := os.Create(s.logPath)
	if err != nil {
		return nil, err
	}
	defer logFile.Close()

	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "LAPSE_") })
	s.cmd.Env = slices.Concat(inherited, []string{"LAPSE_LISTEN=127.0.0.1:0", "LAPSE_ADMIN_KEYS=" + adminKey, noCatchUp}, settings)
	s.cmd.Dir, s.cmd.Stdout, s.cmd.Stderr = dir, logFile, logFile
	s.spawned = time.Now()
	if s.exited, err = testenv.Spawn(s.cmd); err != nil {
		return nil, fmt.Errorf("start the server: %w", err)
	}
	if err := s.awaitURL(ctx); err != nil {
		s.kill()
		return nil, fmt.Errorf("start the server: %w\n%s", err, s.logTail())
	}
	return s, nil
}

func (s *server) awaitURL(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, serverPatience)
	defer cancel()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.exited:
			return errors.New(s.cmd.ProcessState.String())
		case <-time.After(5 * time.Millisecond):
		}
		if match := listeningLine.FindStringSubmatch(s.logTail()); match != nil {
			s.url = match[1]
			return nil
		}
	}
}

// stop fails unless the server exits cleanly, so a crash in mid-run shows with its log.
func (s *server) stop() error {
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // If it has exited already, its status tells how.
	select {
	case <-s.exited:
	case <-time.After(serverPatience):
		s.kill()
	}
	if !s.cmd.ProcessState.Success() {
		return fmt.Errorf("the server ended with %s:\n%s", s.cmd.ProcessState, s.logTail())
	}
	return nil
}

func (s *server) kill() {
	_ = s.cmd.Process.Kill() // Fails only if it has exited already.
	<-s.exited
}

func (s *server) logTail() string {
	text, err := os.ReadFile(s.logPath)
	if err != nil {
		return err.Error()
	}
	return string(text[max(0, len(text)-8192):])
}
