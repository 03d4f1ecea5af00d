package orderfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var errNewHeader = errors.New("this is a second header, with other columns; import each part as a file of its own")

// csvReader reads the rows below a header.
type csvReader struct {
	lines     *lineReader
	separator byte
	layout    layout
	options   *Options
}

func (r *csvReader) ignored() []string { return r.layout.addIgnored(nil) }

func (r *csvReader) next() (row, error) {
	for {
		l, err := r.lines.nextFilled()
		if err != nil {
			return row{line: r.lines.number + 1}, err
		}
		swallows := false
		texts, err := r.splitFrom(&l, func(text string) { swallows = swallows || r.looksLikeRow(text) })
		found := row{line: l.number, layout: r.layout, doubtful: l.doubtful}
		switch {
		case errors.Is(err, errRowTooLong) && r.lines.number > l.number:
			return found, fmt.Errorf("%w; look for a quote that is never closed", err)
		case errors.Is(err, errRowTooLong), errors.Is(err, errBrokenOff):
			return found, err
		case err != nil:
			found.fault = err
		case swallows:
			found.fault = errors.New("a quoted field takes in what look like further rows; look for a quote that is never closed")
		case !slices.ContainsFunc(texts, func(text string) bool { return text != "" }), slices.Equal(texts, r.layout.columns):
			continue
		case r.looksLikeHeader(texts):
			if !slices.EqualFunc(texts, r.layout.columns, sameName) {
				return found, errNewHeader
			}
			continue
		case len(texts) != len(r.layout.columns):
			found.fault = fmt.Errorf("the header has %d fields and this row has %d; a value that holds %q needs quotes",
				len(r.layout.columns), len(texts), r.separator)
		}
		if found.fault != nil && r.lines.number > l.number {
			found.fault = fmt.Errorf("%w; lines %d to %d are not imported", found.fault, l.number, r.lines.number)
		}
		found.cells = make([]cell, len(texts))
		for i, text := range texts {
			found.cells[i].text = text
			found.size += len(text)
		}
		return found, nil
	}
}

// looksLikeHeader catches the start of a second file that was joined to the first.
func (r *csvReader) looksLikeHeader(texts []string) bool {
	// Reading names is slow, and a row with an amount is no header.
	if i := slices.Index(r.layout.fields, "amount"); i < len(texts) && texts[i] != "" && isDigit(texts[i][0]) {
		return false
	}
	named := 0
	for _, text := range texts {
		if slices.Contains(orderFields, cmp.Or(r.options.fieldFor(text, false), fieldsByKey[key(text)])) {
			named++
		}
	}
	return named > 1
}

// looksLikeRow catches two stray quotes that pair up, which is valid CSV.
func (r *csvReader) looksLikeRow(text string) bool {
	if strings.Count(text, string(r.separator)) != len(r.layout.columns)-1 {
		return false
	}
	amount := strings.Trim(strings.Split(text, string(r.separator))[slices.Index(r.layout.fields, "amount")], `" `)
	return amount != "" && strings.Trim(amount, "0123456789.,") == ""
}
