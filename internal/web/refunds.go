package web

import (
	"context"
	"net/http"

	"lapse/internal/input"
	"lapse/internal/web/download"
)

func (a *api) createRefund(ctx context.Context, r request) error {
	decision, err := runOnOrder(ctx, a, r, input.CreateRefund)
	if err != nil {
		return err
	}
	return reply(r, http.StatusAccepted, decision.Refund)
}

func (a *api) listRefunds(ctx context.Context, r request) error {
	id, paging, err := r.orderPaging()
	if err != nil {
		return err
	}
	page, err := a.Reader.Refunds(ctx, id, paging)
	return replyPage(r, page, err)
}

func (a *api) readLedger(ctx context.Context, r request) error {
	format := input.Get(r.fields, "format", input.OneOf("json", "csv"))
	query, days, err := input.LedgerQuery(r.fields, a.Reader.Now())
	switch {
	case err != nil:
		return err
	case format == "csv":
		return download.Ledger(a.Reader.Ledger, query, days).Send(r.gin.Writer, r.gin.Request, a.requestLog(r.gin))
	}
	page, err := a.Reader.Ledger(ctx, query)
	return replyPage(r, page, err)
}
