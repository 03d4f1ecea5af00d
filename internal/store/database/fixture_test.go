package database

import (
	"database/sql"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"lapse/internal/testenv"
)

func mustOpen(t *testing.T, url string) *DB {
	t.Helper()
	db, err := Open(t.Context(), Options{URL: url})
	if err != nil {
		t.Fatalf("%s: %v", url, err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func expectRefusal(t *testing.T, url string, phrases ...string) {
	t.Helper()
	db, err := Open(t.Context(), Options{URL: url})
	if err == nil {
		_ = db.Close()
		t.Fatalf("%s was opened", url)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("want %q in: %v", phrase, err)
		}
	}
}

func mustRun(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.ExecContext(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

func writeOnce(t *testing.T, db *DB) error {
	return db.Write(t.Context(), func(tx *gorm.DB) error { return tx.Exec("UPDATE control SET pending = pending + 1").Error })
}

func nameOf(database testenv.Database) string {
	return database.URL[strings.LastIndex(database.URL, "/")+1:]
}

// relay stands for a name in DNS: moving it leaves open connections where they are.
type relay struct {
	addr   string
	target atomic.Value // a host:port
	// silent swallows all data, as a dead host does.
	silent atomic.Bool
}

func startRelay(t *testing.T, target string) *relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &relay{addr: listener.Addr().String()}
	r.target.Store(target)
	var serving sync.WaitGroup
	t.Cleanup(func() { listener.Close(); serving.Wait() })
	serving.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", r.target.Load().(string))
			if err != nil {
				client.Close()
				continue
			}
			go r.pipe(server, client)
			go r.pipe(client, server)
		}
	})
	return r
}

func (r *relay) pipe(to, from net.Conn) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if r.silent.Load() {
			_, _ = io.Copy(io.Discard, from)
			return
		}
		_, _ = to.Write(buffer[:n]) // The other direction notices a failure.
	}
}
