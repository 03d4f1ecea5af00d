package web

import (
	"bufio"
	"cmp"
	"context"
	"net/http"
	"time"

	"lapse/internal/input"
	"lapse/internal/input/orderfile"
	"lapse/internal/order"
)

const (
	// exportPageSize keeps a page of the largest orders to some tens of megabytes.
	exportPageSize = 200
	// brokenExport is valid in neither format. It marks a failed export behind
	// a proxy that does not pass the abort on.
	brokenExport = "\n\"The export failed here, and is not complete.\n"
)

func (a *api) exportOrders(ctx context.Context, r request) error {
	format := cmp.Or(input.Get(r.fields, "format", input.OneOf(orderfile.CSV, orderfile.JSONLines)), orderfile.CSV)
	query := r.fields.OrderFilter()
	if err := r.fields.Err(); err != nil {
		return err
	}
	query.Limit = exportPageSize
	page, err := a.exportPage(ctx, query)
	if err != nil {
		return err
	}
	r.gin.Header("Content-Type", format.MediaType())
	r.gin.Header("Content-Disposition", `attachment; filename="orders.`+string(format)+`"`)
	if r.gin.Request.Method == http.MethodHead {
		return nil
	}

	a.audit(r, "Orders are being exported", "format", format)
	out := bufio.NewWriterSize(r.gin.Writer, 64<<10)
	for err = format.WriteHeader(out); err == nil; page, err = a.exportPage(ctx, query) {
		r.setWriteDeadline(time.Now().Add(writeTimeout))
		if err = format.WriteOrders(out, page.Data); err != nil {
			break
		}
		if query.After = page.Next; page.Next == (order.Cursor{}) {
			_ = out.Flush() // a client that is gone knows it
			return nil
		}
	}
	if _, gone := out.WriteString(brokenExport); gone == nil && out.Flush() == nil && ctx.Err() == nil {
		r.gin.Writer.Flush()
		a.requestLog(r.gin).Error("An export failed part-way", "error", err)
	}
	panic(http.ErrAbortHandler) // the status has gone out, so only the connection can tell
}

func (a *api) exportPage(ctx context.Context, query order.OrderQuery) (order.Page[order.Order], error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return a.Reader.Orders(ctx, query)
}
