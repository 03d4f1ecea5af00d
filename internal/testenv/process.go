package testenv

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// Spawn starts cmd and waits for it in the background; the returned channel closes once it has exited.
// On Linux the process is killed if this one dies, so a crashed test leaves no server behind.
func Spawn(cmd *exec.Cmd) (exited <-chan struct{}, err error) {
	dieWithParent(cmd)
	started, done := make(chan error), make(chan struct{})
	go func() {
		defer close(done)
		// The kernel ties the child to the thread that forked it, so that thread must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // The outcome is in cmd.ProcessState.
		}
	}()
	return done, <-started
}

var errPortTaken = errors.New("port already in use")

// onFreePort sets port and calls start, again if another process took the port first.
func onFreePort(port *int, start func() error) error {
	err := errPortTaken
	for attempt := 0; attempt < 5 && errors.Is(err, errPortTaken); attempt++ {
		if *port, err = FreePort(); err == nil {
			err = start()
		}
	}
	return err
}

// startServer spawns cmd with its output in a log, and waits for ready to appear there.
func startServer(cmd *exec.Cmd, logPath, ready string) (exited <-chan struct{}, err error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if exited, err = Spawn(cmd); err != nil {
		return nil, err
	}
	if err := awaitReady(logPath, ready, exited); err != nil {
		_ = cmd.Process.Kill()
		<-exited
		return nil, fmt.Errorf("start %s: %w", cmd.Path, err)
	}
	return exited, nil
}

// awaitReady reads the server's own log: a probe might be answered by whoever won a race for the port.
func awaitReady(logPath, ready string, exited <-chan struct{}) error {
	deadline := time.Now().Add(waitLimit)
	for {
		gone := false
		select {
		case <-exited:
			gone = true
		case <-time.After(5 * time.Millisecond):
		}
		output, err := os.ReadFile(logPath)
		switch {
		case err != nil:
			return err
		case bytes.Contains(output, []byte("ddress already in use")):
			return errPortTaken
		case gone:
			return fmt.Errorf("it exited:\n%s", output)
		case bytes.Contains(output, []byte(ready)):
			return nil
		case time.Now().After(deadline):
			return fmt.Errorf("not ready after %s:\n%s", waitLimit, output)
		}
	}
}
