package database

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"gorm.io/gorm"

	"lapse/internal/order"
	"lapse/internal/testenv"
)

func TestBadServerURLsKeepThePasswordToThemselves(t *testing.T) {
	port, err := testenv.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	for _, scheme := range []string{"postgres", "mysql"} {
		for _, rest := range []string{
			"u:hunter2@127.0.0.1:%d/db", "u:hunter2@127.0.0.1:%d", "u:hunter2/x@127.0.0.1:%d/db", "u:1/hunter2@127.0.0.1:%d/db",
			"u:1#hunter2@127.0.0.1:%d/db", "u:hunter2@127.0.0.1:%d/db?sslmode=x&tls=x",
		} {
			url := scheme + "://" + fmt.Sprintf(rest, port)
			if _, err := Open(t.Context(), Options{URL: url}); err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s gave %v", url, err)
			}
		}
	}
}

func TestAColumnThatANewerReleaseAddsIsNoBug(t *testing.T) {
	db := mustOpen(t, testenv.NewDatabase(t, testenv.Postgres).URL)
	query := func(session *gorm.DB) error {
		return session.Raw("SELECT * FROM control WHERE id = ?", 1).Scan(&struct{ ID int }{}).Error
	}
	for i, run := range []func(context.Context, func(*gorm.DB) error) error{db.Read, db.Write} {
		if err := errors.Join(run(t.Context(), query), db.NoTimeout.Exec(fmt.Sprintf("ALTER TABLE control ADD newer_%d int", i)).Error); err != nil {
			t.Fatal(err)
		}
		testenv.Eventually(t, "the statement to work again", func() bool {
			err := run(t.Context(), query)
			if err != nil && !errors.Is(err, order.ErrContention) {
				t.Fatal(err)
			}
			return err == nil
		})
	}
}
