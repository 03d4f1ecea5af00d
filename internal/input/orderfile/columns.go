package orderfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	// MaxColumns bounds a header, and the different keys of JSON Lines.
	MaxColumns   = 2000
	maxNameBytes = 4 << 10
)

var (
	timeFields = []string{"created_at", "expires_at", "confirmed_at", "trade_expires_at"}
	// statusFields are not stored. They keep out orders that are no longer open, so a file may have several columns for each.
	statusFields = []string{"status", "paid_at", "closed_at"}
	allFields    = slices.Concat([]string{
		"id", "amount", "currency", "customer_id", "timeout", "grace", "items", "metadata", "remind_before", "payment_check",
		"policy", "part_payments", "amount_paid", "trade_provider", "trade_reference", "trades", "description", "return_url",
	}, timeFields, statusFields)
	// exportOnly has the keys of what Lapse's export has and an import has no use for. In another file, closes_at may be the deadline.
	exportOnly = []string{"closesat", "closereason", "held", "version", "amountrefunded"}
)

func namesAnExport(names []string) bool {
	has := func(wanted string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return key(name) == wanted })
	}
	return has("closesat") && has("closereason")
}

// fieldOf is empty if no field has this key.
func fieldOf(key string) string {
	if i := slices.IndexFunc(allFields, func(field string) bool { return strings.ReplaceAll(field, "_", "") == key }); i >= 0 {
		return allFields[i]
	}
	return ""
}

// key is what is left of a name without its case, spacing and punctuation.
func key(name string) string {
	name, _, _ = strings.Cut(name, ".$") // MongoDB's wrappers, as in _id.$oid, are not part of a name.
	letters := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name))
	if letters == "" {
		return pastable(name) // such as "#"
	}
	return letters
}

// pastable gives a name with the same key that is safe in a comma list, and between a shell's single quotes.
func pastable(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(`,'\`, r) }), " ")
}

// column is a column of CSV, or a key of JSON.
type column struct {
	name, key string
	field     string // that it gives, if any
	clockOf   string // the field whose time of day it gives, if any
	ignored   bool
	opened    bool // The option map reaches into its JSON.
	unnamed   bool
	example   string // its first value, if it is unknown
}

func (c *column) unknown() bool { return c.field == "" && c.clockOf == "" && !c.ignored }

// column returns the file's column of a name. For a nested key, outer is the column that holds it.
func (s *source) column(name string, outer *column) *column {
	if s.byName[name] == nil {
		s.byName[name] = s.newColumn(name, outer)
		s.columns = append(s.columns, s.byName[name])
	}
	return s.byName[name]
}

func (s *source) newColumn(name string, outer *column) *column {
	c := &column{name: name, key: key(name)}
	for _, m := range s.Map {
		m.apply(c)
	}
	switch own := fieldOf(c.key); {
	case slices.Contains(s.Ignore, c.key):
		c.field, c.clockOf, c.ignored = "", "", true
	case !c.unknown():
	case outer != nil: // It is read only through the option map: customer.status is no order's status.
		c.ignored = !outer.unknown()
	case (own == "description" || own == "return_url") && !s.isExport: // The buyer sees these, and a shop's column of that name may be private.
	case slices.Contains(statusFields, own) && !c.opened, own != "" && !slices.Contains(statusFields, own) && !s.maps(own):
		c.field = own
	default:
		c.ignored = name == "_id" || s.isExport && slices.Contains(exportOnly, c.key)
	}
	return c
}

func (r row) noteExamples() {
	for _, c := range r.cells {
		if c.unknown() && c.example == "" && !c.absent() {
			c.example = fmt.Sprintf("with %.40q", c.text)
		}
	}
}

// checkColumns comes after the last row, since any row of JSON may bring a new key.
func (s *source) checkColumns(idsRepeat bool) error {
	all := blankRow(s.columns)
	if len(s.columns) == 0 { // No line is JSON, and the report will say so.
		return nil
	} else if !all.has("id") || !all.has("amount") {
		return fmt.Errorf("no key gives the %s", all.describeMissing())
	}
	for _, m := range s.Map {
		if slices.Contains(s.Ignore, key(m.Column)) {
			return fmt.Errorf("the column %.40q is in both map and ignore", m.Column)
		} else if !slices.ContainsFunc(s.columns, m.gives) {
			return fmt.Errorf("the file has no column %.40q, which the option map names; check its spelling, or leave it out", m.Column)
		}
	}
	return cmp.Or(s.checkUnpaid(all), s.checkUnknown(idsRepeat))
}

// checkUnknown leaves it to the user to judge a column: no list of words could, in every language and every shop.
func (s *source) checkUnknown(idsRepeat bool) error {
	var shown, names []string
	for _, c := range s.columns {
		if c.example != "" || c.unknown() && !c.unnamed && !c.opened {
			shown, names = append(shown, fmt.Sprintf("%.40q (%s)", c.name, cmp.Or(c.example, "empty"))), append(names, pastable(c.name))
		}
	}
	if len(names) == 0 {
		return nil
	}
	itemRows := ""
	if idsRepeat { // Two items at one price differ only in such columns.
		itemRows = " Some ids come again, as with a row for each item: make sure that the amount is the order's total, and not the item's price."
	}
	if slices.ContainsFunc(names, func(name string) bool { return key(name) == "sku" }) {
		itemRows += " An order reserves stock only by its column items, which is a JSON list."
	}
	return fmt.Errorf("these columns are neither read nor ignored, so nothing was written: %s. Look in them for any sign that an order is paid, shipped, "+
		"cancelled or deleted, and for its deadline or creation time. Read such a column with the option map, as status, paid_at, closed_at, "+
		"expires_at or created_at.%s Leave the others unread with --ignore '%s'", strings.Join(shown, ", "), itemRows, strings.Join(names, ","))
}
