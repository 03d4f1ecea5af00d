package apitest

import (
	"slices"
	"strings"
)

// tighten closes the document's schemas, which are published open so that clients survive an addition.
// A test so fails on any field or value that is not documented.
func tighten(document any) {
	components := document.(map[string]any)["components"].(map[string]any)
	for name, schema := range components["schemas"].(map[string]any) {
		// These are only a part of another schema, which is closed in their place.
		isVariant := strings.HasSuffix(name, "Event") && name != "Event" && name != "TestEvent"
		closeSchema(schema, isVariant || name == "OrderFields")
	}
}

func closeSchema(node any, isPart bool) {
	schema, ok := node.(map[string]any)
	if !ok {
		return
	}
	if known, ok := schema["x-extensible-enum"]; ok {
		schema["enum"] = known
	}
	types, _ := schema["type"].([]any)
	properties, hasProperties := schema["properties"].(map[string]any)
	isObject := schema["type"] == "object" || slices.Contains(types, "object")
	if !isPart && (isObject && hasProperties || schema["allOf"] != nil) {
		schema["unevaluatedProperties"] = false
	}
	closeSchema(schema["items"], false)
	for _, property := range properties {
		closeSchema(property, false)
	}
}
