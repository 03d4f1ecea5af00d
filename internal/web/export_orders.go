package web

import (
	"cmp"
	"context"
	"net/http"

	"lapse/internal/input"
	"lapse/internal/input/orderfile"
	"lapse/internal/order"
	"lapse/internal/web/download"
)

// exportPageSize keeps a page of the largest orders to some tens of megabytes.
const exportPageSize = 200

func (a *api) exportOrders(_ context.Context, r request) error {
	format := cmp.Or(input.Get(r.fields, "format", input.OneOf(orderfile.CSV, orderfile.JSONLines)), orderfile.CSV)
	query := r.fields.OrderFilter()
	if err := r.fields.Err(); err != nil {
		return err
	}
	if r.gin.Request.Method != http.MethodHead {
		a.audit(r, "Orders are being exported", "format", format)
	}
	return download.File[order.Order]{
		Name: "orders." + string(format), MediaType: format.MediaType(), WriteHeader: format.WriteHeader, WriteRows: format.WriteOrders,
		Read: func(ctx context.Context, after order.Cursor) (order.Page[order.Order], error) {
			query.Paging = order.Paging{After: after, Limit: exportPageSize}
			return a.Reader.Orders(ctx, query)
		},
	}.Send(r.gin.Writer, r.gin.Request, a.requestLog(r.gin))
}
