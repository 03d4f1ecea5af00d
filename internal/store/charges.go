package store

import (
	"context"
	"fmt"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"lapse/internal/order"
	"lapse/internal/store/database"
)

const (
	isUnmatched = "charges.status = 'unmatched'"
	// anyNamed is true if an unmatched payment may name some order. While none does, a close need not look for one.
	anyNamed   = "EXISTS (SELECT 1 FROM charges WHERE " + isUnmatched + " AND charges.order_id IS NOT NULL)"
	namesOrder = "EXISTS (SELECT 1 FROM orders WHERE orders.id = charges.order_id)"
)

// loadCharges locks them, because two orders can lay claim to one. If two transactions
// add the same charge, one insert fails, and that batch is decided again.
func (s *Store) loadCharges(tx *gorm.DB, wanted []order.Wanted, anyNamed, lock bool) (charges order.Charges, err error) {
	var paymentIDs, references, orderIDs []string
	for _, w := range wanted {
		for _, trade := range w.NewTrades {
			references = append(references, trade.Reference)
		}
		if paymentIDs = append(paymentIDs, w.ChargeIDs...); anyNamed {
			orderIDs = append(orderIDs, w.ID)
		}
	}
	var conditions []clause.Expression
	for _, by := range []struct {
		column string
		ids    []string
	}{{"payment_id", slices.Concat(paymentIDs, references)}, {"reference", references}, {"order_id", orderIDs}} {
		if len(by.ids) > 0 {
			conditions = append(conditions, s.db.OneOf(by.column, by.ids))
		}
	}
	if len(conditions) == 0 {
		return nil, nil
	}
	query := tx.Where(clause.Or(conditions...))
	if lock {
		query = query.Clauses(*database.LockFor(false))
	}
	err = query.Find(&charges).Error
	return charges, err
}

func (s *Store) saveCharges(tx *gorm.DB, before, after order.Charges) error {
	added, changed := addedAndChanged(before, after)
	if err := database.Insert(s.db, tx, added); err != nil {
		return err
	}
	return database.Upsert(s.db, tx, changed)
}

// Charge implements [engine.Reader].
func (s *Store) Charge(ctx context.Context, key order.ChargeKey) (charge order.Charge, err error) {
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Where("payment_id = ? AND provider = ?", key.PaymentID, key.Provider).Find(&charge).Error
	})
	return charge, err
}

type unmatchedRow struct {
	Charge     order.Charge `gorm:"embedded"`
	NamesOrder bool
}

func selectUnmatched(db *gorm.DB) *gorm.DB {
	return db.Table("charges").Select("charges.*, " + namesOrder + " AS names_order").Where(isUnmatched)
}

// chargesOf leaves out the id of an order that Lapse does not have.
func chargesOf(rows []unmatchedRow) []order.Charge {
	charges := make([]order.Charge, len(rows))
	for i, row := range rows {
		if charges[i] = row.Charge; !row.NamesOrder {
			charges[i].OrderID = ""
		}
	}
	return charges
}

// UnmatchedPayments implements [engine.Reader].
func (s *Store) UnmatchedPayments(ctx context.Context, q order.UnmatchedQuery) (order.Page[order.Charge], error) {
	var rows []unmatchedRow
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		db = selectUnmatched(db)
		if q.OrderID != "" {
			db = db.Where("order_id = ?", q.OrderID)
		}
		if q.NamesOrder {
			db = db.Where(namesOrder)
		}
		provider, paymentID := q.After.Pair()
		newestFirst := database.Keyset{Columns: []string{"received_at", "provider", "payment_id"}, Descending: true}
		return s.db.Page(db, newestFirst, q.Paging, int64(q.After.At), provider, paymentID).Find(&rows).Error
	})
	return order.PageOf(chargesOf(rows), q.Paging, func(c *order.Charge) order.Cursor {
		return order.PairCursor(c.ReceivedAt, string(c.Provider), c.PaymentID)
	}), err
}

// UnmatchedWithTrades finds a provider's unmatched payments since a time whose trades are registered, and are not about to be asked about.
func (s *Store) UnmatchedWithTrades(ctx context.Context, provider order.Provider, since order.Time) (charges order.Charges, err error) {
	const hasTrade = "EXISTS (SELECT 1 FROM trades WHERE trades.provider = charges.provider AND trades.reference = charges.%s AND ask_at IS NULL)"
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Where(isUnmatched+" AND received_at >= ? AND provider = ?", int64(since), provider).
			Where(fmt.Sprintf(hasTrade, "reference") + " OR " + fmt.Sprintf(hasTrade, "payment_id")).Find(&charges).Error
	})
	return charges, err
}

// PruneCharges deletes those that came before the cutoff, and that neither a trade has claimed nor a person has to see.
func (s *Store) PruneCharges(ctx context.Context, cutoff order.Time) error {
	const isForgettable = "received_at < ? AND status IN ('unmatched', 'dismissed', 'refund_only') AND NOT (" + isUnmatched + " AND " + namesOrder + ")"
	for {
		var ids []string
		err := s.db.Read(ctx, func(db *gorm.DB) error {
			return db.Table("charges").Where(isForgettable, int64(cutoff)).Limit(pruneBatch).Pluck("payment_id", &ids).Error
		})
		if err != nil || len(ids) == 0 {
			return err
		}
		err = s.db.WriteInBackground(ctx, func(tx *gorm.DB) error {
			return tx.Exec("DELETE FROM charges WHERE ? AND "+isForgettable, s.db.OneOf("payment_id", ids), int64(cutoff)).Error
		})
		if err != nil {
			return err
		}
	}
}
