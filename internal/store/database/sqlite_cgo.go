//go:build cgo

package database

import (
	"database/sql"
	"errors"

	"github.com/mattn/go-sqlite3"

	"lapse/internal/order"
)

const sqliteDriver = "lapse-sqlite"

// Neither setting touches durability. The first keeps a many-row statement from
// writing its undo pages to a file. The second lets the log grow to 32 MB before
// a commit stops to checkpoint it; see [checkpointInBackground].
const sqliteTuning = "PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 8000"

func init() {
	sql.Register(sqliteDriver, &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		_, err := conn.Exec(sqliteTuning, nil)
		return err
	}})
}

func sqliteAvailable() error { return nil }

func (sqliteDialect) classify(err error) error {
	failure, _ := errors.AsType[sqlite3.Error](err)
	switch failure.Code {
	case sqlite3.ErrBusy, sqlite3.ErrLocked, sqlite3.ErrFull, sqlite3.ErrIoErr, sqlite3.ErrNomem,
		sqlite3.ErrReadonly, sqlite3.ErrCantOpen, sqlite3.ErrProtocol:
		return order.ErrUnavailable
	}
	return nil
}
