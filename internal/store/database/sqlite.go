package database

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lapse/internal/order"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

const (
	sqliteReaders = 8
	// database/sql gives a connection to one goroutine at a time, so it needs no mutex.
	sqliteOptions = "_busy_timeout=5000&_mutex=no"
	// synchronous=FULL syncs the log at every commit: an acknowledged order
	// survives a power cut.
	sqliteWriterOptions = sqliteOptions + "&_journal_mode=WAL&_synchronous=FULL&_txlock=immediate&_cache_size=-8192&_stmt_cache_size=256"
	sqliteReaderOptions = sqliteOptions + "&_query_only=true&_stmt_cache_size=32"
)

type sqliteDialect struct{ now func() time.Time }

// SQLitePath is the file that a sqlite: URL names.
func SQLitePath(databaseURL string) string {
	return strings.TrimPrefix(strings.TrimPrefix(databaseURL, "sqlite:"), "//")
}

func parseSQLiteURL(databaseURL string) (connector, error) {
	path := SQLitePath(databaseURL)
	if path == "" || strings.HasPrefix(path, ":memory:") || strings.Contains(path, "?") {
		return nil, errors.New("must be sqlite: and the path of a file, with no options")
	}
	return func(_ context.Context, options Options) (*DB, error) {
		return connectSQLite(path, options.Clock)
	}, nil
}

func connectSQLite(path string, clock func() time.Time) (*DB, error) {
	if err := sqliteAvailable(); err != nil {
		return nil, err
	}
	if clock == nil {
		clock = time.Now
	}
	path, lock, err := lockFile(path)
	if err != nil {
		return nil, err
	}

	conn := &DB{
		Dialect: sqliteDialect{clock}, description: "sqlite:" + path,
		writeSlots: make(chan struct{}, 1), backgroundSlots: make(chan struct{}, 1),
	}
	conn.release = func() error {
		// The writer goes last, so that it folds the log into the main file.
		return errors.Join(closePool(conn.Reader), closePool(conn.Writer), lock.Close())
	}
	if conn.Writer, err = openSQLitePool(path, sqliteWriterOptions, 1); err == nil {
		conn.Reader, err = openSQLitePool(path, sqliteReaderOptions, sqliteReaders)
	}
	if err != nil {
		_ = conn.release()
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	conn.NoTimeout = conn.Writer
	closePools, stopCheckpoints := conn.release, checkpointInBackground(conn.Reader)
	conn.release = func() error {
		stopCheckpoints()
		return closePools()
	}
	return conn, nil
}

// lockFile makes sure that the file can be written and has no other server:
// a second one would neither see this one's queue nor wake its waiting clients.
func lockFile(path string) (resolved string, lock *flock.Flock, err error) {
	unwritable := func(err error) error {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return fmt.Errorf("cannot write the database %s: %w", path, err)
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return "", nil, unwritable(err)
	}
	_ = file.Close()
	if resolved, err = filepath.Abs(path); err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return "", nil, unwritable(err)
	}

	lock = flock.New(resolved + ".lock")
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return "", nil, unwritable(err)
	case !locked:
		return "", nil, fmt.Errorf("another Lapse server is already using the database %s; a SQLite file serves one at a time", resolved)
	}
	return resolved, lock, nil
}

func openSQLitePool(path, options string, size int) (*gorm.DB, error) {
	dsn := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: options}
	db, err := gorm.Open(sqlite.New(sqlite.Config{DriverName: sqliteDriver, DSN: dsn.String()}), gormConfig())
	if err != nil {
		return nil, err
	}
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return db, nil
}

func (sqliteDialect) schema() (goose.Dialect, string) { return goose.DialectSQLite3, "sqlite" }

func (sqliteDialect) schemaLock() string { return "" }

func (d sqliteDialect) Clock() time.Time { return d.now() }

func (d sqliteDialect) ReadClock(query func(nowSQL string) (int64, error)) (time.Time, error) {
	_, err := query("0")
	return d.now(), err
}

func (sqliteDialect) transact(ctx context.Context, writer *gorm.DB, work func(tx *gorm.DB) error) error {
	var workErr error
	// A local transaction has no network to hang on, and watching a context costs the driver a goroutine for each statement.
	err := writer.WithContext(context.WithoutCancel(ctx)).Transaction(func(tx *gorm.DB) error {
		workErr = work(tx)
		return workErr
	})
	if err != nil && workErr == nil {
		// BEGIN or COMMIT failed, and a COMMIT may have worked all the same.
		return fmt.Errorf("%w: %w", order.ErrUnavailable, err)
	}
	return err
}

// Keys travel as one JSON array, so one cached statement serves any number.
func (sqliteDialect) OneOf(column string, keys []string) clause.Expression {
	return gorm.Expr(column+" IN (SELECT value FROM json_each(?))", jsonArray(keys))
}

func (sqliteDialect) OneOfRows(columns []string, keys [][]string) clause.Expression {
	values := make([]string, len(columns))
	for i := range values {
		values[i] = fmt.Sprint("value ->> ", i)
	}
	return gorm.Expr("("+strings.Join(columns, ", ")+") IN (SELECT "+strings.Join(values, ", ")+" FROM json_each(?))", jsonArray(keys))
}

func (sqliteDialect) Numbered(keys []string) clause.Expression {
	return gorm.Expr("json_each(?) AS listed", jsonArray(keys))
}

func jsonArray[Key string | []string](keys []Key) string {
	text, _ := json.Marshal(keys) // strings always encode
	return string(text)
}

// Without statistics the planner guesses, and a wrong guess scans a million rows.
func (sqliteDialect) Using(table, index string) string { return table + " INDEXED BY " + index }

func (sqliteDialect) Proposed(column string) string { return "excluded." + column }

// Each size is a statement of its own, and those of the busy tables have to fit the writer's cache.
func (sqliteDialect) InsertSize(n int) int { return min(n, 32) }

func (sqliteDialect) Beyond(columns []string, comparison string, key []any) clause.Expression {
	return rowComparison(columns, comparison, key)
}
