package input

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	// maxEchoRunes bounds how much of a user's field name comes back in an error.
	maxEchoRunes = 64
	// closeEnough is how many edits from a known name still count as a typo.
	closeEnough = 2
)

func clip(name string) string {
	if clipped := fmt.Sprintf("%.*s", maxEchoRunes, name); clipped != name {
		return clipped + "…"
	}
	return name
}

// Suggest tells the sender of an unknown name what would have worked.
func Suggest(name string, known []string) string {
	name = strings.ToLower(name)
	best, bestEdits := "", closeEnough+1
	for _, candidate := range known {
		edits := levenshtein.ComputeDistance(name, candidate)
		if strings.HasPrefix(name, candidate+"_") || strings.HasPrefix(candidate, name+"_") {
			edits = min(edits, closeEnough)
		}
		// Any two very short names are within a few edits of each other.
		if edits < bestEdits && edits < len(candidate) {
			best, bestEdits = candidate, edits
		}
	}
	switch {
	case best != "":
		return "did you mean " + best + "?"
	case len(known) == 0:
		return "none is expected here"
	default:
		return "the known names are " + strings.Join(known, ", ")
	}
}
