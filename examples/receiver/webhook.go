package main

import (
	"context"
	"database/sql"

	"lapse/client"
)

// webhook succeeds only once the event's id and its effects are committed together.
func (s *shop) webhook(ctx context.Context, event client.Event) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // Does nothing after a commit.

	if fresh, err := wrote(tx.Exec(`INSERT INTO seen_events VALUES (?) ON CONFLICT DO NOTHING`, event.ID)); !fresh {
		return err
	}
	if err := reconcile(tx, event.Data.Order); err != nil {
		return err
	}
	switch event.Type {
	case client.OrderPaid, client.OrderReminder, client.OrderTimer, client.PaymentFlagged: // Work to do, whatever the version.
		if _, err := tx.Exec(`INSERT INTO jobs VALUES (?, ?)`, event.Type, string(event.Raw)); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// reconcile releases an order's reservations exactly while its newest version is closed.
// It keeps the rows, because the event that reopens the order may have no items.
func reconcile(tx *sql.Tx, o client.Order) error {
	_, err := tx.Exec(`INSERT INTO orders (id, status, version) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE
		SET status = excluded.status, version = excluded.version WHERE excluded.version > orders.version`,
		o.ID, o.Status, o.Version)
	if err != nil {
		return err
	}
	if err := followItems(tx, o); err != nil {
		return err
	}
	_, err = tx.Exec(`UPDATE reservations SET released = (SELECT status = 'closed' FROM orders WHERE id = order_id)
		WHERE order_id = ?`, o.ID)
	return err
}

// followItems reserves what the newest version with items lists. An event with none
// says nothing about the goods: items are optional, and an erasure removes them.
func followItems(tx *sql.Tx, o client.Order) error {
	if len(o.Items) == 0 {
		return nil
	}
	newest, err := wrote(tx.Exec(`UPDATE orders SET items_version = ?1 WHERE id = ?2 AND items_version < ?1`, o.Version, o.ID))
	if !newest {
		return err
	}
	if _, err := tx.Exec(`DELETE FROM reservations WHERE order_id = ?`, o.ID); err != nil {
		return err
	}
	for _, item := range o.Items {
		_, err := tx.Exec(`INSERT INTO reservations (order_id, sku, quantity) VALUES (?, ?, ?)`, o.ID, item.SKU, item.Quantity)
		if err != nil {
			return err
		}
	}
	return nil
}

// wrote reports whether a statement succeeded and changed a row.
func wrote(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return err == nil && rows > 0, err
}
