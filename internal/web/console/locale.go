package console

import (
	"fmt"
	"html/template"
	"slices"
	"sync"

	"lapse/internal/order"
	"lapse/internal/web/messages"
)

// locale is the console in one language.
type locale struct {
	language *messages.Language
	pages    *template.Template
}

// locales maps a language's tag to its locale. The templates are parsed on first use, which most commands never reach.
var locales = sync.OnceValue(loadLocales)

func loadLocales() map[string]*locale {
	loaded := map[string]*locale{}
	for _, language := range messages.Languages() {
		l := &locale{language: language}
		l.pages, loaded[language.Tag] = parseTemplates(l), l
	}
	return loaded
}

func (v *visit) chooseLocale() *locale {
	return locales()[messages.Match(v.cookie(languageCookie), v.request.Header.Get("Accept-Language")).Tag]
}

func switchLanguage(v *visit) error {
	if tag := v.values.Get("to"); locales()[tag] != nil {
		v.setCookie(languageCookie, tag, preferenceLife)
	}
	return v.redirect(v.back())
}

// say formats a message, and escapes every argument that is not [template.HTML].
func (l *locale) say(key string, args ...any) template.HTML {
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg.(type) {
		case template.HTML, int, int64:
		default:
			args[i] = template.HTMLEscaper(arg)
		}
	}
	return template.HTML(l.language.Say(key, args...))
}

// word translates a value of an enumeration. A value without a message is shown as it is.
func (l *locale) word(set string, value any) string {
	if key := fmt.Sprint(set, ".", value); messages.Has(key) {
		return l.language.Say(key)
	}
	return fmt.Sprint(value)
}

// actor says who did something, by the name of their key if it has one.
func (l *locale) actor(actor order.Actor) template.HTML {
	if actor.Name == "" {
		return template.HTML(template.HTMLEscapeString(l.word("actor", actor.Kind)))
	}
	return l.say("order.named_actor", identifier(string(actor.Name)), l.word("actor", actor.Kind))
}
