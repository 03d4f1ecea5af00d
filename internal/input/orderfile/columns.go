package orderfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

var (
	orderFields = []string{
		"id", "amount", "currency", "customer_id", "created_at", "expires_at", "timeout", "grace",
		"items", "metadata", "remind_before", "payment_check",
	}
	// exportFields are read by their own names only from a file that has them all, as Lapse's export does.
	// In another system's file, "policy" or "confirmed_at" means something else.
	exportFields = []string{"policy", "part_payments", "amount_paid", "confirmed_at"}
	// statusFields are not stored. They keep out orders that are no longer open,
	// so a file may have several columns for each.
	statusFields = []string{"status", "paid_at", "closed_at"}

	fieldsByKey = func() map[string]string {
		fields := map[string]string{}
		for _, field := range slices.Concat(orderFields, exportFields, statusFields) {
			fields[key(field)] = field
		}
		// Overlooking one of these could close a paid order.
		for field, names := range map[string]string{
			"status":    "state order_state payment_state pay_state trade_state",
			"paid_at":   "paid is_paid paid_on paid_date date_paid paid_time pay_time payment_time payment_date 支付时间 付款时间",
			"closed_at": "closed is_closed cancelled canceled is_cancelled is_canceled cancelled_at canceled_at cancel_time close_time 取消时间 关闭时间",
		} {
			for name := range strings.FieldsSeq(names) {
				fields[key(name)] = field
			}
		}
		return fields
	}()
)

// key is what is left of a name without its case, spacing and punctuation.
func key(name string) string {
	letters := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, width.Fold.String(name))
	if letters == "" {
		return strings.TrimSpace(name) // such as "#"
	}
	return letters
}

func sameName(a, b string) bool { return key(a) == key(b) }

func hasColumn(columns []string, name string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return sameName(column, name) })
}

// fieldFor is empty for a column that is ignored.
func (o *Options) fieldFor(column string, isExport bool) string {
	if hasColumn(o.Ignore, column) {
		return ""
	}
	name := key(column)
	field := cmp.Or(fieldsByKey[name], statusFieldLike(name))
	if slices.Contains(exportFields, field) && !isExport {
		field = ""
	}
	for _, mapping := range o.Map {
		if key(mapping.Column) == name {
			return mapping.Field
		}
		// A mapped column takes the place of the one that has the field's own name.
		if mapping.Field == field && !slices.Contains(statusFields, field) {
			field = ""
		}
	}
	return field
}

var (
	aboutStatus    = regexp.MustCompile(`status|状态`)
	aboutLogistics = regexp.MustCompile(`ship|fulfil|deliver|发货|物流|配送`)
)

// statusFieldLike catches names such as "Financial Status" and "Paid at (UTC)".
func statusFieldLike(name string) string {
	switch {
	case strings.HasPrefix(name, "paidat"):
		return "paid_at"
	case aboutStatus.MatchString(name) && !aboutLogistics.MatchString(name):
		return "status"
	}
	return ""
}
