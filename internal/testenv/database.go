package testenv

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	_ "github.com/mattn/go-sqlite3" // Tests look into the databases that they make.
)

// DatabaseKind is the scheme of a database URL.
type DatabaseKind string

// MySQL is MariaDB where that is installed, unless TEST_MYSQLD gives the path of another server.
const (
	SQLite   DatabaseKind = "sqlite"
	Postgres DatabaseKind = "postgres"
	MySQL    DatabaseKind = "mysql"
)

// DatabaseKinds lists all kinds, or only the one that TEST_DATABASE names.
func DatabaseKinds() []DatabaseKind {
	if chosen := os.Getenv("TEST_DATABASE"); chosen != "" {
		return []DatabaseKind{DatabaseKind(chosen)}
	}
	return []DatabaseKind{SQLite, Postgres, MySQL}
}

// Database is somewhere for Lapse to keep its orders.
type Database struct {
	Kind DatabaseKind
	URL  string  // for LAPSE_DATABASE_URL
	SQL  *sql.DB // a way in that bypasses Lapse
}

// File returns the path of a SQLite database.
func (d Database) File() string { return strings.TrimPrefix(d.URL, "sqlite:") }

var shared struct {
	sync.Mutex
	servers map[DatabaseKind]func() (*DatabaseServer, error)
}

// RunSharingServers runs a package's tests, and then stops the servers that
// [NewDatabase] started for them. Call it from TestMain.
func RunSharingServers(m *testing.M) int {
	shared.servers = map[DatabaseKind]func() (*DatabaseServer, error){}
	defer func() {
		for _, launched := range shared.servers {
			if server, err := launched(); err == nil {
				server.Close()
			}
		}
	}()
	return m.Run()
}

// NewDatabase returns an empty database, on a server that the package's tests share.
func NewDatabase(t testing.TB, kind DatabaseKind) Database {
	t.Helper()
	if kind == SQLite {
		return newSQLite(t)
	}
	requireServer(t, kind)
	shared.Lock()
	if shared.servers[kind] == nil {
		shared.servers[kind] = sync.OnceValues(func() (*DatabaseServer, error) { return LaunchDatabaseServer(kind, DatabaseOptions{}) })
	}
	launched := shared.servers[kind]
	shared.Unlock()
	server, err := launched()
	if err != nil {
		t.Fatal(err)
	}
	return server.NewDatabase(t)
}

// StartDatabaseServer runs a server for one test alone, which may then stop it.
func StartDatabaseServer(t testing.TB, kind DatabaseKind, options DatabaseOptions) *DatabaseServer {
	t.Helper()
	requireServer(t, kind)
	server, err := LaunchDatabaseServer(kind, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

// NewDatabase returns an empty database on this server.
func (s *DatabaseServer) NewDatabase(t testing.TB) Database {
	t.Helper()
	database, err := s.CreateDatabase(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { database.SQL.Close() })
	return database
}

func requireServer(t testing.TB, kind DatabaseKind) {
	t.Helper()
	debianPackage, known := map[DatabaseKind]string{Postgres: "postgresql", MySQL: "mariadb-server"}[kind]
	if !known {
		t.Fatalf("%q is not a kind of database server", kind)
	}
	if _, err := kind.serverProgram(); err != nil {
		missing(t, "a "+string(kind)+" server", debianPackage)
	}
}

func newSQLite(t testing.TB) Database {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lapse.db")
	db, err := sql.Open("sqlite3", "file:"+path+"?mode=rw&_busy_timeout=30000")
	if err != nil {
		t.Fatal(err)
	}
	// An idle connection would keep SQLite's shared memory alive, and spare a killed server its recovery.
	db.SetMaxIdleConns(0)
	t.Cleanup(func() { db.Close() })
	return Database{Kind: SQLite, URL: "sqlite:" + path, SQL: db}
}
