package apitest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const sampleDocument = `{
  "openapi": "3.1.0",
  "info": {"title": "sample", "version": "1"},
  "paths": {"/things/{id}": {"get": {
    "parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "string"}}],
    "responses": {
      "200": {"description": "", "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Thing"}}}},
      "204": {"description": ""},
      "503": {"$ref": "#/components/responses/Busy"}}}}},
  "components": {
    "responses": {"Busy": {"description": "",
      "headers": {"Retry-After": {"required": true, "schema": {"type": "integer"}}},
      "content": {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}}},
    "schemas": {
      "Thing": {"type": "object", "required": ["at"], "additionalProperties": false,
        "properties": {"at": {"type": ["string", "null"], "format": "date-time"}}},
      "Problem": {"type": "object", "required": ["code"]}}}
}`

func TestRepliesAreHeldToTheDocument(t *testing.T) {
	c, err := loadContract([]byte(sampleDocument))
	if err != nil {
		t.Fatal(err)
	}
	var (
		plain   = http.Header{"Content-Type": {"application/json; charset=utf-8"}}
		problem = http.Header{"Content-Type": {problemType}}
		busy    = http.Header{"Content-Type": {problemType}, "Retry-After": {"1"}}
	)
	for _, tc := range []struct {
		name, request string
		status        int
		header        http.Header
		body, wantErr string
	}{
		{"valid", "GET /things/1", 200, plain, `{"at":"2030-01-02T03:04:05.000Z"}`, ""},
		{"null where allowed", "GET /things/1", 200, plain, `{"at":null}`, ""},
		{"slash in an id", "GET /things/a%2Fb", 200, plain, `{"at":null}`, ""},
		{"no content", "GET /things/1", 204, nil, ``, ""},
		{"shared response", "GET /things/1", 503, busy, `{"code":"busy"}`, ""},
		{"problem on an unknown route", "GET /things/a/b", 404, problem, `{"code":"x"}`, ""},
		{"problem on an unknown method", "PUT /things/1", 405, problem, `{"code":"x"}`, ""},

		{"missing field", "GET /things/1", 200, plain, `{}`, "missing property 'at'"},
		{"extra field", "GET /things/a%2Fb", 200, plain, `{"at":null,"x":1}`, "'x' not allowed"},
		{"bad format", "GET /things/1", 200, plain, `{"at":"noon"}`, "date-time"},
		{"not JSON", "GET /things/1", 200, plain, `{"at":null} and more`, "not JSON"},
		{"undocumented status", "GET /things/1", 500, problem, `{"code":"x"}`, "status is not documented"},
		{"undocumented redirect", "GET /things/1", 301, nil, ``, "status is not documented"},
		{"undocumented content type", "GET /things/1", 200, problem, `{"at":null}`, "content type"},
		{"undocumented body", "GET /things/1", 204, plain, `{}`, "content type"},
		{"missing header", "GET /things/1", 503, problem, `{"code":"busy"}`, "Retry-After"},
		{"bad shared response", "GET /things/1", 503, busy, `{}`, "missing property 'code'"},
		{"success on an unknown route", "GET /other", 200, problem, `{"code":"x"}`, "undocumented route"},
		{"plain JSON on an unknown route", "GET /other", 404, plain, `{"code":"x"}`, "undocumented route"},
		{"bad problem on an unknown method", "PUT /things/1", 405, problem, `{}`, "missing property 'code'"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			method, path, _ := strings.Cut(tc.request, " ")
			err := c.check(httptest.NewRequest(method, path, nil), tc.status, tc.header, []byte(tc.body))
			if (err == nil) != (tc.wantErr == "") || !strings.Contains(fmt.Sprint(err), tc.wantErr) {
				t.Errorf("got error %v, want %q", err, tc.wantErr)
			}
		})
	}
}

// errorRecorder stands in for a test that is expected to fail.
type errorRecorder struct {
	testing.TB
	errors string
}

func (r *errorRecorder) Error(args ...any) { r.errors += fmt.Sprint(args...) }

func TestTransport(t *testing.T) {
	const body = `{"id":"not a whole order"}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		stream := r.URL.Path == "/stream"
		w.Header().Set("Content-Type", "application/json")
		if stream {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		fmt.Fprint(w, body)
		if stream {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	}))
	defer server.Close()

	for path, wantErr := range map[string]string{"/v1/orders/A%2F1": "missing properties", "/stream": ""} {
		recorder := &errorRecorder{TB: t}
		resp, err := (&http.Client{Transport: Transport(recorder)}).Get(server.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(io.LimitReader(resp.Body, int64(len(body))))
		resp.Body.Close()
		if err != nil || string(got) != body {
			t.Errorf("%s: read %q, %v; want the body unchanged", path, got, err)
		}
		if (recorder.errors == "") != (wantErr == "") || !strings.Contains(recorder.errors, wantErr) {
			t.Errorf("%s: the test got error %q, want %q", path, recorder.errors, wantErr)
		}
	}
}
