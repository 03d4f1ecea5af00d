package console

import (
	"encoding/csv"
	"strconv"

	"lapse/internal/input/orderfile"
	"lapse/internal/order"
)

// downloadReport has a row for each day, currency and policy, with amounts as a spreadsheet adds them.
func downloadReport(v *visit) error {
	v.liftDeadlines()
	r, err := v.Operations.Report(v.ctx, v.fields("from", "to", "timezone", "currency", "policy"))
	if err != nil {
		return err
	}
	rows := [][]string{{"\ufeffdate", "currency", "policy"}} // Without the mark, Excel reads the file in the local code page.
	for _, name := range []string{"created", "paid", "timed_out", "cancelled", "pending"} {
		rows[0] = append(rows[0], name+"_orders", name+"_amount")
	}
	for _, day := range r.DaysByPolicy {
		row := []string{day.Date, day.Currency, orderfile.EscapeID(string(day.Policy))}
		for _, sum := range day.All() {
			whole, fraction := order.MajorUnits(sum.Amount.Int().String(), day.Currency)
			row = append(row, strconv.FormatInt(sum.Orders, 10), whole+fraction)
		}
		rows = append(rows, row)
	}
	name := "lapse-" + r.From + "-to-" + r.To
	if r.CutByRetention {
		name += "-incomplete"
	}
	v.writer.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.writer.Header().Set("Content-Disposition", `attachment; filename="`+name+`.csv"`)
	_ = csv.NewWriter(v.writer).WriteAll(rows) // The browser may have left.
	return nil
}
