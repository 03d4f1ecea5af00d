package orderfile

import (
	"errors"
	"fmt"
	"io"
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
			names, splitErr := r.split(l.text, func() (string, error) { return "", io.EOF })
			r.layout = newLayout(names, options)
			if r.layout.has("id") && r.layout.has("amount") {
				if err := r.finishHeader(l, splitErr != nil); err != nil {
					return nil, &LineError{l.number, err.Error()}
				}
				return r, nil
			}
			if score := headerScore(r.layout); score > closestScore {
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
	return nil, &LineError{closestLine, noHeaderMessage(closest, lines.charset)}
}

// headerScore ranks the lines that might have been meant as the header: by known columns, and then by width.
func headerScore(l layout) int {
	score := len(l.columns)
	for _, field := range l.fields {
		if field != "" {
			score += maxColumns
		}
	}
	return score
}

func noHeaderMessage(closest layout, charset charset) string {
	missing := "id"
	if closest.has(missing) {
		missing = "amount"
	}
	message := fmt.Sprintf(`no header names the column %[1]s; this line has %.300[2]s; name the right one with the option map, as in "%[1]s=COLUMN"`,
		missing, fmt.Sprintf("%.40q", closest.columns))
	if charset.name == unknownEncoding {
		message += ", and " + encodingHint
	}
	return message
}

// finishHeader reads the rest of a header that spans lines, and checks it against the options.
func (r *csvReader) finishHeader(first line, unfinished bool) error {
	if unfinished {
		names, err := r.splitFrom(&first, func(string) {})
		if err != nil {
			return fmt.Errorf("in the header, %w", err)
		}
		r.layout = newLayout(names, r.options)
	}
	for _, mapping := range r.options.Map {
		if !hasColumn(r.layout.columns, mapping.Column) {
			return fmt.Errorf("the header has no column %.40q, which the option map names", mapping.Column)
		}
	}
	switch err := r.layout.check(r.options); {
	case err != nil:
		return err
	case first.doubtful:
		return errors.New("the header cannot be decoded with certainty; " + encodingHint)
	case !r.layout.has("currency") && r.options.Currency == "":
		return errors.New("the header has no column currency; give one for all rows with the option currency, or name the column with map")
	}
	return nil
}
