package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"time"
)

func upgradeTitle(opts options) string {
	return fmt.Sprintf("Upgrade from %s: %s orders, each with two events and two deliveries", cmp.Or(opts.release, "this checkout"), grouped(float64(opts.stored), 0))
}

// upgrade times "lapse migrate" on a database that the binary of -release has made.
func upgrade(ctx context.Context, r *rig, c contender) (figures []figure, err error) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	err = cmp.Or(r.released, r).withWebhooks(receiver.URL).with(ctx, c, func(sys system) error {
		l := sys.(*lapse)
		first := makeOrder(0, time.Time{})
		if err := errors.Join(l.api.storeOne(ctx, firstPaid+1, first), l.api.awaitRest(ctx), l.server.stop()); err != nil {
			return err
		}
		if err := l.withSQL(ctx, func(db *sql.DB) error { return multiply(ctx, db, r.stored) }); err != nil {
			return err
		}
		migrate := exec.CommandContext(ctx, r.binary, "migrate")
		migrate.Dir, migrate.Env = l.server.cmd.Dir, l.server.cmd.Env
		began := time.Now()
		if output, err := migrate.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		figures = []figure{{metric{name: "Time to migrate", unit: "s", decimals: 1}, time.Since(began).Seconds()}}

		if err := l.startAgain(ctx, r.binary); err != nil {
			return err
		}
		last, err := get[page[struct{ Status string }]](ctx, l.api, "/v1/admin/deliveries?order_id="+first.ID+copySuffix(r.stored-1))
		if err == nil && (len(last.Data) != 2 || last.Data[0].Status != "delivered") {
			err = fmt.Errorf("the last order's deliveries are %v", last.Data)
		}
		return err
	})
	return figures, err
}

// copySuffix is what multiply has added to the id of the nth copy.
func copySuffix(n int) (suffix string) {
	for bit := 0; n>>bit > 0; bit++ {
		if n>>bit&1 == 1 {
			suffix += string(rune('a' + bit))
		}
	}
	return suffix
}

// multiply doubles the rows of a stopped server's one order until there are enough. That is far quicker than the API.
func multiply(ctx context.Context, db *sql.DB, orders int) error {
	for have, letter := 1, 'a'; have < orders; have, letter = 2*have, letter+1 {
		wanted := fmt.Sprintf("position <= %d", 2*min(have, orders-have))
		ofOrders := " IN (SELECT order_id FROM events WHERE " + wanted + ")"
		changes := map[string]string{
			"id": fmt.Sprintf("CONCAT(id, '%c')", letter), "order_id": fmt.Sprintf("CONCAT(order_id, '%c')", letter), "position": fmt.Sprint("position + ", 2*have),
		}
		for table, condition := range map[string]string{
			"orders": "id" + ofOrders, "contents": "order_id" + ofOrders, "payments": "order_id" + ofOrders, "events": wanted, "deliveries": wanted,
		} {
			if err := copyRows(ctx, db, table, condition, changes); err != nil {
				return fmt.Errorf("multiply %s: %w", table, err)
			}
		}
	}
	for _, statement := range []string{"UPDATE control SET feed_head = %d", "UPDATE delivery_cursor SET position = %d"} {
		if _, err := db.ExecContext(ctx, fmt.Sprintf(statement, 2*orders)); err != nil {
			return err
		}
	}
	return nil
}

func columnsOf(ctx context.Context, db *sql.DB, table string) ([]string, error) {
	rows, err := db.QueryContext(ctx, "SELECT * FROM "+table+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	return columns, errors.Join(err, rows.Err())
}

func copyRows(ctx context.Context, db *sql.DB, table, condition string, changes map[string]string) error {
	columns, err := columnsOf(ctx, db, table)
	if err != nil {
		return err
	}
	for i, column := range columns {
		columns[i] = cmp.Or(changes[column], column)
	}
	_, err = db.ExecContext(ctx, "INSERT INTO "+table+" SELECT "+strings.Join(columns, ", ")+" FROM "+table+" WHERE "+condition)
	return err
}
