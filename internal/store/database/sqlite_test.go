package database

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lapse/internal/testenv"
)

func openFile(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(t.Context(), Options{URL: "sqlite:" + path})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestSQLiteCommitsAreDurable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "50% off #1 订单.db")
	db := openFile(t, path)
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2"} {
		var got string
		if err := db.Writer.Raw("PRAGMA " + pragma).Scan(&got).Error; err != nil || got != want {
			t.Errorf("%s is %q, %v", pragma, got, err)
		}
	}
	if _, err := os.Stat(path + "-wal"); err != nil {
		t.Errorf("the database is not where it was asked to be: %v", err)
	}
	// The tables alone are far too little for a commit to checkpoint.
	testenv.Eventually(t, "the log is copied into the main file", func() bool {
		file, err := os.Stat(path)
		return err == nil && file.Size() > 10*4096
	})
}

func TestSQLiteRefusesFilesThatAreNotItsOwn(t *testing.T) {
	dir := t.TempDir()
	inUse, link, text, foreign := filepath.Join(dir, "a"), filepath.Join(dir, "b"), filepath.Join(dir, "c"), filepath.Join(dir, "d")
	openFile(t, inUse)
	shop, err := openSQLitePool(foreign, "", 1)
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(os.Symlink(inUse, link), os.WriteFile(text, []byte(strings.Repeat("id,amount\n", 99)), 0o600),
		shop.Exec("CREATE TABLE orders (id)").Error, closePool(shop))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{link: "another Lapse server", text: "not a database", foreign: "another program's"} {
		if _, err := Open(t.Context(), Options{URL: "sqlite:" + path}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
