package console

import (
	"strconv"

	"lapse/internal/input/orderfile"
	"lapse/internal/ops/report"
	"lapse/internal/order"
)

// downloadReport has a row for each day, currency and policy.
func downloadReport(v *visit) error {
	columns := append([]string{"date", "currency", "policy"}, sumColumns("created", "paid", "timed_out", "cancelled", "pending")...)
	return v.downloadTable("lapse", append(columns, "charged", "refunded", "kept"), func(r report.Report) (rows [][]string) {
		for _, day := range r.DaysByPolicy {
			row := append([]string{day.Date, day.Currency, orderfile.EscapeID(string(day.Policy))}, sumCells(day.Currency, day.All()...)...)
			for _, amount := range []report.Amount{day.Charged, day.Refunded, day.Kept} {
				row = append(row, order.Decimal(amount.Int().String(), day.Currency))
			}
			rows = append(rows, row)
		}
		return rows
	})
}

// downloadTimeouts has a row for each currency and other timeout.
func downloadTimeouts(v *visit) error {
	columns := append([]string{"currency", "timeout_seconds", "stock_hours_freed"}, sumColumns("lost", "kept")...)
	return v.downloadTable("lapse-timeouts", columns, func(r report.Report) (rows [][]string) {
		for _, t := range r.OtherTimeouts {
			row := []string{t.Currency, strconv.FormatInt(t.TimeoutMS/1000, 10), strconv.FormatFloat(t.StockHoursFreed, 'f', 2, 64)}
			rows = append(rows, append(row, sumCells(t.Currency, &t.Lost, &t.Kept)...))
		}
		return rows
	})
}

func sumColumns(names ...string) (columns []string) {
	for _, name := range names {
		columns = append(columns, name+"_orders", name+"_amount")
	}
	return columns
}

// sumCells has amounts as a spreadsheet adds them.
func sumCells(currency string, sums ...*report.Sum) (cells []string) {
	for _, sum := range sums {
		cells = append(cells, strconv.FormatInt(sum.Orders, 10), order.Decimal(sum.Amount.Int().String(), currency))
	}
	return cells
}

func (v *visit) downloadTable(name string, columns []string, rowsOf func(report.Report) [][]string) error {
	v.liftDeadlines()
	r, err := v.Operations.Report(v.ctx, v.fields("from", "to", "timezone", "currency", "policy", "no_policy"))
	if isRefusal(err) {
		return reportsPage(v) // It has the form, to correct.
	} else if err != nil {
		return err
	}
	if name += "-" + r.From + "-to-" + r.To; r.CutByRetention {
		name += "-incomplete"
	}
	v.writer.Header().Set("Content-Type", orderfile.CSV.MediaType())
	v.writer.Header().Set("Content-Disposition", `attachment; filename="`+name+`.csv"`)
	_ = orderfile.WriteColumns(v.writer, columns) // The browser may have left.
	for _, row := range rowsOf(r) {
		_ = orderfile.WriteCells(v.writer, row)
	}
	return nil
}
