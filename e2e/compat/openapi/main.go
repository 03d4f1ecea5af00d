// Command openapi prints the OpenAPI document that the server serves, indented so that it diffs well.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"

	"lapse/internal/web/openapi"
)

func main() {
	var indented bytes.Buffer
	if err := json.Indent(&indented, openapi.Document(), "", "  "); err != nil {
		log.Fatal(err)
	}
	if _, err := indented.WriteTo(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
