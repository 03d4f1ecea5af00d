package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	mysqldriver "github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"lapse/internal/order"
)

// READ COMMITTED takes no gap locks. A strict mode refuses what would otherwise be cut short.
var mysqlSession = []string{
	"SET NAMES utf8mb4, SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', SESSION autocommit = 1",
	"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
}

// MySQL has no timeout for an idle transaction, only for an idle connection.
var mysqlWriterSession = fmt.Sprintf(
	"SET SESSION wait_timeout = %.0f, SESSION net_read_timeout = %.0[1]f, SESSION net_write_timeout = %.0[1]f, SESSION innodb_lock_wait_timeout = %.0f",
	abandonedAfter.Seconds(), lockTimeout.Seconds())

type mysqlDialect struct{ serverClock }

func mysqlConnector(config *mysqldriver.Config, description string) connector {
	config.Timeout = cmp.Or(config.Timeout, connectTimeout)
	config.InterpolateParams = true // one round trip for a statement, not three
	config.RejectReadOnly = true    // drops a connection to a demoted primary
	config.Logger = &mysqldriver.NopLogger{}

	return func(ctx context.Context, _ Options) (*DB, error) {
		reader, err := mysqlPool(config, mysqlSession...)
		if err != nil {
			return nil, err
		}
		config.MultiStatements = true // for the pipeline
		writer, err := mysqlPool(config, append([]string{mysqlWriterSession}, mysqlSession...)...)
		if err != nil {
			return nil, errors.Join(err, reader.Close())
		}
		writer.SetConnMaxIdleTime(2 * time.Second) // well inside wait_timeout

		d := &mysqlDialect{serverClock{microsNow: "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"}}
		return connectServer(ctx, server{
			dialect: d, description: description, writer: writer, reader: reader, isReadOnly: mysqlIsReadOnly,
			check: func(ctx context.Context) error { return checkMySQL(ctx, reader) }, connectTime: connectTimeout,
			dialector: func(pool *sql.DB) gorm.Dialector {
				return mysql.New(mysql.Config{Conn: pool, SkipInitializeWithVersion: true})
			},
		})
	}
}

func mysqlPool(config *mysqldriver.Config, session ...string) (*sql.DB, error) {
	connector, err := mysqldriver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(sessionConnector{connector, session}), nil
}

// sessionConnector runs statements on each new connection, and refuses a read-only server.
type sessionConnector struct {
	driver.Connector
	statements []string
}

func (c sessionConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errCannotConnect, err)
	}
	err = refuseReadOnlyMySQL(ctx, conn)
	for i := 0; i < len(c.statements) && err == nil; i++ {
		_, err = conn.(driver.ExecerContext).ExecContext(ctx, c.statements[i], nil)
	}
	if err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("%w: %w", errCannotConnect, err)
	}
	return conn, nil
}

var errCannotConnect = errors.New("no connection")

func (*mysqlDialect) schema() (goose.Dialect, string) { return goose.DialectMySQL, "mysql" }

func (*mysqlDialect) schemaLock() string {
	return "SELECT GET_LOCK(LEFT(CONCAT('lapse schema ', DATABASE()), 64), 0)"
}

// isAppliedOnMySQL reports the error of an ALTER TABLE that has been run before. MySQL
// commits one by itself, so a start can be cut off before it has recorded the migration.
func isAppliedOnMySQL(err error) bool {
	const columnIsRenamed, columnIsThere, indexIsThere, columnIsDropped = 1054, 1060, 1061, 1091
	failure, fromServer := errors.AsType[*mysqldriver.MySQLError](err)
	return fromServer && slices.Contains([]uint16{columnIsRenamed, columnIsThere, indexIsThere, columnIsDropped}, failure.Number)
}

func (*mysqlDialect) OneOfRows(columns []string, keys [][]string) clause.Expression {
	// Spelt out, because MariaDB does not seek by a list of rows in a DELETE.
	one := strings.Join(columns, " = ? AND ") + " = ?"
	var values []any
	for _, value := range slices.Concat(keys...) {
		values = append(values, value)
	}
	return gorm.Expr("("+one+strings.Repeat(" OR "+one, len(keys)-1)+")", values...)
}

func (*mysqlDialect) classify(err error) error {
	if errors.Is(err, errCannotConnect) || errors.Is(err, mysqldriver.ErrInvalidConn) || lostConnection(err) {
		return order.ErrUnavailable
	}
	failure, fromServer := errors.AsType[*mysqldriver.MySQLError](err)
	if !fromServer {
		return nil
	}
	switch failure.Number {
	case 1062, 1213: // duplicate key, deadlock
		return order.ErrContention
	case 1021, 1030, 1114, 1180, // disk or storage engine
		1037, 1038, 1041, // memory
		1053, 1317, 1927, 4031, // shut down, killed or timed out
		1205,             // lock wait
		1290, 1792, 1836: // read-only, as after a failover
		return order.ErrUnavailable
	}
	if string(failure.SQLState[:2]) == "08" { // connection
		return order.ErrUnavailable
	}
	return nil
}

func (*mysqlDialect) OneOf(column string, keys []string) clause.Expression {
	return gorm.Expr(column+" IN ?", keys)
}

func (*mysqlDialect) Numbered([]string) clause.Expression { return nil }

func (*mysqlDialect) Using(table, index string) string { return table + " FORCE INDEX (" + index + ")" }

func (*mysqlDialect) Proposed(column string) string { return "VALUES(" + column + ")" }

// Timers and events can be several KiB each, and the statement must fit max_allowed_packet.
func (*mysqlDialect) InsertSize(n int) int { return min(n, 250) }

// MySQL seeks in an index only by a comparison that is spelt out.
func (d *mysqlDialect) Beyond(columns []string, comparison string, key []any) clause.Expression {
	first := columns[0] + " " + comparison + " ?"
	if len(columns) == 1 {
		return gorm.Expr(first, key[0])
	}
	return gorm.Expr("("+first+" OR "+columns[0]+" = ? AND ?)", key[0], key[0], d.Beyond(columns[1:], comparison, key[1:]))
}
