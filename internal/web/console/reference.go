package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"lapse/internal/web/openapi"
)

// ordered is a JSON object that keeps its members in the author's order.
type ordered[T any] []named[T]

type named[T any] struct {
	Name  string
	Value T
}

func (o *ordered[T]) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		member := named[T]{Name: fmt.Sprint(name)}
		if err := decoder.Decode(&member.Value); err != nil {
			return err
		}
		*o = append(*o, member)
	}
	return nil
}

// reference is the parts of the OpenAPI document that the page shows.
type reference struct {
	Info            struct{ Summary, Description string }
	Tags            []topic
	Paths, Webhooks ordered[ordered[json.RawMessage]]
	Components      struct {
		SecuritySchemes map[string]struct{ Description string }
		Parameters      map[string]parameter
		Responses       map[string]payload
		Schemas         ordered[schema]
	}
}

type topic struct {
	Name, Description string
	Operations        []operation `json:"-"`
}

type operation struct {
	Method, Path                      string `json:"-"`
	OperationID, Summary, Description string
	Tags                              []string
	Parameters                        []parameter
	RequestBody                       payload
	Responses                         ordered[payload]
}

type parameter struct {
	Ref                   string `json:"$ref"`
	Name, In, Description string
	Required              bool
	Schema                schema
}

type payload struct {
	Ref         string `json:"$ref"`
	Description string
	Content     map[string]struct{ Schema schema }
}

type schema struct {
	Ref            string `json:"$ref"`
	Description    string
	Type, Const    json.RawMessage
	Enum, Examples []json.RawMessage
	Known          []json.RawMessage `json:"x-extensible-enum"`
	Required       []string
	Properties     ordered[schema]
	Items          *schema
	OneOf, AllOf   []schema
}

// Target names the schema that this one refers to.
func (s schema) Target() string {
	if s.Ref == "" {
		return ""
	}
	return path.Base(s.Ref)
}

// Kind is the values that the schema allows, or else its types.
func (s schema) Kind() string {
	kind := cmp.Or(string(s.Const), string(s.Type))
	if values := slices.Concat(s.Enum, s.Known); len(values) > 0 {
		kind = fmt.Sprintf("%s", values)
	}
	return strings.Join(strings.FieldsFunc(kind, func(r rune) bool { return strings.ContainsRune(`[]", `, r) }), " | ")
}

func (s schema) Requires(name string) bool { return slices.Contains(s.Required, name) }

func (s schema) Example() string {
	if len(s.Examples) == 0 {
		return ""
	}
	return indentJSON(string(s.Examples[0]))
}

// Expand spares the reader a trail of links: it brings in the fields of the
// schemas that s is made of, and a description for each field that has none.
func (r *reference) Expand(s schema) schema {
	s = r.follow(s)
	var inherited ordered[schema]
	for _, part := range s.AllOf {
		part = r.Expand(part)
		inherited, s.Required = append(inherited, part.Properties...), slices.Concat(s.Required, part.Required)
	}
	s.Properties, s.AllOf = slices.Concat(inherited, s.Properties), nil
	for i := range s.Properties {
		field := &s.Properties[i].Value
		field.Description = cmp.Or(field.Description, r.follow(*field).Description)
	}
	return s
}

func (r *reference) follow(s schema) schema {
	name := s.Target()
	for _, target := range r.Components.Schemas {
		if target.Name == name {
			return target.Value
		}
	}
	return s
}

var loadReference = sync.OnceValues(func() (*reference, error) {
	r := new(reference)
	if err := json.Unmarshal(openapi.Document(), r); err != nil {
		return nil, err
	}
	for _, route := range slices.Concat(r.Paths, r.Webhooks) {
		if err := r.addRoute(route.Name, route.Value); err != nil {
			return nil, fmt.Errorf("%s: %w", route.Name, err)
		}
	}
	return r, nil
})

func (r *reference) addRoute(route string, members ordered[json.RawMessage]) error {
	var shared []parameter
	if i := slices.IndexFunc(members, func(m named[json.RawMessage]) bool { return m.Name == "parameters" }); i >= 0 {
		if err := json.Unmarshal(members[i].Value, &shared); err != nil {
			return err
		}
	}
	for _, member := range members {
		op := operation{Method: strings.ToUpper(member.Name), Path: route}
		if !slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, op.Method) {
			continue
		}
		if err := json.Unmarshal(member.Value, &op); err != nil {
			return err
		}
		op.Parameters = slices.Concat(shared, op.Parameters)
		for i, p := range op.Parameters {
			if p.Ref != "" {
				op.Parameters[i] = r.Components.Parameters[path.Base(p.Ref)]
			}
		}
		for i, response := range op.Responses {
			if ref := response.Value.Ref; ref != "" {
				op.Responses[i].Value = r.Components.Responses[path.Base(ref)]
			}
		}
		for i := range r.Tags {
			if slices.Contains(op.Tags, r.Tags[i].Name) {
				r.Tags[i].Operations = append(r.Tags[i].Operations, op)
			}
		}
	}
	return nil
}

func referencePage(v *visit) error {
	r, err := loadReference()
	if err != nil {
		return err
	}
	return v.render(page{template: "reference", Title: v.say("api.title"), Section: "api", Body: r})
}
