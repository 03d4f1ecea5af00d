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
	if err := followStatus(tx, event.Data.Order); err != nil {
		return err
	}
	if err := followItems(tx, event.Data.Order); err != nil {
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

// wrote reports whether a statement succeeded and changed a row.
func wrote(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return err == nil && rows > 0, err
}
