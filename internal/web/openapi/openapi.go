// Package openapi holds the API's OpenAPI 3.1 document. Each YAML file
// here has some of its top-level keys.
package openapi

import (
	_ "embed"
	"sync"

	"github.com/goccy/go-yaml"
)

var (
	//go:embed openapi.yaml
	overview string
	//go:embed paths.yaml
	paths string
	//go:embed components.yaml
	components string
)

// Document returns the OpenAPI document as JSON. It is converted on first use,
// which most runs never come to.
var Document = sync.OnceValue(func() []byte {
	document, err := yaml.YAMLToJSON([]byte(overview + paths + components))
	if err != nil {
		panic("openapi: the document is not valid YAML: " + err.Error())
	}
	return document
})
