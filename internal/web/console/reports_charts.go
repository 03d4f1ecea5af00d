package console

import (
	"html/template"
	"time"

	"lapse/internal/ops/report"
)

// maxColumns keeps the bars of a long range wide enough to see.
const maxColumns = 92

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
