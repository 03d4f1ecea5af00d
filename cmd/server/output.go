package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"lapse/internal/order"
)

type jsonFlag struct {
	JSON bool `name:"json" help:"Print JSON, for scripts."`
}

func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// table lines up its columns when it is flushed.
type table struct{ *tabwriter.Writer }

func newTable(out io.Writer) table { return table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)} }

func (t table) row(cells ...string) {
	for i := range cells {
		cells[i] = printable(cells[i])
	}
	fmt.Fprintln(t, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

// rowIfSet leaves out a row that has no value.
func (t table) rowIfSet(name, value string) {
	if value != "" {
		t.row(name, value)
	}
}

// localTime is empty for the zero time.
func localTime(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Local().Format("2006-01-02 15:04:05.000 -07:00")
}

func span(milliseconds int64) string {
	length := time.Duration(milliseconds) * time.Millisecond
	if length > time.Minute {
		length = length.Round(time.Second)
	}
	return length.String()
}

func money(minorUnits int64, currency string) string {
	whole, fraction := order.MajorUnits(fmt.Sprint(minorUnits), currency)
	return whole + fraction + " " + currency
}

// phrase joins the parts that are not empty.
func phrase(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// textIf is empty unless the condition holds.
func textIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
