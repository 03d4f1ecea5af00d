package demo

import (
	"fmt"
	"net/http"
	"slices"

	"lapse/internal/web/messages"
)

// translator gives the page its messages in the viewer's language.
type translator struct{ Language *messages.Language }

func translatorFor(r *http.Request) translator {
	return translator{messages.Match(r.URL.Query().Get("lang"), r.Header.Get("Accept-Language"))}
}

// other is the tag of the language that the page offers to switch to.
func (s translator) other() string {
	all := messages.Languages()
	return all[(slices.Index(all, s.Language)+1)%len(all)].Tag
}

// T returns one of the demo's messages, with any values filled in.
func (s translator) T(key string, values ...any) (string, error) {
	if !s.Has(key) {
		return "", fmt.Errorf("no message %q", key)
	}
	return s.Language.Say("demo."+key, values...), nil
}

// Has reports whether there is such a message.
func (translator) Has(key string) bool { return messages.Has("demo." + key) }
