package app

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers is the top-level packages in the order of docs/architecture.md.
var layers = strings.Fields("cmd app demo client config web ops jobs payment store notify tracing input delayq order testenv migrations")

func TestImportsRunDownTheLayers(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "lapse/cmd/...", "lapse/client/...", "lapse/internal/...").Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list gave %q, %v", out, err)
	}
	layerOf := func(path string) string {
		layer, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(path, "lapse/"), "internal/"), "/")
		if !slices.Contains(layers, layer) {
			t.Errorf("%s is in no layer", path)
		}
		return layer
	}
	for line := range strings.Lines(string(out)) {
		paths := slices.DeleteFunc(strings.Fields(line), func(path string) bool { return !strings.HasPrefix(path, "lapse/") })
		from := layerOf(paths[0])
		for _, imported := range paths[1:] {
			to, standsAlone := layerOf(imported), slices.Contains([]string{"client", "delayq", "order"}, from)
			if slices.Index(layers, to) < slices.Index(layers, from) || standsAlone && to != from {
				t.Errorf("%s imports %s", paths[0], imported)
			}
		}
	}
}
