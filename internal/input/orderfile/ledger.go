package orderfile

import (
	"io"
	"strconv"
	"time"

	"lapse/internal/order"
)

// WriteLedgerHeader starts a CSV file of the ledger.
func WriteLedgerHeader(out io.Writer) error {
	return WriteColumns(out, []string{"at", "type", "amount", "currency", "provider", "payment_id", "order_id", "refund_id", "decimal_amount"})
}

// WriteMovements adds rows to it, with their times in a zone.
func WriteMovements(out io.Writer, movements []order.Movement, zone *time.Location) error {
	for _, m := range movements {
		amount := strconv.FormatInt(m.Amount, 10)
		if err := WriteCells(out, []string{
			m.At.UTC().In(zone).Format("2006-01-02T15:04:05.000Z07:00"), string(m.Type), amount, m.Currency,
			EscapeID(string(m.Provider)), EscapeID(m.PaymentID), EscapeID(m.OrderID), EscapeID(string(m.RefundID)), order.Decimal(amount, m.Currency),
		}); err != nil {
			return err
		}
	}
	return nil
}
