package openapi_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"lapse/internal/order"
	"lapse/internal/web/openapi"
)

func load(t *testing.T) *openapi3.T {
	t.Helper()
	doc, err := openapi3.NewLoader().LoadFromData(openapi.Document())
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestDocumentIsValidOpenAPI(t *testing.T) {
	doc := load(t)
	if err := doc.Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	for path, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			if operation.OperationID == "" || operation.Summary == "" || len(operation.Tags) != 1 || doc.Tags.Get(operation.Tags[0]) == nil {
				t.Errorf("%s %s needs an operationId, a summary and one declared tag", method, path)
			}
		}
	}
}

func TestDocumentListsEveryEventType(t *testing.T) {
	var listed []order.EventType
	for _, name := range load(t).Components.Schemas["EventType"].Value.Extensions["x-extensible-enum"].([]any) {
		listed = append(listed, order.EventType(name.(string)))
	}
	if diff := cmp.Diff(order.EventTypes(), listed); diff != "" {
		t.Error(diff)
	}
	mapping := load(t).Components.Schemas["Event"].Value.Discriminator.Mapping
	for _, kind := range listed {
		if _, found := mapping[string(kind)]; !found {
			t.Errorf("Event's discriminator lacks %s", kind)
		}
	}
}

func TestAStrictClientSurvivesAdditions(t *testing.T) {
	schemas := load(t).Components.Schemas
	example, err := json.Marshal(schemas["OrderFields"].Value.Examples[0])
	if err != nil {
		t.Fatal(err)
	}
	grown := strings.NewReplacer(`"close_reason":null`, `"close_reason":"new","new":1`, `"sku"`, `"new":1,"sku"`).Replace(string(example))
	event := `{"id": "evt_1", "type": "%s", "timestamp": "2030-01-02T15:04:05.000Z", "actor": "new", "actor_name": null, "new": 1, "data": {"new": 1, "order": ` + grown + `}}`

	compiler := jsonschema.NewCompiler()
	decode := func(text string) any {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	if err := compiler.AddResource("urn:lapse", decode(string(openapi.Document()))); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		schema, reply string
		valid         bool
	}{
		{"OrderWithToken", grown, true},
		{"Event", fmt.Sprintf(event, "order.closed"), true},
		{"Event", fmt.Sprintf(event, "order.new"), true},
		{"Event", fmt.Sprintf(event, "order.timer"), false},
		{"Problem", `{"type": "", "title": "", "status": 409, "code": "new", "detail": "", "new": 1}`, true},
		{"CreateOrder", `{"amount": 1, "currency": "EUR", "new": 1}`, false},
	} {
		if err := compiler.MustCompile("urn:lapse#/components/schemas/" + c.schema).Validate(decode(c.reply)); (err == nil) != c.valid {
			t.Errorf("%s %s: %v", c.schema, c.reply, err)
		}
	}
}
