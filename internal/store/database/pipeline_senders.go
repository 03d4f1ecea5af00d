package database

import (
	"cmp"
	"context"
	"database/sql"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/gorm"
)

func (*postgresDialect) transact(ctx context.Context, writer *gorm.DB, work func(tx *gorm.DB) error) error {
	return transactInPipeline(ctx, writer, sendAsBatch, work)
}

func sendAsBatch(ctx context.Context, conn *sql.Conn, statements []statement) error {
	var batch pgx.Batch
	for _, s := range statements {
		if queued := batch.Queue(s.text, s.args...); s.result != nil {
			queued.QueryRow(func(row pgx.Row) error { return row.Scan(s.result) })
		} else {
			queued.Exec(refuseRollback)
		}
	}
	return conn.Raw(func(driverConn any) error { return driverConn.(*stdlib.Conn).Conn().SendBatch(ctx, &batch).Close() })
}

// refuseRollback catches PostgreSQL's answer to the COMMIT of a transaction in which a query has failed.
func refuseRollback(tag pgconn.CommandTag) error {
	if tag.String() == "ROLLBACK" {
		return pgx.ErrTxCommitRollback
	}
	return nil
}

func (*mysqlDialect) transact(ctx context.Context, writer *gorm.DB, work func(tx *gorm.DB) error) error {
	return transactInPipeline(ctx, writer, sendAsScript, work)
}

// sendAsScript takes at most one statement with a result.
func sendAsScript(ctx context.Context, conn *sql.Conn, statements []statement) error {
	var script []string
	var args []any
	var result *int64
	for _, s := range statements {
		script, args, result = append(script, s.text), append(args, s.args...), cmp.Or(s.result, result)
	}
	rows, err := conn.QueryContext(ctx, strings.Join(script, ";"), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for more := true; more; more = rows.NextResultSet() {
		for rows.Next() {
			if err := rows.Scan(result); err != nil {
				return err
			}
		}
	}
	return rows.Err()
}
