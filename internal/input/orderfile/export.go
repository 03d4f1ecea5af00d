package orderfile

import (
	"encoding/json"
	"io"
	"strconv"
	"strings"

	"lapse/internal/order"
)

// Format is a kind of file.
type Format string

const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
	// SQLText is what mysql --batch and COPY write: tabs, no quotes, and escapes with a backslash. Lapse only reads it.
	SQLText Format = "sql-text"
)

// MediaType is the format's Content-Type.
func (f Format) MediaType() string {
	if f == CSV {
		return "text/csv; charset=utf-8"
	}
	return "application/x-ndjson"
}

var exportColumns = []string{
	"id", "status", "amount", "currency", "customer_id", "created_at", "expires_at", "grace", "closes_at",
	"paid_at", "closed_at", "close_reason", "payment_check", "items", "metadata", "policy", "part_payments", "amount_paid", "confirmed_at",
	"description", "return_url",
}

// exported is the API's order, and what else an import needs to make it again.
type exported struct {
	*order.Order
	Grace        string `json:"grace"`
	PaymentCheck bool   `json:"payment_check"`
}

// WriteHeader starts a file.
func (f Format) WriteHeader(out io.Writer) error {
	if f != CSV {
		return nil
	}
	return WriteColumns(out, exportColumns)
}

// WriteColumns starts a CSV file. Without the byte order mark, Excel reads it in the local code page.
func WriteColumns(out io.Writer, names []string) error {
	if _, err := io.WriteString(out, byteOrderMark); err != nil {
		return err
	}
	return WriteCells(out, names)
}

// WriteOrders adds orders to a file.
func (f Format) WriteOrders(out io.Writer, orders []order.Order) error {
	lines := json.NewEncoder(out)
	for i := range orders {
		o := exported{Order: &orders[i], Grace: orders[i].Grace().String(), PaymentCheck: orders[i].PaymentCheck}
		var err error
		if f == CSV {
			err = o.writeRow(out)
		} else {
			err = lines.Encode(o)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeRow escapes only the ids, the policy and the description: no other cell starts with text of the shop's.
func (o exported) writeRow(out io.Writer) (err error) {
	var items []byte
	if len(o.Items) > 0 {
		if items, err = json.Marshal(o.Items); err != nil {
			return err
		}
	}
	return WriteCells(out, []string{
		EscapeID(o.ID), string(o.Status), strconv.FormatInt(o.Amount, 10), o.Currency, EscapeID(string(o.CustomerID)),
		o.CreatedAt.String(), o.ExpiresAt.String(), o.Grace, o.ClosesAt.String(), timeOrEmpty(o.PaidAt), timeOrEmpty(o.ClosedAt),
		string(o.CloseReason), strconv.FormatBool(o.PaymentCheck), string(items), string(o.Metadata),
		EscapeID(string(o.Policy)), strconv.FormatBool(o.PartPayments), strconv.FormatInt(o.AmountPaid, 10), timeOrEmpty(o.ConfirmedAt),
		EscapeID(string(o.Description)), string(o.ReturnURL),
	})
}

// WriteCells adds a row. It also quotes semicolons and tabs, which encoding/csv leaves bare and some spreadsheets split at.
func WriteCells(out io.Writer, cells []string) error {
	var row strings.Builder
	for i, text := range cells {
		if i > 0 {
			row.WriteByte(',')
		}
		if strings.ContainsAny(text, ",;\t\"\r\n") || text != strings.TrimSpace(text) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		row.WriteString(text)
	}
	row.WriteByte('\n')
	_, err := io.WriteString(out, row.String())
	return err
}

func timeOrEmpty(t order.Time) string {
	if t == 0 {
		return ""
	}
	return t.String()
}
