package demo

import (
	"regexp"
	"slices"
	"testing"
)

func TestBothLanguagesTakeTheSameValues(t *testing.T) {
	verb := regexp.MustCompile(`%.`)
	for key, p := range phrases {
		if p.english == "" || p.chinese == "" || !slices.Equal(verb.FindAllString(p.english, -1), verb.FindAllString(p.chinese, -1)) {
			t.Errorf("%s: %q and %q do not match", key, p.english, p.chinese)
		}
	}
}
