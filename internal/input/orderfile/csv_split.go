package orderfile

import (
	"errors"
	"io"
	"strings"
)

var (
	errOpenQuote  = errors.New("a quote is never closed")
	errAfterQuote = errors.New(`text follows a closing quote; inside quotes, write a quote as ""`)
)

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
//
// encoding/csv would not do: it has no bound on a row, takes no lone CR, and
// either refuses 5" in a bare field or lets an open quote run on.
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
		fields = append(fields, strings.TrimSpace(content)+bare)
		if !found {
			return fields, nil
		}
		text = rest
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
