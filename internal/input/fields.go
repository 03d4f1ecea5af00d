package input

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"lapse/internal/order"
)

// MaxFieldErrors bounds a refusal, so that it stays small whatever was sent.
const MaxFieldErrors = 20

// Fields is a set of named values: a JSON object, a query or a form. Reading a
// bad value records the fault and goes on, so that [Fields.Err] can report them
// all at once.
type Fields struct {
	// IgnoreUnknown lets fields that nobody asked for pass.
	IgnoreUnknown bool
	// UnknownHint, if set, replaces the suggestion for an unknown field.
	UnknownHint string

	members []member
	known   []string // the names asked for
	path    string   // such as "items[2]." inside a list
	faults  *[]order.FieldError
}

// member has one of json, texts and time.
type member struct {
	name  string
	json  jsontext.Value
	texts []string
	time  *time.Time
}

func newFields(members []member) *Fields {
	return &Fields{members: members, faults: new([]order.FieldError)}
}

// nested reads an object inside f, and records its faults in f.
func (f *Fields) nested(name string, members []member) *Fields {
	return &Fields{IgnoreUnknown: f.IgnoreUnknown, members: members, path: f.path + name + ".", faults: f.faults}
}

// FromValues reads a form, or anything else whose values are all text.
func FromValues(values url.Values) *Fields {
	members := make([]member, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if len(values[name]) > 0 {
			members = append(members, member{name: name, texts: values[name]})
		}
	}
	return newFields(members)
}

// ReadQuery reads a URL's query. A part that cannot be decoded is a fault,
// because dropping a filter would widen the answer.
func ReadQuery(query string) *Fields {
	values, err := url.ParseQuery(query)
	f := FromValues(values)
	if err != nil {
		f.Fail("query", "cannot be decoded ("+err.Error()+"); percent-encode its values, such as %25 for % and %3B for ;")
	}
	return f
}

// Fail records what is wrong with a field.
func (f *Fields) Fail(name, message string) {
	if !f.full() {
		*f.faults = append(*f.faults, order.FieldError{Field: f.path + name, Message: message})
	}
}

func (f *Fields) full() bool { return len(*f.faults) == MaxFieldErrors }

// Err is to be called once every field has been read. It is nil, or an
// [*order.Refusal] that lists the bad fields and those that nobody asked for.
func (f *Fields) Err() error {
	f.failUnknown()
	faults := *f.faults
	if len(faults) == 0 {
		return nil
	}
	refusal := order.Invalid(faults[0].Field, faults[0].Message)
	if len(faults) > 1 {
		refusal.Message += fmt.Sprintf(" (and %d more)", len(faults)-1)
	}
	refusal.Fields = faults
	return refusal
}

func (f *Fields) failUnknown() {
	for _, m := range f.members {
		if !f.IgnoreUnknown && !f.full() && m.present() && !slices.Contains(f.known, m.name) {
			name := clip(m.name)
			f.Fail(name, "is unknown; "+cmp.Or(f.UnknownHint, Suggest(name, f.known)))
		}
	}
}

// find is nil for a field that is absent or null.
func (f *Fields) find(name string) *member {
	if !slices.Contains(f.known, name) {
		f.known = append(f.known, name)
	}
	for i := range f.members {
		if m := &f.members[i]; m.name == name && m.present() {
			return m
		}
	}
	return nil
}

func (m *member) present() bool { return m.json.Kind() != 'n' }

// text is a string's content, or any other value as it was written.
func (m *member) text() (string, error) {
	switch {
	case len(m.texts) > 1:
		return "", errors.New("is given more than once")
	case m.json == nil:
		return m.texts[0], nil
	case m.json.Kind() == '"':
		text, err := jsontext.AppendUnquote(nil, m.json)
		return string(text), err
	default:
		return string(m.json), nil
	}
}

// Has reports whether a field is given, even if badly.
func (f *Fields) Has(name string) bool { return f.find(name) != nil }

// Require records a fault for each of the fields that is not given.
func (f *Fields) Require(names ...string) {
	for _, name := range names {
		if !f.Has(name) {
			f.Fail(name, "is required")
		}
	}
}

// Get parses a field, and is zero if that is absent or bad. The parser sees a
// JSON value that is not a string as it was written, so 12900 and "12900" are
// alike. For ids and free text use [Fields.ID] and [Fields.Text].
func Get[T any](f *Fields, name string, parse func(string) (T, error)) T {
	value, _ := lookup(f, name, parse)
	return value
}

// Optional is [Get] for a field whose zero differs from its absence.
func Optional[T any](f *Fields, name string, parse func(string) (T, error)) *T {
	if value, ok := lookup(f, name, parse); ok {
		return new(value)
	}
	return nil
}

func lookup[T any](f *Fields, name string, parse func(string) (T, error)) (T, bool) {
	var value, zero T
	m := f.find(name)
	if m == nil {
		return zero, false
	}
	text, err := m.text()
	if err == nil {
		value, err = parse(text)
	}
	if err != nil {
		f.Fail(name, err.Error())
		return zero, false
	}
	return value, true
}

// List is [Get] for a comma list, which a query may also give by repeating its name.
func List[T any](f *Fields, name string, parse func(string) ([]T, error)) []T {
	if m := f.find(name); m != nil && len(m.texts) > 1 {
		m.texts = []string{strings.Join(m.texts, ",")}
	}
	return Get(f, name, parse)
}

// ID reads an id. A JSON integer is taken digit for digit.
func (f *Fields) ID(name string) string {
	if m := f.find(name); m != nil && !m.isText() && !isDigits(strings.TrimPrefix(string(m.json), "-")) {
		f.Fail(name, `must be a string or an integer, such as "A-1001" or 1001`)
		return ""
	}
	return Get(f, name, ParseID)
}

// Text reads free text.
func (f *Fields) Text(name string) string {
	if m := f.find(name); m != nil && !m.isText() {
		f.Fail(name, "must be a string")
		return ""
	}
	return Get(f, name, ParseText)
}

func (m *member) isText() bool { return m.json == nil || m.json.Kind() == '"' }
