package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"lapse/client"
	"lapse/internal/input/orderfile"
)

type importCommand struct {
	File string `arg:"" help:"A CSV or JSON Lines file, or - for standard input."`
	clientFlags
	DryRun bool `help:"Write nothing, and report what would happen."`
	Force  bool `help:"Import even if the file as a whole is in doubt."`
	client.ImportOptions
}

func (c *importCommand) Run(ctx context.Context, term terminal) error {
	file, size, err := c.open()
	if err != nil {
		return err
	}
	defer file.Close()
	report, err := c.checkAndSend(ctx, term, file, size)
	if err != nil {
		return c.explain(ctx, err)
	}

	for _, fault := range report.Errors {
		fmt.Fprintf(term.err, "%s:%d: %s\n", c.File, fault.Line, printable(fault.Message))
	}
	if unlisted := report.Failed - len(report.Errors); unlisted > 0 {
		fmt.Fprintf(term.err, "%s: and %d more\n", c.File, unlisted)
	}
	if _, err := io.WriteString(term.out, summary(report)); err != nil {
		return err
	}
	switch {
	case c.inDoubt(report) && report.DryRun:
		return errors.New("the file is in doubt, so nothing was written; correct it, or import it as it is with --force")
	case c.inDoubt(report):
		return errors.New("the file is in doubt, and a pipe cannot be checked first; look over the orders that were created")
	case !report.Complete:
		return errors.New("the file was not read to its end")
	case report.Failed > 0:
		return fmt.Errorf("%d of %d rows failed; correct them and run the whole file again", report.Failed, report.Failed+report.Created+report.Unchanged)
	}
	return nil
}

// checkAndSend starts with a dry run if the file can be read twice, since some doubts arise only at its end.
func (c *importCommand) checkAndSend(ctx context.Context, term terminal, file *os.File, size int64) (client.ImportReport, error) {
	server, err := c.connect()
	if err != nil {
		return client.ImportReport{}, err
	}
	pass := func(what string, content io.Reader, dryRun bool) (client.ImportReport, error) {
		meter, done := showProgress(term.err, what, size)
		defer done()
		return server.Import(ctx, io.TeeReader(content, meter), c.ImportOptions, dryRun)
	}
	if start, err := file.Seek(0, io.SeekCurrent); err == nil && size >= 0 && !c.DryRun && !c.Force {
		// A section leaves the file's offset alone, even if its upload outlives the reply.
		report, err := pass("Checking", io.NewSectionReader(file, start, math.MaxInt64-start), true)
		if err != nil || c.inDoubt(report) {
			return report, err
		}
	}
	return pass("Importing", file, c.DryRun)
}

func (c *importCommand) inDoubt(report client.ImportReport) bool {
	return !c.Force && slices.ContainsFunc(report.Doubts, func(doubt string) bool {
		return orderfile.Doubt(doubt) != orderfile.MajorAmounts || c.Amounts == ""
	})
}

// open returns a size of -1 for a pipe.
func (c *importCommand) open() (file *os.File, size int64, err error) {
	if file = os.Stdin; c.File != "-" {
		if file, err = os.Open(c.File); err != nil {
			return nil, 0, err
		}
	}
	switch info, err := file.Stat(); {
	case err == nil && info.IsDir():
		return nil, 0, errors.Join(fmt.Errorf("%s is a directory", c.File), file.Close())
	case err == nil && info.Mode().IsRegular():
		return file, info.Size(), nil
	}
	return file, -1, nil
}

func (c *importCommand) explain(ctx context.Context, err error) error {
	if problem, ok := errors.AsType[*client.Problem](err); ok && len(problem.Errors) == 1 && problem.Errors[0].Field == "file" {
		if place, located := strings.CutPrefix(problem.Errors[0].Message, "line "); located {
			return fmt.Errorf("%s:%s", c.File, place) // a form that editors can jump to
		}
	}
	if ctx.Err() != nil {
		return errors.New("interrupted; the server's log says how far the import got, and it is safe to run it again")
	}
	return err
}

func summary(report client.ImportReport) string {
	var text strings.Builder
	counts, closing := "Created %d, unchanged %d, failed %d.\n", "Already due, and closing now: %d.\n"
	if report.DryRun {
		counts, closing = "Dry run, nothing written. Would create %d, unchanged %d, failed %d.\n", "Would close at once: %d.\n"
	}
	fmt.Fprintf(&text, counts, report.Created, report.Unchanged, report.Failed)
	if report.DryRun || report.DueNow > 0 {
		fmt.Fprintf(&text, closing, report.DueNow)
	}
	if report.DefaultTimeout > 0 {
		fmt.Fprintf(&text, "With no deadline, and so the default timeout: %d. If a column has it, use --map expires_at=COLUMN.\n", report.DefaultTimeout)
	}
	if len(report.IgnoredColumns) > 0 {
		fmt.Fprintf(&text, "Ignored columns: %s.\n", printable(strings.Join(report.IgnoredColumns, ", ")))
	}
	for _, warning := range report.Warnings {
		fmt.Fprintln(&text, printable(warning))
	}
	return text.String()
}
