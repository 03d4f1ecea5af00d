package order

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

// Object is a JSON object of the shop's own, kept as compact text so that its
// numbers stay exact. The empty Object stands for {}.
type Object string

func (o Object) text() string { return cmp.Or(string(o), "{}") }

func (o Object) MarshalJSON() ([]byte, error) { return []byte(o.text()), nil }

func (o *Object) UnmarshalJSON(text []byte) error {
	*o = Object(text)
	if *o == "{}" || *o == "null" {
		*o = ""
	}
	return nil
}

// Equal ignores the order of keys and the way that strings are escaped.
func (o Object) Equal(other Object) bool {
	if o.empty() || other.empty() {
		return o.empty() == other.empty()
	}
	return o == other || o.canonical() == other.canonical()
}

func (o Object) empty() bool { return o == "" || o == "{}" }

func (o Object) canonical() Object {
	if o.empty() {
		return ""
	}
	value := jsontext.Value(o)
	if value.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false)) != nil {
		return o // not JSON, so equal only to itself
	}
	return Object(value)
}

// Payload is any JSON value of the shop's own, kept like an [Object]. The
// empty Payload stands for null.
type Payload string

func (p Payload) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(p, "null")), nil }

func (p *Payload) UnmarshalJSON(text []byte) error {
	if *p = Payload(text); *p == "null" {
		*p = ""
	}
	return nil
}

// Equal is like [Object.Equal], but null and {} differ.
func (p Payload) Equal(other Payload) bool {
	return (p == "") == (other == "") && Object(p).Equal(Object(other))
}
