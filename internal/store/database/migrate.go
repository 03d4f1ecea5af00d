package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"

	"lapse/migrations"
)

const (
	schemaLockPoll = 50 * time.Millisecond
	// schemaLockTimeout is how long another instance's migration may take.
	schemaLockTimeout = 10 * time.Minute
)

func (db *DB) migrate(ctx context.Context) error {
	pool, err := db.NoTimeout.DB()
	if err != nil {
		return err
	}
	unlock, err := db.lockSchema(ctx, pool)
	if err != nil {
		return err
	}
	defer unlock()

	if tables := db.NoTimeout.WithContext(ctx).Migrator(); tables.HasTable("orders") && !tables.HasTable("deployment") {
		return errors.New("it holds another program's orders table; give Lapse a database of its own")
	}
	gooseDialect, folder := db.schema()
	files, err := fs.Sub(migrations.Files, folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(gooseDialect, pool, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("its schema (version %d) is newer than this release knows (version %d); upgrade Lapse", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// lockSchema makes instances that start together migrate one after the other.
func (db *DB) lockSchema(ctx context.Context, pool *sql.DB) (unlock func(), err error) {
	if db.schemaLock() == "" {
		return func() {}, nil
	}
	session, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	// Marking the connection as bad ends its session, and the lock with it.
	unlock = func() { _ = session.Raw(func(any) error { return driver.ErrBadConn }) }

	ctx, cancel := context.WithTimeout(ctx, schemaLockTimeout)
	defer cancel()
	for locked := false; ; time.Sleep(schemaLockPoll) {
		if err := session.QueryRowContext(ctx, db.schemaLock()).Scan(&locked); err != nil {
			unlock()
			return nil, fmt.Errorf("wait for another instance's migration: %w", err)
		}
		if locked {
			return unlock, nil
		}
	}
}
