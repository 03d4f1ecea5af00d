package orderfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"

	"lapse/internal/order"
)

// Batches are short, so that closing and checkout get their turns.
const (
	batchRows  = 500
	batchBytes = 1 << 20
)

// entry is a row on its way to the database.
type entry struct {
	line     int
	command  order.Import
	repeated bool
	fault    error
}

// parser turns rows into entries, and notes what is odd about the file as a whole.
type parser struct {
	catalogue
	lines   *lineReader
	next    rowReader
	repeats repeats
	batch   []entry
	// last is the last row that began an order, and lastCommand what it gave.
	last        row
	lastCommand order.Import
	// total tells a footer with the sum from a further item.
	total int64
	notes notes
}

func newParser(body io.Reader, options *Options) (p *parser, err error) {
	p = &parser{
		catalogue: catalogue{options: options}, repeats: repeats{maphash.MakeSeed(), map[uint64]lastRow{}},
		notes: notes{doubts: map[Doubt]bool{}, unmatched: slices.Clone(options.Map)},
	}
	if p.lines, err = newLineReader(body, options); err == nil {
		p.next, err = openRows(p.lines, &p.catalogue)
	}
	return p, err
}

// sendBatches reads the whole file. It returns the error that ended it, and that error's line.
func (p *parser) sendBatches(ctx context.Context, batches chan<- []entry) (line int, err error) {
	for size := 0; err == nil; {
		var r row
		if r, err = p.next(); err == nil {
			p.add(r)
		}
		ready := len(p.batch)
		if line, size = r.line, size+r.size; err == nil {
			ready-- // The last entry waits, as the next row may be another item of its order.
		}
		if ready > 0 && (err != nil || ready >= batchRows || size >= batchBytes) {
			select {
			case batches <- p.batch[:ready]:
				p.batch, size = append(make([]entry, 0, batchRows+1), p.batch[ready:]...), 0
			case <-ctx.Done():
				return line, ctx.Err()
			}
		}
	}
	return line, err
}

func (p *parser) add(r row) {
	e := entry{line: r.line}
	if r.continues(p.last) {
		if e.fault = r.checkUnread(p.last); e.fault == nil || p.lastCommand.Status != order.Pending {
			return
		}
		e.command.ID = p.lastCommand.ID
	} else {
		e.command, e.fault = r.command(p.options)
		if e.command.ID = cmp.Or(e.command.ID, r.text("id")); e.command.ID == "" && e.command.Amount != 0 && e.command.Amount != p.total {
			e.command.ID, e.fault = p.lastCommand.ID, fmt.Errorf("the row has an amount and no id; if it is not an order, %s", rowPerItem)
		}
		p.last, p.lastCommand, p.total = r, e.command, p.total+e.command.Amount
	}
	p.notes.add(r, e)

	var differs *conflict
	if e.command.ID != "" {
		e.repeated, differs = p.repeats.check(r, e.command)
	}
	if differs != nil {
		p.notes.doubts[differs.doubt] = true
		if e.fault = cmp.Or(e.fault, error(differs)); errors.Is(e.fault, errNoOrder) {
			e.fault = errors.New("the row has an earlier row's id, and differs from it in a column that is read; see which of the two is true")
		}
		for i := range p.batch {
			if earlier := &p.batch[i]; earlier.fault == nil && earlier.command.ID == e.command.ID {
				earlier.fault = errors.New(differs.earlier)
			}
		}
	}
	p.batch = append(p.batch, e)
}
