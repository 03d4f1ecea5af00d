package main

import (
	"database/sql"

	"lapse/client"
)

// followStatus releases an order's stock exactly while its newest version is closed.
func followStatus(tx *sql.Tx, o client.Order) error {
	_, err := tx.Exec(`INSERT INTO orders (id, status, version) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE
		SET status = excluded.status, version = excluded.version WHERE excluded.version > orders.version`,
		o.ID, o.Status, o.Version)
	if err != nil {
		return err
	}
	_, err = tx.Exec(`UPDATE reservations SET released = (SELECT status = 'closed' FROM orders WHERE id = order_id)
		WHERE order_id = ?`, o.ID)
	return err
}

// followItems reserves the items of the newest version that lists any. An event with no
// items says nothing about the goods: items are optional, and an erasure removes them.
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
		_, err := tx.Exec(`INSERT INTO reservations (order_id, sku, quantity, released)
			SELECT id, ?, ?, status = 'closed' FROM orders WHERE id = ?`, item.SKU, item.Quantity, o.ID)
		if err != nil {
			return err
		}
	}
	return nil
}
