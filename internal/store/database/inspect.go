package database

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Inspection is how a database stands.
type Inspection struct {
	// Name has no password in it.
	Name string
	// Version is zero before Lapse's first start. Latest is what a start upgrades it to.
	Version, Latest int64
}

// Inspect makes the checks of [Open], and changes nothing. The database may be in use.
func Inspect(ctx context.Context, url string) (found Inspection, err error) {
	connect, err := parseURL(url)
	if err != nil {
		return found, fmt.Errorf("the database URL %w", err)
	}
	if KindOf(url) == SQLite {
		path, _ := filepath.Abs(SQLitePath(url)) // It fails only without a working directory, as does the next call.
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return Inspection{Name: "sqlite:" + path}, checkWritable(filepath.Dir(path))
		}
		connect = func(context.Context, Options) (*DB, error) { return readSQLite(path) }
	}
	db, err := connect(ctx, Options{})
	if err != nil {
		return found, err
	}
	defer db.Close()
	found.Name = db.String()
	if found.Version, found.Latest, err = db.schemaVersions(db.Reader.WithContext(ctx)); err != nil {
		return found, fmt.Errorf("cannot use the database %s: %w", db, err)
	}
	return found, nil
}

func readSQLite(path string) (*DB, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err = errors.Join(err, sqliteAvailable()); err != nil {
		return nil, fmt.Errorf("cannot write the database: %w", err)
	}
	_ = file.Close()
	options := backupOptions
	resolved, _ := filepath.EvalSymlinks(path)
	if _, err := os.Stat(resolved + "-wal"); err != nil {
		options += "&immutable=1" // No server has it open, and even a reader would leave a log beside it.
	}
	reader, err := openSQLitePool(path, options, 1)
	if err != nil {
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	return &DB{Dialect: sqliteDialect{}, Reader: reader, description: "sqlite:" + path, release: func() error { return closePool(reader) }}, nil
}

// checkWritable makes an empty file and removes it, as only that gives a sure answer.
func checkWritable(dir string) error {
	file, err := os.CreateTemp(dir, ".lapse-doctor-")
	if err != nil {
		return fmt.Errorf("cannot make the database in %s: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}
