package orderfile

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"lapse/internal/input"
)

// maxPathBytes bounds the name of a nested key.
const maxPathBytes = 256

// jsonReader reads JSON Lines. A row's keys are its columns.
type jsonReader struct {
	*catalogue
	source *lineReader
	first  string // already read, to tell the format
}

func (r *jsonReader) next() (found row, err error) {
	line := r.first
	if r.first, found.line = "", r.source.number; line == "" {
		if line, found.line, err = r.source.startRow(); err != nil {
			return found, err
		}
	}
	found.size, found.encodingUnsure = len(line), r.source.encodingUnsure
	names, values, err := members([]byte(strings.ToValidUTF8(line, "\uFFFD"))) // That is harmless under a key that is not read.
	isExport := hasExportFields(names)
	for i, name := range names {
		if name == "_id" && slices.Contains(names, "id") { // MongoDB's own, beside the shop's
			continue
		}
		found.cells = r.appendCell(found.cells, jsonCell(r.column(name, nil, isExport), values[i]))
	}
	switch {
	case err != nil:
		found.fault = err
	case found.encodingUnsure && !isASCII(strings.Join(names, "")):
		found.fault = errors.New("a key cannot be decoded with certainty; " + encodingHint)
	case !found.has("id") && !found.has("amount") && slices.ContainsFunc(values, func(v jsontext.Value) bool { return v.Kind() == '[' && 2*len(v) > len(line) }):
		found.fault = errNotJSONLines
	case !found.has("id") || !found.has("amount"):
		found.fault = errors.New("no key gives the " + found.describeMissing())
	default:
		found.fault = found.checkColumns(r.options)
	}
	return found, nil
}

func members(object []byte) (names []string, values []jsontext.Value, err error) {
	fields, err := input.ReadJSON(object)
	if malformed, ok := errors.AsType[*input.MalformedError](err); ok {
		return nil, nil, errors.New("the line " + malformed.Fault)
	}
	for name, value := range fields.Members() {
		if names, values = append(names, name), append(values, value); len(names) > maxColumns {
			return nil, nil, errTooWide
		}
	}
	return names, values, nil
}

// jsonCell takes off the quotes of a string, and MongoDB's wrappers such as {"$date": …}.
func jsonCell(col *column, value jsontext.Value) cell {
	c := cell{column: col, text: string(value), json: value}
	if value.Kind() == '"' {
		unquoted, _ := jsontext.AppendUnquote(nil, value) // ReadJSON has checked it.
		c.text = string(unquoted)
	} else if value.Kind() == '{' && col.field != "metadata" && strings.Contains(c.text, `"$`) {
		if names, values, _ := members(value); len(names) == 1 && strings.HasPrefix(names[0], "$") {
			return jsonCell(col, values[0])
		}
	}
	return c
}

func isNested(text string) bool { return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") }

// appendCell adds a cell, and then all that is nested in it, under names such as payment.status. A list's elements share one name.
func (c *catalogue) appendCell(cells []cell, outer cell) []cell {
	if !isNested(outer.text) || !outer.expand || len(outer.name) > maxPathBytes {
		return append(cells, outer)
	}
	var values []jsontext.Value
	if outer.field == "" && json.Unmarshal([]byte(outer.text), &values) == nil {
		for _, value := range values {
			cells = c.appendCell(cells, jsonCell(outer.column, value))
		}
		return cells
	}
	names, values, err := members([]byte(outer.text))
	if outer.field != "" || err != nil {
		cells = append(cells, outer)
	}
	for i, name := range names {
		cells = c.appendCell(cells, jsonCell(c.column(outer.name+"."+name, outer.column, false), values[i]))
	}
	return cells
}
