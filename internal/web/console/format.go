package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"lapse/internal/ops/report"
	"lapse/internal/order"
	"lapse/internal/web/messages"
)

func money(minorUnits int64, currency string) string {
	if minorUnits < 0 {
		return "−" + money(-minorUnits, currency)
	}
	return messages.Money(strconv.FormatInt(minorUnits, 10), currency)
}

func sumOfMoney(sum report.Sum, currency string) string { return largeMoney(sum.Amount, currency) }

func largeMoney(amount report.Amount, currency string) string {
	return messages.Money(amount.Int().String(), currency)
}

func share(part, all report.Sum) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part.Orders)/float64(max(all.Orders, 1)))
}

func number(n int64) string { return messages.GroupDigits(strconv.FormatInt(n, 10)) }

// moment is in UTC until the page's script moves it to the viewer's zone.
func moment(t order.Time) template.HTML { return timeElement(t, "full", "2006-01-02 15:04:05 UTC") }

func clockTime(t order.Time) template.HTML { return timeElement(t, "clock", "15:04 UTC") }

func timeElement(t order.Time, style, layout string) template.HTML {
	if t == 0 {
		return "–"
	}
	return template.HTML(fmt.Sprintf(`<time datetime="%[1]s" title="%[1]s" data-style="%s">%s</time>`, t, style, t.UTC().Format(layout)))
}

// span gives a duration in the one unit that suits it.
func (l *locale) span(d time.Duration) template.HTML {
	switch d = max(d, 0); {
	case d < 2*time.Second:
		return l.say("unit.ms", d.Milliseconds())
	case d < 2*time.Minute:
		return l.say("unit.s", strconv.FormatFloat(d.Round(100*time.Millisecond).Seconds(), 'f', -1, 64))
	case d < 2*time.Hour:
		return l.say("unit.min", int64(d.Round(time.Minute).Minutes()))
	case d < 48*time.Hour:
		return l.say("unit.h", int64(d.Round(time.Hour).Hours()))
	default:
		return l.say("unit.d", int64(d.Round(24*time.Hour).Hours()/24))
	}
}

// identifier isolates an id, so that its direction marks cannot reorder the sentence around it.
func identifier(id string) template.HTML {
	return template.HTML(`<bdi class="id">` + template.HTMLEscapeString(id) + `</bdi>`)
}

func orderLink(id string) string { return "order?id=" + url.QueryEscape(id) }

// indentJSON keeps numbers as they were written.
func indentJSON(text string) string {
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(text), "", "  ") != nil {
		return text
	}
	return strings.TrimSpace(indented.String())
}

// timeout is [locale.span] for the length of a timeout. One minute is not shown as 60 s.
func (l *locale) timeout(milliseconds int64) template.HTML {
	if milliseconds == time.Minute.Milliseconds() {
		return l.say("unit.min", 1)
	}
	return l.span(time.Duration(milliseconds) * time.Millisecond)
}

// hours has one decimal, and no minus sign on a value that rounds to zero.
func hours(n float64) string {
	text := fmt.Sprintf("%.1f", math.Abs(n))
	if text = messages.GroupDigits(text[:len(text)-2]) + text[len(text)-2:]; n <= -0.05 {
		return "−" + text
	}
	return text
}
