package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// pipelineBytes keeps what is sent at once well within MySQL's max_allowed_packet.
const pipelineBytes = 1 << 20

// pipeline is a transaction on a database server. It holds back each statement that returns no rows, and
// sends them together before the next query, or with the COMMIT. So all of a transaction's writes cost one
// round trip, and no lock that they take is held across the network.
//
// A held statement reports no rows affected. Its error comes from a later call, and ends the transaction.
type pipeline struct {
	*sql.Conn
	send  sender
	held  []statement
	bytes int
	err   error
}

type statement struct {
	text string
	args []any
	// result, if set, gets the one number that the statement selects.
	result *int64
}

// sender runs statements in one round trip, and stops at the first that fails.
type sender func(ctx context.Context, conn *sql.Conn, statements []statement) error

func transactInPipeline(ctx context.Context, writer *gorm.DB, send sender, work func(tx *gorm.DB) error) error {
	conn, err := begin(ctx, writer)
	if err != nil {
		return fmt.Errorf("%w: %w", order.ErrUnavailable, err)
	}
	committed := false
	defer func() {
		if !committed {
			if _, err := conn.ExecContext(ctx, "ROLLBACK"); err != nil {
				hangUp(conn)
			}
		}
		_ = conn.Close() // fails only after a hang-up
	}()

	p, tx := &pipeline{Conn: conn, send: send}, writer.WithContext(ctx)
	tx.Statement.ConnPool = p
	if err := work(tx); err != nil {
		return cmp.Or(p.err, err)
	}
	p.held = append(p.held, statement{text: "COMMIT"})
	committed = p.flush(ctx) == nil
	return p.err
}

// begin passes over connections that have died in the pool, which saves pinging each before use.
func begin(ctx context.Context, writer *gorm.DB) (*sql.Conn, error) {
	pool, err := writer.DB()
	if err != nil {
		return nil, err
	}
	for attempt := 0; ; attempt++ {
		conn, err := pool.Conn(ctx)
		if err != nil {
			return nil, err
		}
		if _, err = conn.ExecContext(ctx, "BEGIN"); err == nil {
			return conn, nil
		}
		if hangUp(conn); attempt == serverWriters {
			return nil, err
		}
	}
}

// hangUp ends a connection's session, and with it any transaction or lock.
func hangUp(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

func (p *pipeline) flush(ctx context.Context) error {
	if p.err == nil && len(p.held) > 0 {
		p.err = p.send(ctx, p.Conn, p.held)
	}
	p.held, p.bytes = nil, 0
	return p.err
}

func (p *pipeline) ExecContext(ctx context.Context, text string, args ...any) (sql.Result, error) {
	if p.bytes >= pipelineBytes {
		_ = p.flush(ctx) // kept in p.err
	}
	p.held, p.bytes = append(p.held, statement{text: text, args: args}), p.bytes+len(text)
	for _, arg := range args {
		if value := reflect.ValueOf(arg); value.Kind() == reflect.String {
			p.bytes += value.Len()
		}
	}
	return driver.RowsAffected(0), p.err
}

func (p *pipeline) QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	if err := p.flush(ctx); err != nil {
		return nil, err
	}
	return p.Conn.QueryContext(ctx, text, args...)
}

func (p *pipeline) QueryRowContext(ctx context.Context, text string, args ...any) *sql.Row {
	_ = p.flush(ctx) // A Row cannot carry the error, but the transaction will end with it.
	return p.Conn.QueryRowContext(ctx, text, args...)
}

// ScanByCommit selects one number, which is in result once the transaction has committed. It costs no round trip.
func ScanByCommit(tx *gorm.DB, query string, result *int64) error {
	if p, pipelined := tx.Statement.ConnPool.(*pipeline); pipelined {
		p.held = append(p.held, statement{text: query, result: result})
		return nil
	}
	return tx.Raw(query).Row().Scan(result)
}
