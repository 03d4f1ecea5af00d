package apitest

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	documentURL   = "urn:lapse:openapi"
	problemSchema = "#/components/schemas/Problem"
	problemType   = "application/problem+json"
)

// contract is a parsed OpenAPI document. kin-openapi judges statuses and
// headers. Bodies go straight to its JSON Schema validator, because kin-openapi
// would compile the schema anew for every reply.
type contract struct {
	routes []route

	mu       sync.Mutex
	compiler *jsonschema.Compiler
	schemas  map[string]*jsonschema.Schema // by JSON pointer
}

type route struct {
	routers.Route
	segments []string
}

func loadContract(document []byte) (*contract, error) {
	doc, err := openapi3.NewLoader().LoadFromData(document)
	if err != nil {
		return nil, fmt.Errorf("load the OpenAPI document: %w", err)
	}
	tree, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	if err != nil {
		return nil, fmt.Errorf("parse the OpenAPI document: %w", err)
	}
	tighten(tree)
	c := &contract{compiler: jsonschema.NewCompiler(), schemas: map[string]*jsonschema.Schema{}}
	c.compiler.DefaultDraft(jsonschema.Draft2020)
	c.compiler.AssertFormat()
	if err := c.compiler.AddResource(documentURL, tree); err != nil {
		return nil, fmt.Errorf("register the OpenAPI document: %w", err)
	}
	for _, path := range doc.Paths.InMatchingOrder() {
		item := doc.Paths.Value(path)
		for method, operation := range item.Operations() {
			c.routes = append(c.routes, route{
				Route:    routers.Route{Spec: doc, Path: path, PathItem: item, Method: method, Operation: operation},
				segments: strings.Split(path, "/"),
			})
		}
	}
	return c, nil
}

func (c *contract) check(req *http.Request, status int, header http.Header, body []byte) error {
	if req.Method == http.MethodHead {
		return nil
	}
	media := mediaType(header)
	route, known := c.findRoute(req)
	if !known {
		if status < http.StatusBadRequest || media != problemType {
			return fmt.Errorf("an undocumented route must answer with an error of type %s, not %q", problemType, media)
		}
		return c.checkBody(problemSchema, body)
	}

	err := openapi3filter.ValidateResponse(req.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: req, Route: route},
		Status:                 status,
		Header:                 header,
		Options:                &openapi3filter.Options{ExcludeResponseBody: true},
	})
	if err != nil {
		return err
	}
	response, pointer := findResponse(route, status)
	if response == nil {
		return errors.New("the status is not documented")
	}
	if len(response.Content) == 0 && len(body) == 0 {
		return nil
	}
	content := response.Content[media]
	if content == nil {
		return fmt.Errorf("the content type %q is not documented", media)
	}
	if content.Schema == nil || (media != "application/json" && !strings.HasSuffix(media, "+json")) {
		return nil
	}
	return c.checkBody(pointer+jsonPointer("content", media, "schema"), body)
}

// findRoute matches the path as it was sent, so that %2F in an id stays inside its segment.
func (c *contract) findRoute(req *http.Request) (*routers.Route, bool) {
	segments := strings.Split(req.URL.EscapedPath(), "/")
	for i := range c.routes {
		if r := &c.routes[i]; r.Method == req.Method && r.matches(segments) {
			return &r.Route, true
		}
	}
	return nil, false
}

func (r *route) matches(segments []string) bool {
	if len(segments) != len(r.segments) {
		return false
	}
	for i, want := range r.segments {
		fillsParameter := strings.HasPrefix(want, "{") && segments[i] != ""
		if !fillsParameter && segments[i] != want {
			return false
		}
	}
	return true
}

// findResponse returns what the route documents for status, and where in the document that stands.
func findResponse(route *routers.Route, status int) (response *openapi3.Response, pointer string) {
	code := strconv.Itoa(status)
	for _, key := range []string{code, code[:1] + "XX", "default"} {
		switch ref := route.Operation.Responses.Value(key); {
		case ref == nil:
		case ref.Ref != "":
			return ref.Value, ref.Ref
		default:
			return ref.Value, "#" + jsonPointer("paths", route.Path, strings.ToLower(route.Method), "responses", key)
		}
	}
	return nil, ""
}

func (c *contract) checkBody(pointer string, body []byte) error {
	schema, err := c.schema(pointer)
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("the body is not JSON: %w", err)
	}
	return schema.Validate(value)
}

func (c *contract) schema(pointer string) (*jsonschema.Schema, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if schema, ok := c.schemas[pointer]; ok {
		return schema, nil
	}
	schema, err := c.compiler.Compile(documentURL + pointer)
	if err != nil {
		return nil, fmt.Errorf("compile %s: %w", pointer, err)
	}
	c.schemas[pointer] = schema
	return schema, nil
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// jsonPointer writes keys as an RFC 6901 pointer fit for a URL's fragment.
func jsonPointer(keys ...string) string {
	var pointer strings.Builder
	for _, key := range keys {
		pointer.WriteString("/" + url.PathEscape(pointerEscaper.Replace(key)))
	}
	return pointer.String()
}

// mediaType is empty when the Content-Type is missing or malformed.
func mediaType(header http.Header) string {
	media, _, err := mime.ParseMediaType(header.Get("Content-Type"))
	if err != nil {
		return ""
	}
	return media
}
