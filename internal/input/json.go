package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deep a body may nest, counting the body itself.
const MaxDepth = 32

const (
	byteOrderMark = "\uFEFF"
	jsonSpace     = " \t\r\n"
)

// MalformedError refuses text that is not one JSON object. It is safe to show to the caller.
type MalformedError struct {
	// Fault reads on from the name of the text, as in "is not valid JSON: …".
	Fault string
}

func (e *MalformedError) Error() string { return "The body " + e.Fault + "." }

// ReadJSON reads a body that is one JSON object. Nothing, null and [] (which is
// how PHP writes an empty object) all stand for {}. The error is a
// [*MalformedError].
func ReadJSON(body []byte) (*Fields, error) {
	body = bytes.TrimPrefix(body, []byte(byteOrderMark))
	if text := bytes.Trim(body, jsonSpace); len(text) == 0 || string(text) == "null" {
		return newFields(nil), nil
	}
	members, err := split(body)
	if err != nil {
		return nil, &MalformedError{Fault: "is not valid JSON: " + describeSyntax(err)}
	}
	if !isObject(body) {
		return nil, &MalformedError{Fault: `must be a JSON object, such as {"name": "value"}`}
	}
	return newFields(members), nil
}

func isObject(value jsontext.Value) bool {
	return value.Kind() == '{' || (value.Kind() == '[' && isEmpty(value))
}

// isEmpty takes a valid object or array.
func isEmpty(value jsontext.Value) bool {
	return len(bytes.Trim(bytes.Trim(value, jsonSpace)[1:], jsonSpace)) == 1
}

// split checks that text is one JSON value, and returns what is directly inside it.
// The members of an array have no name.
func split(text []byte) ([]member, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	outer, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	named := outer.Kind() == '{'
	var members []member
	for decoder.StackDepth() > 0 {
		if next := decoder.PeekKind(); next == '}' || next == ']' {
			if _, err := decoder.ReadToken(); err != nil {
				return nil, err
			}
			break
		}
		var m member
		if named {
			name, err := decoder.ReadToken()
			if err != nil {
				return nil, err
			}
			m.name = name.String()
		}
		start := decoder.InputOffset()
		if err := skipMember(decoder); err != nil {
			return nil, err
		}
		m.json = bytes.TrimLeft(text[start:decoder.InputOffset()], jsonSpace+":,")
		members = append(members, m)
	}
	if end := decoder.InputOffset(); len(bytes.TrimLeft(text[end:], jsonSpace)) > 0 {
		return nil, fmt.Errorf("more follows the value that ends at byte %d", end)
	}
	return members, nil
}

// skipMember goes token by token, so that it stops as soon as nesting is too deep.
func skipMember(decoder *jsontext.Decoder) error {
	for {
		if _, err := decoder.ReadToken(); err != nil {
			return err
		}
		switch depth := decoder.StackDepth(); {
		case depth > MaxDepth:
			return fmt.Errorf("it nests more than %d levels deep", MaxDepth)
		case depth <= 1:
			return nil
		}
	}
}

func describeSyntax(err error) string {
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "it ends too soon"
	case !errors.As(err, &syntax):
		return err.Error()
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Sprintf("the key %q appears twice", clip(syntax.JSONPointer.LastToken()))
	default:
		return fmt.Sprintf("%v, at byte %d", syntax.Err, syntax.ByteOffset)
	}
}
