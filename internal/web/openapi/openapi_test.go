package openapi_test

import (
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"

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
	for _, name := range load(t).Components.Schemas["EventType"].Value.Enum {
		listed = append(listed, order.EventType(name.(string)))
	}
	if diff := cmp.Diff(order.EventTypes(), listed); diff != "" {
		t.Error(diff)
	}
}
