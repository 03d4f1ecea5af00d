package database

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"gorm.io/gorm"

	"lapse/internal/order"
	"lapse/internal/testenv"
)

// member is one server of a pair. Its feed_head tells a reader which.
type member struct {
	*testenv.DatabaseServer
	database testenv.Database
	number   int
}

func startMember(t *testing.T, kind testenv.DatabaseKind, number int) member {
	server := testenv.StartDatabaseServer(t, kind, testenv.DatabaseOptions{})
	m := member{server, server.NewDatabase(t), number}
	_ = mustOpen(t, m.database.URL).Close()
	mustRun(t, m.database.SQL, fmt.Sprint("UPDATE control SET feed_head = ", number))
	if kind == testenv.MySQL {
		// read_only does not bind root.
		mustRun(t, m.database.SQL, "CREATE USER shop@localhost", "GRANT ALL ON "+nameOf(m.database)+".* TO shop@localhost")
	} else {
		mustRun(t, m.database.SQL, "CREATE USER shop SUPERUSER")
	}
	return m
}

func (m member) urlThrough(hosts string) string {
	return string(m.Kind) + "://shop@" + hosts + "/" + nameOf(m.database)
}

// demote leaves the server's connections open.
func (m member) demote(t *testing.T) {
	if m.Kind == testenv.MySQL {
		mustRun(t, m.database.SQL, "SET GLOBAL read_only = ON")
		return
	}
	mustRun(t, m.database.SQL, "ALTER SYSTEM SET default_transaction_read_only = on", "SELECT pg_reload_conf()")
	testenv.Eventually(t, "the server to reload", func() (readOnly bool) {
		return m.database.SQL.QueryRow("SELECT current_setting('transaction_read_only')::boolean").Scan(&readOnly) == nil && readOnly
	})
}

// onEveryReader counts the readers that are on a server, and leaves their pool full.
func onEveryReader(t *testing.T, db *DB, m member) (count int) {
	pool, _ := db.Reader.DB()
	ctx, cancel := context.WithTimeout(t.Context(), readTimeout)
	defer cancel()
	for range serverReaders {
		var number int
		conn, err := pool.Conn(ctx)
		if err != nil {
			break
		}
		defer conn.Close()
		if conn.QueryRowContext(ctx, "SELECT feed_head FROM control").Scan(&number) == nil && number == m.number {
			count++
		}
	}
	return count
}

func expectAllOn(t *testing.T, db *DB, m member) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprint("every reader to be on server ", m.number), func() bool { return onEveryReader(t, db, m) == serverReaders })
	mustRun(t, m.database.SQL, "UPDATE control SET pending = 0")
	testenv.Eventually(t, fmt.Sprint("a write to reach server ", m.number), func() bool {
		var written int
		return writeOnce(t, db) == nil && m.database.SQL.QueryRow("SELECT pending FROM control").Scan(&written) == nil && written > 0
	})
}

func TestAFailoverMovesReadersAndWriters(t *testing.T) {
	t.Parallel()
	for _, kind := range []testenv.DatabaseKind{testenv.Postgres, testenv.MySQL} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			old, promoted := startMember(t, kind, 1), startMember(t, kind, 2)
			name := startRelay(t, old.Addr())
			db := mustOpen(t, old.urlThrough(name.addr))
			expectAllOn(t, db, old)

			old.demote(t)
			testenv.Eventually(t, "a write to fail", func() bool { return errors.Is(writeOnce(t, db), order.ErrUnavailable) })
			// The readiness probe is such a read.
			testenv.Eventually(t, "a read to be refused", func() bool {
				err := db.Read(t.Context(), func(db *gorm.DB) error { return db.Exec("SELECT 1").Error })
				return errors.Is(err, order.ErrUnavailable) && errors.Is(err, errReadOnly)
			})
			expectRefusal(t, old.database.URL, "read-only", "primary")

			name.target.Store(promoted.Addr())
			expectAllOn(t, db, promoted)
		})
	}
}

func TestPostgresFindsThePrimaryAmongItsHosts(t *testing.T) {
	t.Parallel()
	first, second := startMember(t, testenv.Postgres, 1), startMember(t, testenv.Postgres, 2)
	link := startRelay(t, first.Addr())
	url := first.urlThrough(link.addr + "," + second.Addr())

	db := mustOpen(t, url)
	expectAllOn(t, db, first)
	link.silent.Store(true)
	expectAllOn(t, db, second)

	t.Run("a caller who cannot outwait the silent host leaves the next one to go on", func(t *testing.T) {
		config := mustParsePostgres(t, url+"?connect_timeout=600")
		pool := newPostgresHosts(config).pool()
		defer pool.Close()
		testenv.Eventually(t, "a connection", func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
			defer cancel()
			return pool.PingContext(ctx) == nil
		})
	})
	t.Run("a start passes over a read-only host", func(t *testing.T) {
		first.demote(t)
		expectAllOn(t, mustOpen(t, first.urlThrough(first.Addr()+","+second.Addr())), second)
	})
}
