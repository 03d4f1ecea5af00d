// Package database opens SQLite, PostgreSQL or MySQL through gorm, and hides how they
// differ: pools, write slots, clocks, errors and spelling. What is stored is up to package store.
package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// DB is an open database whose schema is up to date.
type DB struct {
	Dialect
	// Writer and Reader are the pools behind [DB.Write] and [DB.Read].
	Writer, Reader *gorm.DB
	// NoTimeout is the pool for schema changes and other writes with no time limit.
	NoTimeout *gorm.DB
	// Shared is true if other instances may use the database too.
	Shared bool

	// There is a slot for each transaction that may run at once. Slots are channels
	// because those serve waiters in order and can be waited on with a context.
	writeSlots, backgroundSlots chan struct{}
	description                 string
	release                     func() error
}

// Options says which database to open.
type Options struct {
	URL string
	// Clock is the time on SQLite, which has no server to ask. Nil is time.Now.
	Clock func() time.Time
	// Log hears of a long wait at start. Nil is the default logger.
	Log *slog.Logger
}

// Open connects and migrates. Its errors are written for the person who started Lapse.
func Open(ctx context.Context, options Options) (*DB, error) {
	connect, err := parseURL(options.URL)
	if err != nil {
		return nil, fmt.Errorf("the database URL %w", err)
	}
	db, err := connect(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := db.migrate(ctx, cmp.Or(options.Log, slog.Default())); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("cannot use the database %s: %w", db, err)
	}
	return db, nil
}

// Close releases the database. Nothing else may be running on it.
func (db *DB) Close() error { return db.release() }

// String names the database without its password.
func (db *DB) String() string { return db.description }

// CheckURL reports whether [Open] would understand a URL. It never quotes it.
func CheckURL(url string) error {
	_, err := parseURL(url)
	return err
}

// Kind is the make of a database.
type Kind string

const (
	SQLite   Kind = "sqlite"
	Postgres Kind = "postgres"
	MySQL    Kind = "mysql"
)

// KindOf goes by a URL's scheme, and is empty for an unknown one. MySQL's DSN needs none.
func KindOf(url string) Kind {
	if isMySQLDSN(url) {
		return MySQL
	}
	scheme, _, _ := strings.Cut(url, ":")
	return map[string]Kind{"sqlite": SQLite, "postgres": Postgres, "postgresql": Postgres, "mysql": MySQL, "mariadb": MySQL}[scheme]
}

// connector opens the database of a URL that has been checked.
type connector func(ctx context.Context, options Options) (*DB, error)

func parseURL(url string) (connector, error) {
	switch KindOf(url) {
	case SQLite:
		return parseSQLiteURL(url)
	case Postgres:
		return parsePostgresURL(url)
	case MySQL:
		return parseMySQLURL(url)
	default:
		return nil, errors.New("must start with sqlite:, postgres:// or mysql://")
	}
}

func gormConfig() *gorm.Config {
	// gorm's own logger would print the values in a statement.
	return &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true}
}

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
