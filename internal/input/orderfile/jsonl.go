package orderfile

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"lapse/internal/input"
)

// jsonReader reads JSON Lines. A row's keys are its columns.
type jsonReader struct {
	lines   *lineReader
	options *Options
	first   *line  // already read, to tell the format
	layout  layout // of the last row, which the next mostly shares
	unfit   error  // why that layout is refused
	unused  []string
}

func (r *jsonReader) ignored() []string { return r.unused }

func (r *jsonReader) next() (row, error) {
	if first := r.first; first != nil {
		r.first = nil
		return r.parse(*first), nil
	}
	l, err := r.lines.nextFilled()
	if err != nil {
		return row{line: r.lines.number + 1}, err
	}
	return r.parse(l), nil
}

func (r *jsonReader) parse(l line) row {
	found := row{line: l.number, size: len(l.text), doubtful: l.doubtful}
	text := l.text
	if l.doubtful {
		text = strings.ToValidUTF8(text, "\uFFFD") // harmless under a key that is ignored
	}
	object, err := input.ReadJSON([]byte(text))
	if malformed, ok := errors.AsType[*input.MalformedError](err); ok {
		found.fault = errors.New("the line " + malformed.Fault)
		return found
	}
	names := make([]string, 0, len(r.layout.columns))
	for name, value := range object.Members() {
		if len(names) == maxColumns {
			found.fault = errTooWide
			return found
		}
		content := cell{text: string(value), json: value}
		if value.Kind() == '"' {
			unquoted, _ := jsontext.AppendUnquote(nil, value) // ReadJSON has checked it
			content.text = string(unquoted)
		}
		names, found.cells = append(names, name), append(found.cells, content)
	}
	if !slices.Equal(names, r.layout.columns) {
		r.layout = newLayout(names, r.options)
		r.unfit, r.unused = r.layout.check(r.options), r.layout.addIgnored(r.unused)
	}
	found.layout, found.fault = r.layout, r.unfit
	if l.doubtful && !isASCII(strings.Join(names, "")) {
		found.fault = errors.New("a key cannot be decoded with certainty; " + encodingHint)
	}
	return found
}
