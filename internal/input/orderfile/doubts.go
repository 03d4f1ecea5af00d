package orderfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Doubt is a reason to distrust even the rows that passed. A warning puts it in words.
type Doubt string

const (
	MajorAmounts     Doubt = "major_amounts"
	ContradictedRows Doubt = "contradicted_rows"
	RepeatedIDs      Doubt = "repeated_ids"
	UnreadColumns    Doubt = "unread_columns"
	MissingStatus    Doubt = "missing_status"
	RoundedIDs       Doubt = "rounded_ids"
)

var doubtWarnings = map[Doubt]string{
	MajorAmounts:     "Some amounts have decimals, so the others may be in major units too. They were read as minor units; the option amounts says which they are.",
	ContradictedRows: "Some ids come as open and later as paid or closed, so the file may be a history of orders rather than a list of open ones.",
	RepeatedIDs:      "Some ids come again with other content, so the file may have a row for each item rather than for each order.",
	UnreadColumns:    "A column that is not read seems to matter. The errors name it: map it or ignore it.",
	RoundedIDs:       "Every long id has only zeros after its 15th digit, as if a spreadsheet had rounded it.",
}

// notes is what the rows so far say about their file.
type notes struct {
	doubts                            map[Doubt]bool
	sawStatus, sawFraction, sawZeroes bool
	longIDs, roundIDs                 int
	// unmatched holds the mappings whose column no row has had yet. A CSV header is refused for that.
	unmatched []Mapping
}

func (n *notes) add(r row, e entry) {
	const spreadsheetDigits = 15
	n.unmatched = slices.DeleteFunc(n.unmatched, func(m Mapping) bool { return r.hasColumn(m.Column) })
	n.sawStatus = n.sawStatus || r.has("status")
	// With amounts=minor, 129.00 is accepted. If the file also has 59.90, its amounts are probably in major units.
	n.sawFraction = n.sawFraction || errors.Is(e.fault, errNotMinor)
	n.sawZeroes = n.sawZeroes || e.fault == nil && strings.ContainsAny(r.text("amount"), ".,")
	_, isUnread := errors.AsType[*unreadColumn](e.fault)
	switch id := e.command.ID; {
	case isUnread:
		n.doubts[UnreadColumns] = true
	case errors.Is(e.fault, errNoUnit), n.sawFraction && n.sawZeroes:
		n.doubts[MajorAmounts] = true
	case e.fault == nil && len(id) > spreadsheetDigits && strings.Trim(id, "0123456789") == "":
		if n.longIDs++; strings.Trim(id[spreadsheetDigits:], "0") == "" {
			n.roundIDs++
		}
	}
}

// warn adds the warnings to a report. It leaves out the doubts if no order was created.
func (p *parser) warn(report *Report) {
	n, guess := p.notes, p.lines.guess
	report.IgnoredColumns = append([]string{}, p.unread...)
	warn := func(is bool, format string, args ...any) {
		if is {
			report.Warnings = append(report.Warnings, fmt.Sprintf(format, args...))
		}
	}
	warn(guess != "", "The file was read as GB18030, which gives %.20q. If that is wrong, %s.", guess, encodingHint)
	warn(len(p.repeats.seen) == maxRemembered && report.DryRun, "A dry run finds repeats of the first %d ids only.", maxRemembered)
	if report.Created == 0 {
		return
	}
	warn(len(p.options.Unpaid) > 0 && !n.sawStatus, `The option unpaid was not used, as no column gives a status. If one does, name it with the option map, as in "status=COLUMN".`)
	for _, mapping := range n.unmatched {
		warn(true, "No row has the key %.40q, which the option map names. Check its spelling.", mapping.Column)
		n.doubts[MissingStatus] = n.doubts[MissingStatus] || mapping.Field == "status" // Any other may well be absent, as paid_at is from open orders.
	}
	n.doubts[RoundedIDs] = n.longIDs > 2 && n.roundIDs == n.longIDs
	for _, doubt := range slices.Sorted(maps.Keys(n.doubts)) {
		if n.doubts[doubt] {
			report.Doubts = append(report.Doubts, doubt)
			warn(doubtWarnings[doubt] != "", "%s", doubtWarnings[doubt])
		}
	}
}
