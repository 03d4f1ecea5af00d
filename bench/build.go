package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

func checkout(ctx context.Context) (string, error) {
	return output(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "lapse")
}

// buildServer builds in the root module, so the binary is the one that users get.
func buildServer(ctx context.Context, binary string) error {
	root, err := checkout(ctx)
	if err != nil {
		return err
	}
	return buildIn(ctx, root, binary)
}

// addRelease builds an earlier commit. It gets a rig of its own, as it cannot open a later schema.
func (r *rig) addRelease(ctx context.Context) error {
	root, err := checkout(ctx)
	if err != nil {
		return err
	}
	source := filepath.Join(r.dir, "release")
	if _, err := output(ctx, "git", "clone", "--quiet", "--no-checkout", root, source); err != nil {
		return err
	}
	if _, err := output(ctx, "git", "-C", source, "checkout", "--quiet", r.release); err != nil {
		return err
	}
	r.released = rigIn(source, r.options)
	r.released.postgres, r.released.mysql = r.postgres, r.mysql
	return buildIn(ctx, source, r.released.binary)
}

func buildIn(ctx context.Context, root, binary string) error {
	if _, err := output(ctx, "go", "build", "-C", root, "-o", binary, "./cmd/server"); err != nil {
		return err
	}
	// Left to the kernel, the binary would go to disk during the first run, and stall its commits.
	file, err := os.Open(binary)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func output(ctx context.Context, program string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
