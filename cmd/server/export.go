package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"lapse/client"
)

type exportCommand struct {
	File string `arg:"" optional:"" help:"Where to write (default: standard output)."`
	clientFlags
	client.ExportOptions
}

func (c *exportCommand) Run(ctx context.Context, term terminal) error {
	if c.File == "" || c.File == "-" {
		if isTerminal(term.out) {
			term.err = io.Discard // a bar would run through the rows
		}
		return c.download(ctx, term.out, term.err)
	}
	// Renaming would replace a device, a pipe or a link rather than write to it.
	target := c.File
	if info, err := os.Stat(target); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; leave it out to write to standard output", target)
	} else if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved
	}
	partial, err := os.CreateTemp(filepath.Dir(target), "."+filepath.Base(target)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(c.download(ctx, partial, term.err), partial.Sync(), partial.Close()); err != nil {
		return fmt.Errorf("%s was not written: %w", c.File, err)
	}
	return os.Rename(partial.Name(), target)
}

func (c *exportCommand) download(ctx context.Context, out, progress io.Writer) error {
	server, err := c.connect()
	if err != nil {
		return err
	}
	if extension := strings.ToLower(filepath.Ext(c.File)); extension == ".jsonl" || extension == ".ndjson" {
		c.Format = cmp.Or(c.Format, "jsonl")
	}
	meter, done := showProgress(progress, "Exporting", -1)
	defer done()
	return server.Export(ctx, io.MultiWriter(out, meter), c.ExportOptions)
}
