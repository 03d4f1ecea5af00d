package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"lapse/internal/order"
)

// Every query is written for an index and joins by key. Statistics lag behind a
// flash sale, and a plan made from them would scan, so the planner gets no other choice.
const postgresSession = `
	SET default_transaction_isolation = 'read committed';
	SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
	SET plan_cache_mode = force_custom_plan; SET jit = off; SET max_parallel_workers_per_gather = 0;
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';`

var postgresWriterSession = postgresSession + fmt.Sprintf(
	"SET idle_in_transaction_session_timeout = %d; SET tcp_user_timeout = %[1]d; SET lock_timeout = %d;",
	abandonedAfter.Milliseconds(), lockTimeout.Milliseconds())

type postgresDialect struct{ serverClock }

func postgresConnector(config *pgx.ConnConfig, description string) connector {
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "lapse")
	config.RuntimeParams["client_encoding"] = "UTF8"

	return func(ctx context.Context, _ Options) (*DB, error) {
		d := &postgresDialect{serverClock{microsNow: "(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000)::bigint"}}
		hosts := newPostgresHosts(config)
		return connectServer(ctx, server{
			dialect: d, description: description, isReadOnly: "SELECT current_setting('transaction_read_only')::boolean",
			writer: postgresPool(hosts, postgresWriterSession, neverPing), reader: postgresPool(hosts, postgresSession),
			check: func(ctx context.Context) error { return checkPostgres(ctx, hosts) }, connectTime: hosts.searchTime(),
			dialector: func(pool *sql.DB) gorm.Dialector { return postgres.New(postgres.Config{Conn: pool}) },
		})
	}
}

// neverPing saves a writer a round trip, as [begin] finds a dead connection by itself.
var neverPing = stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return false })

func postgresPool(hosts *postgresHosts, session string, options ...stdlib.OptionOpenDB) *sql.DB {
	return hosts.pool(append(options, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, session)
		if encoding := conn.PgConn().ParameterStatus("server_encoding"); err == nil && encoding != "UTF8" {
			err = fmt.Errorf("its encoding is %s; create it with ENCODING 'UTF8'", encoding)
		}
		if err != nil {
			_ = conn.Close(ctx)
		}
		return err
	}))...)
}

func (*postgresDialect) schema() (goose.Dialect, string) { return goose.DialectPostgres, "postgres" }

func (*postgresDialect) schemaLock() string {
	return "SELECT pg_try_advisory_lock(hashtext('lapse schema'))"
}

func (*postgresDialect) OneOfRows(columns []string, keys [][]string) clause.Expression {
	arrays := make([]any, len(columns))
	for i := range columns {
		values := make([]string, len(keys))
		for row, key := range keys {
			values[row] = key[i]
		}
		arrays[i] = textArray(values)
	}
	return gorm.Expr("("+strings.Join(columns, ", ")+") IN (SELECT * FROM unnest(?::text[]"+strings.Repeat(", ?::text[]", len(columns)-1)+"))", arrays...)
}

func (*postgresDialect) classify(err error) error {
	if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting {
		return order.ErrUnavailable
	}
	failure, fromServer := errors.AsType[*pgconn.PgError](err)
	if !fromServer {
		if lostConnection(err) || errors.Is(err, pgconn.ErrConnClosed) || pgconn.SafeToRetry(err) {
			return order.ErrUnavailable
		}
		return nil
	}
	switch code := failure.Code; {
	case code == "23505", code == "40001", code == "40P01": // duplicate key, serialization, deadlock
		return order.ErrContention
	case failure.Routine == "RevalidateCachedQuery": // A newer release has added a column. The driver prepares the statement again.
		return order.ErrContention
	case slices.Contains([]string{"08", "25", "53", "55", "57", "58"}, code[:2]): // connection, read-only or timed-out transaction, resources, locks, shutdown, I/O
		return order.ErrUnavailable
	}
	return nil
}

// Keys travel as one array, so one prepared statement serves any number.
func (*postgresDialect) OneOf(column string, keys []string) clause.Expression {
	return gorm.Expr(column+" = ANY(?::text[])", textArray(keys))
}

func (*postgresDialect) Numbered(keys []string) clause.Expression {
	return gorm.Expr("(SELECT value, n - 1 AS key FROM unnest(?::text[]) WITH ORDINALITY AS keys (value, n)) AS listed", textArray(keys))
}

// textArray is a struct, because gorm would spread a slice over many parameters.
func textArray(keys []string) pgtype.Array[string] {
	return pgtype.Array[string]{Elements: keys, Dims: []pgtype.ArrayDimension{{Length: int32(len(keys)), LowerBound: 1}}, Valid: true}
}

func (*postgresDialect) Using(table, _ string) string { return table }

func (*postgresDialect) Proposed(column string) string { return "excluded." + column }

// Powers of two keep the statements few enough to stay prepared.
func (*postgresDialect) InsertSize(n int) int { return 1 << (bits.Len(uint(min(n, 128))) - 1) }

func (*postgresDialect) Beyond(columns []string, comparison string, key []any) clause.Expression {
	return rowComparison(columns, comparison, key)
}
