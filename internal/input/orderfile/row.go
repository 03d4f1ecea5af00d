package orderfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const maxColumns = 2000

var (
	errTooWide      = fmt.Errorf("the row has more than %d columns", maxColumns)
	errNoOrder      = errors.New("it is no order; if it is a footer, such as a count of the rows, remove it")
	errNotJSONLines = errors.New(`this is one JSON document, not one order to a line; convert a list with jq -c '.[]', ` +
		`a list under a key with jq -c '.KEY[]', and phpMyAdmin's export with jq -c '.[].data[]?'`)
	documentStart = regexp.MustCompile(`^\s*(?:[{[]\s*$|\[\s*\{)`)
)

// rowReader ends with io.EOF. After any other error, the row has only its line.
type rowReader func() (row, error)

// openRows tells the format from the first line, unless the options name it. Its error names the line.
func openRows(lines *lineReader, columns *catalogue) (rowReader, error) {
	first, number, err := lines.startRow()
	switch format := columns.options.Format; {
	case errors.Is(err, io.EOF):
		return nil, errors.New("line 1: the file is empty")
	case err != nil, documentStart.MatchString(first):
		return nil, fmt.Errorf("line %d: %w", number, cmp.Or(err, errNotJSONLines))
	case format == JSONLines, format == "" && strings.TrimSpace(first)[0] == '{':
		return (&jsonReader{columns, lines, first}).next, nil
	}
	reader, number, err := findHeader(lines, first, columns)
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", number, err)
	}
	return reader.next, nil
}

// row is one order as the file has it.
type row struct {
	line           int // where it starts
	size           int
	cells          []cell
	encodingUnsure bool  // only its ASCII can be trusted
	fault          error // if it cannot be split, or its columns are refused
}

type cell struct {
	*column
	text string
	json jsontext.Value // nil in CSV
}

func (c cell) absent() bool {
	if c.json != nil {
		return c.json.Kind() == 'n'
	}
	return c.text == "" || isNull(c.text)
}

// nothing matches zero with any currency, and how MySQL, Go, Python and people write "never".
var nothing = regexp.MustCompile(`(?i)^(?:[-:., $€£¥]*|\D{0,4}0[-0:., ]*\D{0,4}|0001-01-01\D.*|none|nil|n/a|na[nt]|no_?refund|无)$`)

// isSet reads a flag, a time or an amount.
func (c cell) isSet() bool {
	yes, isFlag := readFlag(c.text)
	return yes || !isFlag && !c.absent() && !nothing.MatchString(c.text)
}

func (r row) index(field string) int {
	return slices.IndexFunc(r.cells, func(c cell) bool { return c.field == field })
}

func (r row) has(field string) bool { return r.index(field) >= 0 }

func (r row) gives(field string) bool { return r.text(field) != "" }

// text is empty if the row has no value for the field.
func (r row) text(field string) string {
	if i := r.index(field); i >= 0 && !r.cells[i].absent() {
		return r.cells[i].text
	}
	return ""
}

func (r row) hasColumn(name string) bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return c.field != "" && sameName(c.name, name) })
}

// continues reports whether the row is only a further item of an order: it has no amount, and nothing else that is read and is new.
func (r row) continues(order row) bool {
	return !r.gives("amount") && order.gives("amount") && r.cells != nil && !slices.ContainsFunc(r.cells, func(c cell) bool {
		return c.field != "" && c.text != "" && !c.absent() && !slices.ContainsFunc(order.cells, func(first cell) bool { return first.name == c.name && first.text == c.text })
	})
}

// describeMissing goes on from "no header names the column".
func (r row) describeMissing() string {
	missing, names := "id", make([]string, len(r.cells))
	if r.has(missing) {
		missing = "amount"
	}
	for i, c := range r.cells {
		names[i] = c.name
	}
	text := fmt.Sprintf(`%[1]s; this line has %.300[2]s; name the right one with the option map, as in "%[1]s=COLUMN"`, missing, fmt.Sprintf("%.40q", names))
	if r.encodingUnsure {
		text += ", and " + encodingHint
	}
	return text
}

// checkColumns refuses two columns for one field. It also holds each value of the option unpaid to exactly one
// column: with none, paid rows would pass as open, and with several, 1 may be open in one and paid in the next.
func (r row) checkColumns(options *Options) error {
	var statuses row
	for i, c := range r.cells {
		if c.field == "status" && !statuses.hasColumn(c.name) {
			statuses.cells = append(statuses.cells, c)
		} else if c.field != "" && !slices.Contains(statusFields, c.field) && r.index(c.field) < i {
			return fmt.Errorf("both %.40q and %.40q would give %s; rename or remove one", r.cells[r.index(c.field)].name, c.name, c.field)
		}
	}
	for _, unpaid := range options.Unpaid {
		switch {
		case unpaid.Column != "" && !statuses.hasColumn(unpaid.Column):
			return fmt.Errorf("there is no status column %.40q, which the option unpaid names", unpaid.Column)
		case unpaid.Column == "" && len(statuses.cells) > 1:
			return fmt.Errorf("both %.40q and %.40q give a status, so write each value of the option unpaid as COLUMN=VALUE; %.40q has no column",
				statuses.cells[0].name, statuses.cells[1].name, unpaid.Value)
		case len(statuses.cells) == 0 && !r.has("paid_at"):
			return errors.New(`the option unpaid is set, but no column gives a status; name it with the option map, as in "status=COLUMN", or leave unpaid out`)
		}
	}
	return nil
}
