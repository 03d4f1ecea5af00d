package orderfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// maxIgnored bounds the names in a report.
const maxIgnored = 100

// layout is what each column of a file holds.
type layout struct {
	columns []string
	fields  []string // empty where the column is ignored
}

func newLayout(columns []string, options *Options) layout {
	l := layout{columns: columns, fields: make([]string, len(columns))}
	isExport := !slices.ContainsFunc(exportFields, func(field string) bool { return !slices.Contains(columns, field) })
	for i, column := range columns {
		l.fields[i] = options.fieldFor(column, isExport)
	}
	return l
}

func (l layout) has(field string) bool { return slices.Contains(l.fields, field) }

// addIgnored adds the names that are not yet in ignored.
func (l layout) addIgnored(ignored []string) []string {
	for i, column := range l.columns {
		if l.fields[i] != "" || len(ignored) == maxIgnored {
			continue
		}
		if column = fmt.Sprintf("%.64s", column); column == "" {
			column = fmt.Sprintf("column %d", i+1)
		}
		if !slices.Contains(ignored, column) {
			ignored = append(ignored, column)
		}
	}
	return ignored
}

// These match a name's key. These columns may mean a payment or a deadline, so the user must map or ignore them.
var (
	aboutPayment = regexp.MustCompile(`(?:^|[^n]|[^u]n)pa(?:id|yed)|^(?:is)?unpaid$|^(?:has|is|gmt)pay(?:ment)?$|(?:date|time)(?:of)?pay(?:ment)?(?:utc|gmt)?$|` +
		`pay(?:ment)?(?:(?:at|on|ts|dt|time)(?:utc|gmt|local|ms)?$|date|timestamp|flag|received|success|complete|confirmed)|` +
		`是否(?:支付|付款)|(?:支付|付款|到账)(?:成功|完成)?(?:日期|时间)|已(?:支付|付)|实付|实收`)
	aboutDeadline = regexp.MustCompile(`expir|deadline|timeout|^ttl|due(?:at|date|time|on|by)|^(?:pay|payment)?due$|` +
		`clos(?:e|es|ing)(?:at|on|date|time)|^auto(?:close|cancel)|valid(?:until|till|thru|to$)|^pay(?:by$|before|until)|过期|截止|到期|超时|失效|有效期`)
	aboutOtherDeadline = regexp.MustCompile(`card|coupon|voucher|warranty|优惠券`)
)

// check refuses columns that could make an order close by mistake.
func (l layout) check(options *Options) error {
	return cmp.Or(l.clash(), l.overlooked(options), l.checkUnpaid(options))
}

// clash refuses two columns for one field.
func (l layout) clash() error {
	for i, field := range l.fields {
		if field == "" || slices.Contains(statusFields, field) {
			continue
		}
		if first := slices.Index(l.fields, field); first < i {
			return fmt.Errorf("both %.40q and %.40q would give %s; rename or remove one", l.columns[first], l.columns[i], field)
		}
	}
	return nil
}

// overlooked refuses a column that seems to matter, and is neither read nor ignored on purpose.
func (l layout) overlooked(options *Options) error {
	hasDeadline := l.has("expires_at") || l.has("timeout")
	for i, column := range l.columns {
		if l.fields[i] != "" {
			continue
		}
		switch name := key(column); {
		case hasColumn(options.Ignore, column):
		case aboutPayment.MatchString(name):
			return fmt.Errorf(`the column %.40[1]q may show that an order is paid; read it with the option map, as in "paid_at=%.40[1]s", `+
				`or as in "amount_paid=%.40[1]s" if it holds what is paid of an open order; or name it in the option ignore`, column)
		case !hasDeadline && aboutDeadline.MatchString(name) && !aboutLogistics.MatchString(name) && !aboutOtherDeadline.MatchString(name):
			return fmt.Errorf(`the column %.40[1]q may hold the deadline; read it with the option map, as in "expires_at=%.40[1]s", `+
				"or name it in the option ignore to use the default timeout", column)
		}
	}
	return nil
}

// checkUnpaid holds each value of the option unpaid to exactly one column. With
// none, paid rows would pass as open; with several, 1 may be open in one and paid in the next.
func (l layout) checkUnpaid(options *Options) error {
	columns := l.statusColumns()
	for _, unpaid := range options.Unpaid {
		switch {
		case unpaid.Column != "":
			if !hasColumn(columns, unpaid.Column) {
				return fmt.Errorf("there is no status column %.40q, which the option unpaid names", unpaid.Column)
			}
		case len(columns) > 1:
			return fmt.Errorf("both %.40q and %.40q give a status, so write each value of the option unpaid as COLUMN=VALUE; %.40q has no column",
				columns[0], columns[1], unpaid.Value)
		case len(columns) == 0 && !l.has("paid_at"):
			return errors.New(`the option unpaid is set, but no column gives a status; name it with the option map, as in "status=COLUMN", or leave unpaid out`)
		}
	}
	return nil
}

func (l layout) statusColumns() (columns []string) {
	for i, field := range l.fields {
		if field == "status" {
			columns = append(columns, l.columns[i])
		}
	}
	return columns
}
