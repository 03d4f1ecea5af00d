// Package orderfile moves orders in and out as files: CSV as SQL clients and
// spreadsheets write it, and JSON Lines. What is ambiguous is refused, never guessed.
//
// An import passes through [lineReader] (bytes to decoded lines), a [rowReader]
// (lines to cells, under a [layout]) and [parser] (cells to batches of commands).
package orderfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"

	"lapse/internal/order"
)

// Import reads a file of any length in bounded memory. The error is an
// [*order.Refusal] if the file is of no use, and nothing was then written; or an [*Interrupted].
func Import(ctx context.Context, orders *order.Service, body io.Reader, options Options) (Report, error) {
	lines, err := newLineReader(body, options.Encoding)
	if err != nil {
		return Report{}, order.Invalid("file", err.Error())
	}
	rows, fault := openRows(lines, &options)
	if fault != nil {
		return Report{}, order.Invalid("file", fmt.Sprintf("line %d: %s", fault.Line, fault.Message))
	}
	run := orders.DoInBatches
	if options.DryRun {
		run = orders.DryRun
	}

	report := Report{DryRun: options.DryRun, Errors: []LineError{}}
	batches := make(chan []entry, 1)
	committer, ctx := errgroup.WithContext(ctx)
	committer.Go(func() error {
		for batch := range batches {
			if err := report.add(batch, run(ctx, commandsOf(batch))); err != nil {
				return &Interrupted{Line: batch[0].line, Cause: err}
			}
		}
		return nil
	})
	// Parsing stays on this goroutine, so that the body is never read after the return.
	p := parser{rows: rows, options: &options, repeats: newRepeats(), unmatched: slices.Clone(options.Map)}
	lastLine, readErr := p.feed(ctx, batches)
	close(batches)
	if err := committer.Wait(); err != nil {
		return Report{}, err
	}
	if report.Complete = errors.Is(readErr, io.EOF); !report.Complete {
		report.stop(lastLine, readErr)
	}
	report.IgnoredColumns = append([]string{}, rows.ignored()...)
	p.warn(&report, lines.charset)
	return report, nil
}

func commandsOf(batch []entry) []order.Command {
	commands := make([]order.Command, 0, len(batch))
	for i := range batch {
		if batch[i].fault == nil {
			commands = append(commands, &batch[i].command)
		}
	}
	return commands
}

// add counts a batch. Only its entries without a fault have results.
func (r *Report) add(batch []entry, transactions iter.Seq[[]order.Result]) error {
	skipFaults := func() {
		for ; len(batch) > 0 && batch[0].fault != nil; batch = batch[1:] {
			r.fail(batch[0].line, batch[0].fault)
		}
	}
	for results := range transactions {
		for i := range results {
			if skipFaults(); results[i].Err != nil {
				return results[i].Err
			}
			r.count(&batch[0], &results[i].Decision)
			batch = batch[1:]
		}
	}
	skipFaults()
	return nil
}

func (r *Report) count(e *entry, decision *order.Decision) {
	switch {
	case decision.Refusal != nil:
		r.fail(e.line, decision.Refusal)
	case !decision.Changed() || e.repeated:
		r.Unchanged++
	default:
		r.Created++
		if decision.Order.Overdue(decision.Events[0].At) {
			r.DueNow++
		}
		if e.command.Expires == (order.When{}) && e.command.Policy == "" {
			r.DefaultTimeout++
		}
	}
}
