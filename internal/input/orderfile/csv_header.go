package orderfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxTitleRows is how many filled lines may stand above the header.
const maxTitleRows = 50

// findHeader looks for the first row that names id and amount. The number is the line of its error.
func findHeader(lines *lineReader, line string, columns *catalogue) (r *csvReader, number int, err error) {
	closest, above := row{line: lines.number}, ""
	for tried := 0; tried <= maxTitleRows && err == nil; tried++ {
		// A quote that is open above may be the header's own, or a stray one in a title.
		for _, text := range slices.Compact([]string{above + line, line}) {
			for _, separator := range ",;\t|" {
				r = &csvReader{splitter: newSplitter(separator, columns.options.Format), catalogue: columns}
				if _ = r.readHeader(text); r.header.has("id") && r.header.has("amount") {
					r.source, number = lines, lines.number // Only now may it go on to further lines.
					return r, number, cmp.Or(r.readHeader(text), r.checkHeader())
				} else if headerScore(r.header) > headerScore(closest) {
					closest = row{line: lines.number, cells: r.header.cells, encodingUnsure: lines.encodingUnsure}
				}
			}
		}
		if above += line + "\n"; strings.Count(above, `"`)%2 == 0 || len(above) > lookAhead {
			above = ""
		}
		if line, number, err = lines.startRow(); err != nil && !errors.Is(err, io.EOF) {
			return nil, number, err
		}
	}
	err = errors.New("no header names the column " + closest.describeMissing())
	if columns.options.Format == SQLText {
		err = fmt.Errorf("%w; COPY writes a header only with its option HEADER", err)
	}
	return nil, closest.line, err
}

func (r *csvReader) readHeader(text string) error {
	names, err := r.split(text)
	r.header, r.known, r.unread = row{}, nil, nil
	r.keepBackticks = slices.Contains(names, "closes_at") && slices.Contains(names, "close_reason")
	for i, name := range names {
		r.header.cells = append(r.header.cells, cell{column: r.column(cmp.Or(name, fmt.Sprint("column ", i+1)), nil, hasExportFields(names)), text: name})
	}
	return err
}

// headerScore ranks the rows that might have been meant as the header: by known columns, and then by width.
func headerScore(header row) int {
	return len(header.cells) + maxColumns*len(slices.DeleteFunc(slices.Clone(header.cells), func(c cell) bool { return c.field == "" }))
}

func (r *csvReader) checkHeader() error {
	var blank row
	for _, c := range r.header.cells {
		blank.cells = append(blank.cells, cell{column: c.column})
	}
	for _, m := range r.options.Map {
		if blank.hasColumn(m.Column) {
			continue
		}
		if !slices.ContainsFunc(blank.cells, func(c cell) bool { return m.reachesInto(c.name) }) {
			return fmt.Errorf("the header has no column %.40q, which the option map names", m.Column)
		}
		blank.cells = append(blank.cells, cell{column: &column{name: m.Column, field: m.Field}})
	}
	switch err := cmp.Or(blank.checkColumns(r.options), blank.checkUnread(blank)); {
	case err != nil:
		return err
	case r.source.encodingUnsure:
		return errors.New("the header cannot be decoded with certainty; " + encodingHint)
	case !blank.has("currency") && r.options.Currency == "":
		return errors.New("the header has no column currency; give one for all rows with the option currency, or name the column with map")
	}
	return nil
}
