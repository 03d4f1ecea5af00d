package console

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"html/template"
	"math"
	"net/url"
	"slices"
	"strconv"
	"time"

	"lapse/internal/input"
	"lapse/internal/input/orderfile"
	"lapse/internal/ops/report"
	"lapse/internal/order"
)

// maxColumns keeps the bars of a long range wide enough to see.
const maxColumns = 92

// reports shows all currencies in a table, and one of them in depth, as sums of money cannot be mixed.
type reports struct {
	report.Report
	Query     url.Values
	Complaint *complaint

	Currency string
	Policy   order.PolicyName // empty for all
	Total    report.Total
	Daily    chart
	Paying   chart
	Timeouts []report.OtherTimeout
}

// Link leads to a page with the same days.
func (r reports) Link(page, currency string, policy order.PolicyName) string {
	query := url.Values{"from": {r.From}, "to": {r.To}, "timezone": {r.Timezone}, "currency": {currency}, "policy": {string(policy)}}
	return page + "?" + query.Encode()
}

func reportsPage(v *visit) error {
	v.liftDeadlines()
	body, status := reports{Query: v.pick("from", "to", "timezone")}, 0
	err := body.fill(v)
	if refusal, ok := errors.AsType[*order.Refusal](err); ok {
		body.Complaint = new(v.explainRefusal(refusal))
		status = body.Complaint.status
	} else if err != nil {
		return err
	}
	return v.render(page{template: "reports", status: status, Title: v.say("nav.reports"), Section: "reports", Body: body})
}

func (r *reports) fill(v *visit) (err error) {
	if r.Report, err = v.Operations.Report(v.ctx, input.FromValues(r.Query)); err != nil {
		return err
	}
	r.Query = url.Values{"from": {r.From}, "to": {r.To}, "timezone": {r.Timezone}}
	if len(r.Totals) == 0 {
		return nil
	}
	r.Currency, r.Policy = v.values.Get("currency"), order.PolicyName(v.values.Get("policy"))
	if !slices.ContainsFunc(r.Totals, r.Shows) {
		r.Currency, r.Policy = slices.MaxFunc(r.Totals, func(a, b report.Total) int { return cmp.Compare(a.Created.Orders, b.Created.Orders) }).Currency, ""
	}
	shown := r.Only(report.Group{Currency: r.Currency, Policy: r.Policy})
	for i := range shown.Totals {
		r.Total.Add(&shown.Totals[i])
	}
	r.Daily = v.chartDays(shown, r.Currency)
	first, last := usedSteps(shown)
	r.Paying = v.chartPaying(shown.TimeToPay[first : last+1])
	r.Timeouts = shown.OtherTimeouts[min(first, len(shown.OtherTimeouts)-1):min(last+2, len(shown.OtherTimeouts))]
	return nil
}

// Shows reports whether a row of the table is in the charts.
func (r reports) Shows(total report.Total) bool {
	return total.Currency == r.Currency && (r.Policy == "" || total.Policy == r.Policy)
}

// timeout words the length of one.
func (l *locale) timeout(milliseconds int64) template.HTML {
	if milliseconds == time.Minute.Milliseconds() {
		return l.say("unit.min", 1)
	}
	return l.span(time.Duration(milliseconds) * time.Millisecond)
}

func hours(n float64) string {
	text := fmt.Sprintf("%.1f", math.Abs(n))
	if text = groupDigits(text[:len(text)-2]) + text[len(text)-2:]; n <= -0.05 {
		return "−" + text
	}
	return text
}

// usedSteps spans the times in which any money came, and at least those from 5 minutes to an hour.
func usedSteps(r report.Report) (first, last int) {
	first = -1
	for i, step := range r.TimeToPay {
		isUsual := step.WithinMS != nil && 5*time.Minute.Milliseconds() <= *step.WithinMS && *step.WithinMS <= time.Hour.Milliseconds()
		if isUsual || step.Paid.Orders+step.Late.Orders > 0 {
			if last = i; first < 0 {
				first = i
			}
		}
	}
	return first, last
}

func (l *locale) chartDays(r report.Report, currency string) chart {
	from, _ := time.Parse(time.DateOnly, r.From) // The report has written these.
	dayOf := func(date string) int {
		parsed, _ := time.Parse(time.DateOnly, date)
		return int(parsed.Sub(from).Hours() / 24)
	}
	dateOf := func(day int) string { return from.AddDate(0, 0, day).Format(time.DateOnly) }
	days := dayOf(r.To) + 1
	perColumn := (days + maxColumns - 1) / maxColumns
	sums := make([]report.Outcomes, (days+perColumn-1)/perColumn)
	for i := range r.Days {
		sums[dayOf(r.Days[i].Date)/perColumn].Add(&r.Days[i].Outcomes)
	}
	rows := make([][]int64, len(sums))
	for i, sum := range sums {
		rows[i] = []int64{sum.Paid.Orders, sum.TimedOut.Orders, sum.Cancelled.Orders, sum.Pending.Orders}
	}
	c := stack([]string{"paid", "timeout", "cancelled", "pending"}, rows)
	for i, sum := range sums {
		dates := dateOf(i * perColumn)
		if perColumn > 1 {
			dates += " – " + dateOf(min((i+1)*perColumn, days)-1)
		}
		c.Columns[i].Label = l.say("chart.day", dates, sum.Created.Orders, sum.Paid.Orders, sum.TimedOut.Orders, sumOfMoney(sum.TimedOut, currency), sum.Cancelled.Orders)
	}
	c.Ticks = []template.HTML{template.HTML(dateOf(0)), template.HTML(dateOf(days - 1))}
	return c
}

func (l *locale) chartPaying(steps []report.TimeToPay) chart {
	rows := make([][]int64, len(steps))
	for i, step := range steps {
		rows[i] = []int64{step.Paid.Orders, step.Late.Orders}
	}
	c := stack([]string{"paid", "warn"}, rows)
	for i, step := range steps {
		within := l.say("reports.longer")
		if step.WithinMS != nil {
			within = l.timeout(*step.WithinMS)
		}
		c.Columns[i].Label, c.Ticks = l.say("chart.paying", within, step.Paid.Orders, step.Late.Orders), append(c.Ticks, within)
	}
	return c
}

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
