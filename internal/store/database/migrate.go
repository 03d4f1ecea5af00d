package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"

	"lapse/migrations"
)

const (
	schemaLockPoll = 50 * time.Millisecond
	// schemaLockNotice keeps the log quiet when instances merely start together.
	schemaLockNotice = time.Second
	// schemaLockTimeout is how long another instance's migration may take.
	schemaLockTimeout = 10 * time.Minute
	progressGap       = 5 * time.Second
)

func (db *DB) migrate(ctx context.Context, log *slog.Logger) error {
	pool, err := db.NoTimeout.DB()
	if err != nil {
		return err
	}
	unlock, err := db.lockSchema(ctx, pool, log)
	if err != nil {
		return err
	}
	defer unlock()

	session := db.NoTimeout.WithContext(ctx)
	stored, known, err := db.schemaVersions(session)
	if err != nil {
		return err
	}
	if err := repairVersionTable(session); err != nil {
		return err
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
	if stored == 0 {
		log = slog.New(slog.DiscardHandler) // A new database has nothing to wait for.
	}
	for version := stored + 1; version <= known; version++ {
		if err := db.migrateTo(ctx, provider, version, log.With("step", version, "last_step", known)); err != nil {
			return fmt.Errorf("step %d of its upgrade failed, and is safe to run again: %w", version, err)
		}
	}
	return nil
}

// schemaVersions only reads. It fails for a database that is another program's, or a later release's.
func (db *DB) schemaVersions(session *gorm.DB) (stored, known int64, err error) {
	_, folder := db.schema()
	files, err := fs.ReadDir(migrations.Files, folder)
	if known = int64(len(files)); err == nil && session.Migrator().HasTable(goose.DefaultTablename) {
		err = session.Table(goose.DefaultTablename).Select("COALESCE(MAX(version_id), 0)").Row().Scan(&stored)
	}
	switch isOurs := session.Migrator().HasTable("deployment"); {
	case err != nil:
	case !isOurs && session.Migrator().HasTable("orders"):
		err = errors.New("it holds another program's orders table; give Lapse a database of its own")
	case stored > 0 && (!isOurs || !session.Migrator().HasTable("control")):
		err = fmt.Errorf("its %s table records another program's migrations; give Lapse a database of its own", goose.DefaultTablename)
	case stored > known:
		err = fmt.Errorf("its schema (version %d) is newer than this release knows (version %d); upgrade Lapse, unless another program has written to its %s table",
			stored, known, goose.DefaultTablename)
	}
	return stored, known, err
}

// migrateTo runs one migration, and says so for as long as it takes.
func (db *DB) migrateTo(ctx context.Context, provider *goose.Provider, version int64, log *slog.Logger) error {
	log.Info("Upgrading the database")
	began, done := time.Now(), make(chan error, 1)
	go func() {
		_, err := provider.UpTo(ctx, version)
		done <- err
	}()
	for {
		select {
		case <-time.After(progressGap):
			log.Info("Still upgrading the database", "elapsed", time.Since(began).Round(time.Second).String())
		case err := <-done:
			if isAppliedOnMySQL(err) {
				return recordVersion(db.NoTimeout.WithContext(ctx), version)
			}
			return err
		}
	}
}

func recordVersion(session *gorm.DB, version int64) error {
	return session.Exec("INSERT INTO "+goose.DefaultTablename+" (version_id, is_applied) VALUES (?, TRUE)", version).Error
}

// repairVersionTable adds the first row, without which goose gives up. MySQL cannot
// roll back the making of the table, so a start that failed to write leaves it empty.
func repairVersionTable(session *gorm.DB) error {
	if !session.Migrator().HasTable(goose.DefaultTablename) {
		return nil
	}
	var rows int64
	if err := session.Table(goose.DefaultTablename).Count(&rows).Error; err != nil || rows > 0 {
		return err
	}
	return recordVersion(session, 0)
}

// lockSchema makes instances that start together migrate one after the other.
func (db *DB) lockSchema(ctx context.Context, pool *sql.DB, log *slog.Logger) (unlock func(), err error) {
	if db.schemaLock() == "" {
		return func() {}, nil
	}
	session, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	unlock = func() { hangUp(session) }
	ctx, cancel := context.WithTimeout(ctx, schemaLockTimeout)
	defer cancel()
	notice := time.AfterFunc(schemaLockNotice, func() {
		log.Warn("Waiting for the schema lock; if no other instance is migrating, end the session that holds it, or restart the pooler that does",
			"database", db.String())
	})
	defer notice.Stop()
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
