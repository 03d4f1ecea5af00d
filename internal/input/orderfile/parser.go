package orderfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	rows    rowReader
	options *Options
	repeats *repeats

	sawDecimals, sawStatus bool
	longIDs, zeroedTail    int
	// unmatched holds the mappings whose column no row has had yet. A CSV header is refused for that.
	unmatched []Mapping
}

// feed returns the error that ended the file, and its line.
func (p *parser) feed(ctx context.Context, batches chan<- []entry) (line int, err error) {
	for err == nil {
		batch := make([]entry, 0, batchRows)
		for size := 0; err == nil && len(batch) < batchRows && size < batchBytes; {
			var r row
			r, err = p.rows.next()
			line, size = r.line, size+r.size
			if err == nil {
				batch = append(batch, p.parse(r))
				withdrawContradicted(batch)
			}
		}
		if len(batch) > 0 {
			select {
			case batches <- batch:
			case <-ctx.Done():
				return batch[0].line, ctx.Err()
			}
		}
	}
	return line, err
}

func (p *parser) parse(r row) entry {
	e := entry{line: r.line}
	p.sawStatus = p.sawStatus || r.layout.has("status")
	p.unmatched = slices.DeleteFunc(p.unmatched, func(m Mapping) bool { return hasColumn(r.layout.columns, m.Column) })
	if e.command, e.fault = r.command(p.options); e.fault != nil {
		p.sawDecimals = p.sawDecimals || errors.Is(e.fault, errNotMinor)
		return e
	}
	const spreadsheetDigits = 15
	if id := e.command.ID; len(id) > spreadsheetDigits && strings.Trim(id, "0123456789") == "" {
		p.longIDs++
		if strings.Trim(id[spreadsheetDigits:], "0") == "" {
			p.zeroedTail++
		}
	}
	e.repeated, e.fault = p.repeats.check(r.line, e.command)
	return e
}

func (p *parser) warn(report *Report, charset charset) {
	report.Warnings, report.Doubts = []string{}, []Doubt{}
	warn := func(text string) { report.Warnings = append(report.Warnings, text) }
	doubt := func(kind Doubt, text string) {
		if report.Created > 0 {
			report.Doubts = append(report.Doubts, kind)
			warn(text)
		}
	}
	if charset.guess != "" {
		warn(fmt.Sprintf("The file was read as GB18030, which gives %.20q. If that is wrong, %s.", charset.guess, encodingHint))
	}
	if p.sawDecimals {
		doubt(MajorAmounts, "Some amounts have decimals, so the others may be in major units too. They were read as minor units; the option amounts says which they are.")
	}
	if p.repeats.contradicted {
		doubt(ContradictedRows, "Some ids come as open and later as paid or closed, so the file may be a history of orders rather than a list of open ones.")
	}
	for _, mapping := range p.unmatched {
		text := fmt.Sprintf("No row has the key %.40q, which the option map names. Check its spelling.", mapping.Column)
		if mapping.Field == "status" { // any other may well be absent, as paid_at is from open orders
			doubt(MissingStatus, text)
		} else if report.Created > 0 {
			warn(text)
		}
	}
	if len(p.options.Unpaid) > 0 && !p.sawStatus && report.Created > 0 {
		warn(`The option unpaid was not used, as no column gives a status. If one does, name it with the option map, as in "status=COLUMN".`)
	}
	if p.longIDs > 2 && p.zeroedTail == p.longIDs {
		doubt(RoundedIDs, "Every long id has only zeros after its 15th digit, as if a spreadsheet had rounded it.")
	}
	if p.repeats.full && report.DryRun {
		warn(fmt.Sprintf("A dry run finds repeats of the first %d ids only.", maxRemembered))
	}
}
