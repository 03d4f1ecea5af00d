package messages

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func TestEveryMessageIsTranslatedAndIsPlainText(t *testing.T) {
	arguments := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`%\S{0,4}`).FindAllString(text, -1))))
	}
	isHan := func(r rune) bool { return unicode.Is(unicode.Han, r) }
	for key, translations := range texts() {
		english, chinese := translations[0], translations[1]
		if english == "" || !strings.ContainsFunc(chinese, isHan) && !slices.Contains([]string{"backend.redis", "demo.language", "demo.number"}, key) {
			t.Errorf("%s is not translated: %q", key, translations)
		}
		if !slices.Equal(arguments(english), arguments(chinese)) {
			t.Errorf("%s has other arguments in Chinese: %q", key, translations)
		}
		// The console puts messages into pages as they are.
		if strings.ContainsAny(english+chinese, "<>&") {
			t.Errorf("%s would need escaping: %q", key, translations)
		}
	}
}

func TestPluralsNumbersAndMatching(t *testing.T) {
	english, chinese := Match("", "fr, en;q=0.5"), Match("zh-CN", "en")
	for want, got := range map[string]string{
		"1 order was extended.":       english.Say("done.extend", int64(1)),
		"1,200 orders were extended.": english.Say("done.extend", 1200),
		"Extend this order?":          english.Say("ask.extend.title", 1),
		"Pause closing?":              english.Say("ask.pause.title", 0),
		"已为 1,200 个订单延期。":             chinese.Say("done.extend", 1200),
		"Order 100%s":                 english.Say("order.title", "100%s"),
		"zh-CN":                       Match("", "zh-Hans,en;q=0.1").Tag,
		"en":                          Match("nonsense", "").Tag,
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
