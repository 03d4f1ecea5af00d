package console

import (
	"html/template"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

var markdownRenderer = goldmark.New(goldmark.WithExtensions(extension.Table))

// markdown renders a description from the OpenAPI document. goldmark lets no raw HTML through.
func markdown(source string) (template.HTML, error) {
	var html strings.Builder
	err := markdownRenderer.Convert([]byte(source), &html)
	return template.HTML(html.String()), err
}
