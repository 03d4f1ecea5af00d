package store

import (
	"context"
	"errors"
	"math/bits"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// dialect is all that differs between databases.
type dialect interface {
	// schema names the goose dialect and its folder in package migrations.
	schema() (goose.Dialect, string)
	// schemaLock is a query that takes a session's lock on the schema and says
	// whether it got it, or empty if no one else can be there.
	schemaLock() string
	// clock estimates the database's time without asking it.
	clock() time.Time
	// readControl reads the control row and the database's time, without a lock.
	readControl(db *gorm.DB) (controlRow, time.Time, error)
	// returning is true if an UPDATE should return columns.
	returning() bool
	// transactionContext is the context that a started transaction runs under.
	transactionContext(ctx context.Context) context.Context
	// classify returns order.ErrUnavailable, order.ErrContention, or nil for
	// an error that comes from the data.
	classify(err error) error

	// oneOf is the condition that column holds one of keys.
	oneOf(column string, keys []string) clause.Expression
	// numbered is a table "listed" of keys: "value", and "key" counting from 0.
	// It is nil if the database has no cheap way to make one.
	numbered(keys []string) clause.Expression
	// using names a table together with the index that a query must use.
	using(table, index string) string
	// proposed is, in an upsert, the value that was to be inserted into column.
	proposed(column string) string
	// insertSize is how many of n rows go into the next INSERT.
	insertSize(n int) int
}

// connection is what a dialect opens.
type connection struct {
	dialect
	writer, reader *gorm.DB
	// patient is the pool for schema changes and other writes with no time limit.
	patient *gorm.DB
	// writers and backgroundWriters are how many transactions may run at once.
	writers, backgroundWriters int
	// shared is true if other instances may use the database too.
	shared bool
	// description is safe to log.
	description string
	release     func() error
}

// connector opens the database of a URL that has been checked.
type connector func(ctx context.Context, options Options) (*connection, error)

// CheckURL reports whether [Open] would understand a URL. It never quotes it.
func CheckURL(url string) error {
	_, err := parseURL(url)
	return err
}

// IsSQLite reports whether a URL names a file rather than a server.
func IsSQLite(url string) bool { return strings.HasPrefix(url, "sqlite:") }

func parseURL(url string) (connector, error) {
	switch scheme, _, _ := strings.Cut(url, ":"); scheme {
	case "sqlite":
		return parseSQLiteURL(url)
	case "postgres", "postgresql":
		return parsePostgresURL(url)
	case "mysql", "mariadb":
		return parseMySQLURL(url)
	default:
		return nil, errors.New("must start with sqlite:, postgres:// or mysql://")
	}
}

// powerOfTwo is the largest up to n. Such sizes keep statements few enough to stay prepared.
func powerOfTwo(n int) int { return 1 << (bits.Len(uint(n)) - 1) }

func closePool(db *gorm.DB) error {
	if db == nil {
		return nil
	}
	pool, err := db.DB()
	if err != nil {
		return err
	}
	return pool.Close()
}
