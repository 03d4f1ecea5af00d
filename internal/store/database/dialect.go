package database

import (
	"context"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Dialect is all that differs between databases.
type Dialect interface {
	// Clock estimates the database's time without asking it.
	Clock() time.Time
	// ReadClock returns the database's time. query must select the SQL that it is given, and return that value.
	ReadClock(query func(nowSQL string) (int64, error)) (time.Time, error)
	// OneOf is the condition that column holds one of keys.
	OneOf(column string, keys []string) clause.Expression
	// OneOfRows is OneOf for keys of several columns.
	OneOfRows(columns []string, keys [][]string) clause.Expression
	// Numbered is a table "listed" of keys: "value", and "key" counting from 0.
	// It is nil if the database has no cheap way to make one.
	Numbered(keys []string) clause.Expression
	// Beyond is the condition that a row's columns come after key in a sort. comparison is > or <.
	Beyond(columns []string, comparison string, key []any) clause.Expression
	// Using names a table together with the index that a query must use.
	Using(table, index string) string
	// Proposed is, in an upsert, the value that was to be inserted into column.
	Proposed(column string) string
	// InsertSize is how many of n rows go into the next INSERT.
	InsertSize(n int) int

	// schema names the goose dialect and its folder in package migrations.
	schema() (goose.Dialect, string)
	// schemaLock is a query that takes a session's lock on the schema and says
	// whether it got it, or empty if no one else can be there.
	schemaLock() string
	// transact runs work in a transaction, and commits it unless work fails.
	transact(ctx context.Context, writer *gorm.DB, work func(tx *gorm.DB) error) error
	// classify returns order.ErrUnavailable, order.ErrContention, or nil for
	// an error that comes from the data.
	classify(err error) error
}

// rowComparison is [Dialect.Beyond] in standard SQL.
func rowComparison(columns []string, comparison string, key []any) clause.Expression {
	return gorm.Expr("("+strings.Join(columns, ", ")+") "+comparison+" ?", key)
}
