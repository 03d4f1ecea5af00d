package console

import (
	"cmp"
	"errors"
	"net/url"
	"slices"

	"lapse/internal/input"
	"lapse/internal/ops/report"
	"lapse/internal/order"
)

// reports shows all currencies in a table, and one of them in depth, as sums of money cannot be mixed.
type reports struct {
	report.Report
	Query     url.Values
	Complaint *complaint

	report.Filter
	// IsPicked is true if the viewer has chosen the filter, which then applies to downloads too.
	IsPicked bool
	Total    report.Total
	Daily    chart
	Paying   chart
	Timeouts []report.OtherTimeout
}

// Link leads to a page with the same days.
func (r reports) Link(page string) string { return page + "?" + r.Query.Encode() }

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
	r.Filter = report.ReadFilter(v.fields("currency", "policy", "no_policy"))
	if r.IsPicked = r.Currency != "" && slices.ContainsFunc(r.Totals, r.Shows); !r.IsPicked {
		busiest := slices.MaxFunc(r.Totals, func(a, b report.Total) int { return cmp.Compare(a.Created.Orders, b.Created.Orders) })
		r.Filter = report.Filter{Group: report.Group{Currency: busiest.Currency}}
	}
	shown := r.Only(r.Filter)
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
func (r reports) Shows(total report.Total) bool { return r.Includes(total.Group) }
