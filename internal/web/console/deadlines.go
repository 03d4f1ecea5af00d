package console

import (
	"html/template"
	"slices"
	"strings"
	"time"

	"lapse/internal/input"
	"lapse/internal/order"
)

// foretellDeadlines says which deadlines a form would set as it is now filled in, or nothing if it sets none.
func (v *visit) foretellDeadlines(q question) template.HTML {
	field := "timeout"
	if q.Defaults.Has("by") {
		field = "by"
	} else if !q.Defaults.Has(field) {
		return ""
	}
	length, err := input.ParseTimeout(strings.TrimSpace(q.Values.Get(field)))
	if err != nil {
		return v.say("ask.deadline.unknown")
	}
	now := v.Reader.Now()
	if field == "timeout" {
		return v.say("ask.deadline.one", moment(now.Add(length)))
	}
	deadlines := make([]order.Time, len(q.Orders))
	for i := range q.Orders {
		deadlines[i] = order.ExtendBy{By: length}.Deadline(&q.Orders[i], now)
	}
	if first, last := slices.Min(deadlines), slices.Max(deadlines); last.Sub(first) >= time.Second {
		return v.say("ask.deadline.range", moment(first), moment(last))
	}
	return v.say("ask.deadline.one", moment(deadlines[0]))
}
