// Package download sends a list of any length as a file, one page at a time.
package download

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net/http"
	"time"

	"lapse/internal/input"
	"lapse/internal/input/orderfile"
	"lapse/internal/order"
)

const (
	// readTimeout and writeTimeout are for each page.
	readTimeout, writeTimeout = 10 * time.Second, time.Minute
	// broken is valid in no format. It marks a failed download behind a proxy that does not pass the abort on.
	broken = "\n\"The export failed here, and is not complete.\n"
)

// File is a list, and the way to write it.
type File[Row any] struct {
	Name, MediaType string
	Read            func(ctx context.Context, after order.Cursor) (order.Page[Row], error)
	WriteHeader     func(io.Writer) error
	WriteRows       func(io.Writer, []Row) error
}

// Send returns an error only if nothing has been written. After that, it aborts the connection.
func (f File[Row]) Send(w http.ResponseWriter, r *http.Request, log *slog.Logger) error {
	read := func(after order.Cursor) (order.Page[Row], error) {
		ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
		defer cancel()
		return f.Read(ctx, after)
	}
	page, err := read(order.Cursor{})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", f.MediaType)
	w.Header().Set("Content-Disposition", `attachment; filename="`+f.Name+`"`)
	if r.Method == http.MethodHead {
		return nil
	}

	out, connection := bufio.NewWriterSize(w, 64<<10), http.NewResponseController(w)
	for err = f.WriteHeader(out); err == nil; page, err = read(page.Next) {
		_ = connection.SetWriteDeadline(time.Now().Add(writeTimeout)) // A writer that cannot do this has no deadline.
		if err = f.WriteRows(out, page.Data); err != nil {
			break
		}
		if page.Next == (order.Cursor{}) {
			_ = out.Flush() // a client that is gone knows it
			return nil
		}
	}
	if _, gone := out.WriteString(broken); gone == nil && out.Flush() == nil && connection.Flush() == nil && r.Context().Err() == nil {
		log.Error("An export failed part-way", "error", err)
	}
	panic(http.ErrAbortHandler) // the status has gone out, so only the connection can tell
}

// Ledger is all the rows that a query picks, as CSV.
func Ledger(read func(context.Context, order.LedgerQuery) (order.Page[order.Movement], error), query order.LedgerQuery, days input.Days) File[order.Movement] {
	return File[order.Movement]{
		Name: "ledger-" + days.From.Format(time.DateOnly) + "-to-" + days.To.Format(time.DateOnly) + ".csv", MediaType: orderfile.CSV.MediaType(),
		Read: func(ctx context.Context, after order.Cursor) (order.Page[order.Movement], error) {
			query.Paging = order.Paging{After: after, Limit: input.MaxLimit}
			return read(ctx, query)
		},
		WriteHeader: orderfile.WriteLedgerHeader,
		WriteRows: func(out io.Writer, rows []order.Movement) error {
			return orderfile.WriteMovements(out, rows, days.Zone)
		},
	}
}
