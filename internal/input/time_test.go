package input

import (
	"regexp"
	"testing"
)

// The form is checked by hand for speed. These patterns are RFC 3339's grammar.
func FuzzTimeFormIsTheGrammars(f *testing.F) {
	dateAndClock := regexp.MustCompile(`(?s)^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d(?:\.\d+)?)(.*)$`)
	utcOffset := regexp.MustCompile(`^([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d)$`)
	for _, rest := range []string{"", "Z", "z", ".5Z", ".Z", ",5Z", ".123456+23:59", "+24:00", "-08:60", "+0800", " 08:00", "+##:##"} {
		f.Add("2030-01-02T15:04:05" + rest)
	}
	f.Add("2030-01-02 5:04:05Z")
	f.Add("####-##-##t##:##:##Z")
	f.Fuzz(func(t *testing.T, text string) {
		date, clock, offset, ok := splitTime(text)
		want := dateAndClock.FindStringSubmatch(text)
		if ok != (want != nil && len(text) <= maxScalarBytes) || ok && [3]string{date, clock, offset} != [3]string(want[1:]) {
			t.Errorf("%q gave %q, %q, %q, %v; want %q", text, date, clock, offset, ok, want)
		}
		if isOffset(offset) != utcOffset.MatchString(offset) {
			t.Errorf("isOffset(%q) is %v", offset, isOffset(offset))
		}
	})
}
