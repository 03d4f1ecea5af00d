package orderfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// csvReader reads the rows below a header.
type csvReader struct {
	*splitter
	*catalogue
	header row // its cells hold their columns' names
	// keepBackticks is true of Lapse's own export. Other systems put a backtick in front of what must stay text.
	keepBackticks bool
}

func (r *csvReader) next() (found row, err error) {
	for found.cells == nil && found.fault == nil {
		var first string
		if first, found.line, err = r.source.startRow(); err != nil {
			return found, err
		}
		texts, err := r.split(first)
		found.size, found.encodingUnsure = r.size, r.source.encodingUnsure
		switch {
		case errors.Is(err, errRowTooLong):
			return found, fmt.Errorf("%w; look for a quote that is never closed", err)
		case errors.Is(err, errBrokenOff):
			return found, err
		case err != nil:
			found.fault = err
		case strings.Trim(strings.Join(texts, ""), "-+") == "": // empty, or a rule across a table
		case slices.EqualFunc(texts, r.header.cells, func(text string, name cell) bool { return sameName(text, name.text) }):
		case r.looksLikeHeader(texts):
			return found, errors.New("this is a second header, with other columns; import each part as a file of its own")
		default:
			found.fault = r.fill(&found, texts)
		}
	}
	if found.fault != nil && r.source.number > found.line {
		found.fault = fmt.Errorf("%w; lines %d to %d are not imported", found.fault, found.line, r.source.number)
	}
	if found.fault != nil && r.mayBeSQLText() && strings.ContainsAny(r.lines[0], `"\`) {
		found.fault = fmt.Errorf("%w; %s", found.fault, sqlTextHint)
	}
	return found, nil
}

func (r *csvReader) mayBeSQLText() bool { return r.separator == "\t" && r.options.Format == "" }

func (r *csvReader) fill(found *row, texts []string) error {
	switch width := len(r.header.cells); {
	case len(r.lines) > 1 && r.options.Format == "" && r.looksLikeRow(r.lines[0]) && slices.ContainsFunc(r.lines[1:], r.looksLikeRow):
		return errors.New("a quoted field takes in what look like further rows; look for a stray quote, and if there is none, set the option format to csv")
	case len(texts) < width && strings.Join(texts[1:], "") == "":
		return fmt.Errorf("%.40q is all that this line has, so %w", texts[0], errNoOrder)
	case len(texts) < width:
		return fmt.Errorf("the header has %d fields and this row has only %d; look for a line break in a value, or for a footer", width, len(texts))
	case len(texts) > width:
		return fmt.Errorf("the header has %d fields and this row has %d; a value that holds %q needs quotes", width, len(texts), r.separator)
	}
	found.cells = make([]cell, 0, len(texts))
	for i, text := range texts {
		if !r.keepBackticks && strings.LastIndex(text, "`") == 0 {
			text = text[1:]
		}
		c := cell{column: r.header.cells[i].column, text: text}
		if (c.field != "" || text == `\0` && !c.ignored) && r.mayBeSQLText() && strings.Contains(text, `\`) && !strings.Contains(r.lines[0], "\t\"") && seemsEscaped(text) {
			return fmt.Errorf("%.40s: %.40q reads in two ways; if its backslashes are plain text, set the option format to csv", c.name, text)
		}
		found.cells = r.appendCell(found.cells, c)
	}
	return nil
}

// looksLikeHeader catches the start of a second file that was joined to the first.
func (r *csvReader) looksLikeHeader(texts []string) bool {
	// Reading names is slow, and a row with an amount is no header.
	if i := r.header.index("amount"); i < len(texts) && texts[i] != "" && isDigit(texts[i][0]) {
		return false
	}
	return len(slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		return !slices.Contains(orderFields, cmp.Or(r.options.mappedField(text), fieldsByKey[key(text)]))
	})) > 1
}

// looksLikeRow catches two stray quotes that pair up. That is valid CSV, but it would lose the orders between them.
func (r *csvReader) looksLikeRow(line string) bool {
	texts := strings.Split(line, r.separator)
	if len(texts) != len(r.header.cells) {
		return false
	}
	amount, currency := strings.Trim(texts[r.header.index("amount")], `"`), r.header.index("currency")
	return amount != "" && strings.Trim(amount, "0123456789.,") == "" && (currency < 0 || len(strings.Trim(texts[currency], `"`)) == len("USD"))
}
