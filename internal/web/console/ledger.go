package console

import (
	"net/url"
	"time"

	"lapse/internal/input"
	"lapse/internal/order"
	"lapse/internal/web/download"
)

type ledger struct {
	list[order.Movement]
	Query     url.Values
	Complaint *complaint
}

func (v *visit) ledgerQuery() (order.LedgerQuery, input.Days, error) {
	return input.LedgerQuery(v.fields("from", "to", "timezone", "provider", "after"), v.Reader.Now())
}

func ledgerPage(v *visit) error {
	body := ledger{Query: v.pick("from", "to", "timezone", "provider")}
	p := page{template: "ledger", Title: v.say("ledger.title"), Section: "reports", Body: &body}
	query, days, err := v.ledgerQuery()
	if err != nil {
		body.Complaint = new(v.explain(err))
		p.status = body.Complaint.status
		return v.render(p)
	}
	query.Limit = pageSize
	rows, err := v.Reader.Ledger(v.ctx, query)
	if err != nil {
		return err
	}
	body.list = listOf(v, rows, "")
	body.Query = url.Values{
		"from": {days.From.Format(time.DateOnly)}, "to": {days.To.Format(time.DateOnly)}, "timezone": {days.Zone.String()}, "provider": {string(query.Provider)},
	}
	return v.render(p)
}

func downloadLedger(v *visit) error {
	query, days, err := v.ledgerQuery()
	if err != nil {
		return ledgerPage(v) // It has the form, to correct.
	}
	return download.Ledger(v.Reader.Ledger, query, days).Send(v.writer, v.request, v.Log)
}
