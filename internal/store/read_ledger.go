package store

import (
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"

	"lapse/internal/order"
	"lapse/internal/store/database"
)

// The ledger is no table of its own, so it costs a payment only an index, and cannot disagree with the payments and the refunds.
var ledgerSources = []struct {
	table, index, at, columns, filter string
	kind                              order.MovementType
}{
	// An imported part has moved at a time that Lapse does not know.
	{"payments", "payments_paid", "paid_at", "amount", "(payment_id <> '" + order.ImportedPart + "' OR provider IS NOT NULL)", order.MovementPayment},
	{"refunds", "refunds_left", "left_at", "-amount AS amount, id AS refund_id", "left_at IS NOT NULL", order.MovementRefund},
	{"refunds", "refunds_came_back", "came_back_at", "amount, id AS refund_id", "came_back_at IS NOT NULL", order.MovementRefund},
}

// sourceSpan keeps apart the numbers of the sources' rows, so that one cursor serves them all.
const sourceSpan = 1 << 40

// Ledger implements [engine.Reader].
func (s *Store) Ledger(ctx context.Context, q order.LedgerQuery) (order.Page[order.Movement], error) {
	var movements []order.Movement
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		movements = nil
		before := q.Before
		for i, source := range ledgerSources {
			offset := int64(i) * sourceSpan
			query := db.Table(s.db.Using(source.table, source.index)).Select(source.at+" AS at, currency, provider, payment_id, order_id, number, "+source.columns).
				Where(source.at+" >= ? AND "+source.at+" < ? AND amount > 0 AND "+source.filter, int64(max(q.From, q.After.At)), int64(before))
			if q.Provider != "" {
				query = query.Where("provider = ?", q.Provider)
			}
			var rows []order.Movement
			oldestFirst := database.Keyset{Columns: []string{source.at, "order_id", "number"}}
			if err := s.db.Page(query, oldestFirst, q.Paging, int64(q.After.At), q.After.Key, q.After.Number-offset).Find(&rows).Error; err != nil {
				return err
			}
			for _, row := range rows {
				row.Type, row.Number = source.kind, row.Number+offset
				movements = append(movements, row)
			}
			if len(rows) > q.Limit { // Nothing later can be on this page.
				before = rows[q.Limit].At + 1
			}
		}
		return nil
	})
	slices.SortFunc(movements, func(a, b order.Movement) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.OrderID, b.OrderID), cmp.Compare(a.Number, b.Number))
	})
	return order.PageOf(movements, q.Paging, func(m *order.Movement) order.Cursor {
		return order.Cursor{At: m.At, Key: m.OrderID, Number: m.Number}
	}), err
}
