package main

import (
	"context"
	"database/sql"
	"time"

	"lapse/client"
)

// paymentCheck says unpaid only when the order can no longer be paid. It releases no stock.
func (s *shop) paymentCheck(ctx context.Context, check client.Check) (client.Verdict, error) {
	trade, err := s.provider.closeIfOpen(ctx, check.Order.ID)
	switch {
	case err != nil:
		return client.Verdict{}, err
	case trade.state == "paid":
		return client.PaidBy(client.NewPayment{PaymentID: trade.id, Amount: &trade.amount, Currency: trade.currency}), nil
	case trade.state == "closed":
		return client.Unpaid(), nil
	}
	return client.Wait(30 * time.Second), nil
}

// provider is the part to replace: a table plays the payment provider, so that the example runs anywhere.
type provider struct{ db *sql.DB }

type trade struct {
	state, id, currency string
	amount              int64
}

// closeIfOpen stops the buyer from paying, and only then looks at how the trade stands.
// An order with no trade gets a closed one, so that none can be started behind the answer.
func (p provider) closeIfOpen(ctx context.Context, orderID string) (t trade, err error) {
	_, err = p.db.ExecContext(ctx, `INSERT INTO trades VALUES (?, 'closed', '', 0, '')
		ON CONFLICT (order_id) DO UPDATE SET state = 'closed' WHERE state = 'open'`, orderID)
	if err != nil {
		return t, err
	}
	err = p.db.QueryRowContext(ctx, `SELECT state, id, amount, currency FROM trades WHERE order_id = ?`, orderID).
		Scan(&t.state, &t.id, &t.amount, &t.currency)
	return t, err
}
