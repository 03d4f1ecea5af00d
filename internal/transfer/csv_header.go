package transfer

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// maxTitleRows is how many filled lines may stand above the header.
const maxTitleRows = 50

// newCSVReader finds the header: the first line that names id and amount.
func newCSVReader(lines *lineReader, first line, options *Options) (*csvReader, *LineError) {
	var closest layout
	closestLine, closestScore := first.number, -1
	for l, tried := first, 0; tried <= maxTitleRows; tried++ {
		for _, separator := range []byte(",;\t") {
			r := &csvReader{lines: lines, separator: separator, options: options}
			// One line only, so that a stray quote in a title cannot swallow the header.
			names, err := r.split(l.text, func() (string, error) { return "", io.EOF })
			r.layout = newLayout(names, options)
			if r.has("id") && r.has("amount") {
				return r, r.finishHeader(l, err)
			}
			score := len(names)
			for _, field := range r.layout.fields {
				score += min(len(field), 1) * maxColumns
			}
			if score > closestScore {
				closest, closestLine, closestScore = r.layout, l.number, score
			}
		}
		var err error
		if l, err = lines.nextFilled(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, &LineError{lines.number + 1, err.Error()}
		}
	}
	missing := "id"
	if slices.Contains(closest.fields, missing) {
		missing = "amount"
	}
	message := fmt.Sprintf(`no header names the column %[1]s; this line has %.300[2]s; name the right one with the option map, as in "%[1]s=COLUMN"`,
		missing, fmt.Sprintf("%.40q", closest.columns))
	if lines.charset.name == unknownEncoding {
		message += ", and " + encodingHint
	}
	return nil, &LineError{closestLine, message}
}

func (r *csvReader) has(field string) bool { return slices.Contains(r.layout.fields, field) }

func (r *csvReader) finishHeader(l line, splitErr error) *LineError {
	options := r.options
	fail := func(format string, args ...any) *LineError { return &LineError{l.number, fmt.Sprintf(format, args...)} }
	if splitErr != nil {
		names, err := r.splitFrom(&l, func(string) {})
		if err != nil {
			return fail("in the header, %v", err)
		}
		r.layout = newLayout(names, options)
	}
	for _, mapping := range options.Map {
		if !hasColumn(r.layout.columns, mapping.Column) {
			return fail("the header has no column %.40q, which the option map names", mapping.Column)
		}
	}
	switch err := r.layout.check(options); {
	case err != nil:
		return fail("%v", err)
	case l.doubtful:
		return fail("the header cannot be decoded with certainty; " + encodingHint)
	case !r.has("currency") && options.Currency == "":
		return fail("the header has no column currency; give one for all rows with the option currency, or name the column with map")
	}
	return nil
}
