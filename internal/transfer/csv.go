package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	// maxTitleRows is how many filled lines may stand above the header.
	maxTitleRows = 50
	maxColumns   = 2000
)

var (
	errOpenQuote  = errors.New("a quote is never closed")
	errAfterQuote = errors.New(`text follows a closing quote; inside quotes, write a quote as ""`)
	errNewHeader  = errors.New("this is a second header, with other columns; import each part as a file of its own")
	errTooWide    = fmt.Errorf("the row has more than %d columns", maxColumns)
)

// csvReader splits rows itself, because encoding/csv has no bound on a row,
// takes no lone CR, and either refuses 5" in a bare field or lets an open quote run on.
type csvReader struct {
	lines     *lineReader
	separator byte
	layout    layout
	options   *Options
}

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
			if !slices.EqualFunc(texts, r.layout.columns, func(a, b string) bool { return key(a) == key(b) }) {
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
		if slices.Contains(orderFields, cmp.Or(r.options.fieldFor(text), fieldsByKey[key(text)])) {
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

// splitFrom splits the row that starts at first, and shows each further line of it to see.
func (r *csvReader) splitFrom(first *line, see func(string)) ([]string, error) {
	size := len(first.text)
	return r.split(first.text, func() (string, error) {
		l, err := r.lines.next()
		if size += len(l.text) + 1; err == nil && size > MaxRowBytes {
			err = errRowTooLong
		}
		first.doubtful = first.doubtful || l.doubtful
		see(l.text)
		return l.text, err
	})
}

// split returns a row's fields, trimmed. It calls more for each line that a quoted field goes on to.
func (r *csvReader) split(text string, more func() (string, error)) ([]string, error) {
	fields := make([]string, 0, len(r.layout.columns))
	for len(fields) < maxColumns {
		inside, quoted := strings.CutPrefix(strings.TrimLeft(text, " "), `"`)
		var content string
		if quoted {
			var err error
			if content, text, err = unquote(inside, more); err != nil {
				return fields, err
			}
		}
		bare, rest, found := strings.Cut(text, string(r.separator))
		if bare = strings.TrimSpace(bare); quoted && bare != "" {
			return fields, errAfterQuote
		}
		if fields, text = append(fields, strings.TrimSpace(content)+bare), rest; !found {
			return fields, nil
		}
	}
	return fields, errTooWide
}

// unquote reads from just after an opening quote to just after the closing one.
func unquote(text string, more func() (string, error)) (content, rest string, err error) {
	var field strings.Builder
	for {
		before, after, found := strings.Cut(text, `"`)
		field.WriteString(before)
		switch {
		case !found:
			field.WriteByte('\n')
			if text, err = more(); errors.Is(err, io.EOF) {
				return "", "", errOpenQuote
			} else if err != nil {
				return "", "", err
			}
		case strings.HasPrefix(after, `"`):
			field.WriteByte('"')
			text = after[1:]
		default:
			return field.String(), after, nil
		}
	}
}
