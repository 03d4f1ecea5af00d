package orderfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"lapse/internal/input"
	"lapse/internal/order"
)

const maxColumns = 2000

var errTooWide = fmt.Errorf("the row has more than %d columns", maxColumns)

// row is one order as the file has it.
type row struct {
	line     int // where it starts
	size     int
	layout   layout
	cells    []cell
	doubtful bool
	fault    error // if the row cannot be split
}

type cell struct {
	text string
	json jsontext.Value // nil in CSV
}

func (c cell) absent() bool {
	if c.json != nil {
		return c.json.Kind() == 'n'
	}
	return c.text == "" || isNull(c.text)
}

// rowReader is a file format.
type rowReader interface {
	// next ends with io.EOF. After any other error, the row has only its line.
	next() (row, error)
	ignored() []string
}

// openRows tells the format from the first line.
func openRows(lines *lineReader, options *Options) (rowReader, *LineError) {
	first, err := lines.nextFilled()
	switch start := strings.TrimSpace(first.text); {
	case errors.Is(err, io.EOF):
		return nil, &LineError{1, "the file is empty"}
	case err != nil:
		return nil, &LineError{lines.number + 1, err.Error()}
	case start == "{", start == "[", strings.HasPrefix(start, "[{"):
		return nil, &LineError{first.number, "this is JSON, but not one order to a line; convert a list with: jq -c '.[]'"}
	case start[0] == '{':
		return &jsonReader{lines: lines, options: options, first: &first}, nil
	default:
		return newCSVReader(lines, first, options)
	}
}

// command brings a row's values into the API's forms, and then puts them through the API's checks.
func (r row) command(options *Options) (order.Import, error) {
	if r.fault != nil {
		return order.Import{}, r.fault
	}
	currency := options.Currency
	fields := input.NewRow()
	if i := slices.Index(r.layout.fields, "currency"); i >= 0 && !r.cells[i].absent() {
		currency = strings.ToUpper(r.cells[i].text)
	} else if currency != "" {
		fields.AddText("currency", currency)
	}

	status, evidence := order.Pending, ""
	for i, field := range r.layout.fields {
		var err error
		switch c := r.cells[i]; {
		case field == "":
		case r.doubtful && !isASCII(c.text):
			err = errors.New("cannot be decoded with certainty; " + encodingHint)
		case slices.Contains(statusFields, field):
			var says order.Status
			if says, err = options.statusFrom(field, r.layout.columns[i], c); says != order.Pending && status != order.Paid {
				status, evidence = says, fmt.Sprintf("%.40s is %.40q", r.layout.columns[i], c.text)
			}
		case !c.absent():
			err = options.add(fields, field, c, currency)
		}
		if err != nil {
			return order.Import{}, fmt.Errorf("%.40s: %.40q %w", r.layout.columns[i], r.cells[i].text, err)
		}
	}
	command, err := input.Import(fields, options.By)
	command.Status, command.Evidence = status, evidence
	return command, err
}

func (o *Options) add(fields *input.Fields, field string, c cell, currency string) (err error) {
	text := c.text
	switch field {
	case "id", "customer_id", "policy":
		if c.json != nil {
			return cmp.Or(checkRounding(text), fields.AddJSON(field, c.json))
		}
		text, err = readID(text)
	case "amount", "amount_paid":
		text, err = o.minorUnits(c, currency)
	case "created_at", "expires_at", "confirmed_at":
		moment, err := o.instant(text)
		fields.AddTime(field, moment)
		return err
	case "payment_check", "part_payments":
		if yes, known := readFlag(text); known {
			text = fmt.Sprint(yes)
		}
	case "remind_before":
		if !strings.HasPrefix(text, "[") {
			list, _ := json.Marshal(strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }))
			text = string(list)
		}
		return fields.AddJSON(field, jsontext.Value(text))
	case "items":
		if o.Major {
			text, err = o.minorUnitItems(text, currency)
		}
		return cmp.Or(err, fields.AddJSON(field, jsontext.Value(text)))
	case "metadata":
		return fields.AddJSON(field, jsontext.Value(text))
	}
	fields.AddText(field, text)
	return err
}
