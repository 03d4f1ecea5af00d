package main

import (
	"testing"
	"time"

	"lapse/internal/testenv"
)

func newShopDB(t *testing.T) shopDB {
	t.Helper()
	db, err := openShopDB(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.close() })
	return db
}

func TestBaselineIsDurable(t *testing.T) {
	db := newShopDB(t)
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2"} {
		var got string
		if err := db.gorm.Raw("PRAGMA " + pragma).Scan(&got).Error; err != nil || got != want {
			t.Errorf("%s = %q, %v, want %q", pragma, got, err, want)
		}
	}
}

func TestBaselineClosesOnceAndOnlyWhenDue(t *testing.T) {
	db := newShopDB(t)
	orders := makeOrders(2, time.Now().Add(-time.Minute), time.Hour)
	if err := db.insert(t.Context(), orders); err != nil {
		t.Fatal(err)
	}
	for _, o := range []order{orders[0], orders[0], orders[1]} {
		if err := db.closeIfDue(o.ID); err != nil {
			t.Fatal(err)
		}
	}
	state, err := db.state(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if err := eachClosedOnce(orders[:1], state.closeEvents); err != nil {
		t.Error(err)
	}
	wantError(t, state.verify(orders), "A-00000002 is pending")
}

func TestPostgresIsDurable(t *testing.T) {
	t.Parallel()
	requirePostgres(t)
	server := databaseServer{kind: testenv.Postgres}
	t.Cleanup(func() { _ = server.close() })
	if err := server.launch(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, setting := range []string{"fsync", "synchronous_commit", "full_page_writes"} {
		var got string
		if err := server.admin.SQL.QueryRow("SHOW " + setting).Scan(&got); err != nil || got != "on" {
			t.Errorf("%s = %q, %v, want on", setting, got, err)
		}
	}
}
