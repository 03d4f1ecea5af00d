package store

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// TradesByReference finds the trades that have this reference at any provider, even one that is no longer configured.
func (s *Store) TradesByReference(ctx context.Context, reference string) (trades []order.Trade, err error) {
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		providers, err := providersOfTrades(db)
		if err == nil && len(providers) > 0 {
			trades, err = findTrades(db.Where("provider IN ? AND reference = ?", providers, reference))
		}
		return err
	})
	return trades, err
}

// providersOfTrades steps through the primary key, where DISTINCT would read every trade.
func providersOfTrades(db *gorm.DB) (providers []string, err error) {
	for last := ""; ; last = providers[len(providers)-1] {
		var next []string
		if err := db.Table("trades").Where("provider > ?", last).Order("provider").Limit(1).Pluck("provider", &next).Error; err != nil || len(next) == 0 {
			return providers, err
		}
		providers = append(providers, next[0])
	}
}

// UnmatchedByReference finds the unmatched payments that have this id, or whose trade has this reference.
func (s *Store) UnmatchedByReference(ctx context.Context, reference string, limit int) (charges []order.Charge, err error) {
	var rows []unmatchedRow
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		return selectUnmatched(db).Where("payment_id = ? OR reference = ?", reference, reference).Limit(limit).Find(&rows).Error
	})
	return chargesOf(rows), err
}

// ProvidersInPlay names, for each of these orders, the providers of its unmatched payments and of its trades that have not closed.
func (s *Store) ProvidersInPlay(ctx context.Context, orderIDs []string) (map[string][]order.Provider, error) {
	if len(orderIDs) == 0 {
		return nil, nil
	}
	var rows []struct {
		OrderID  string
		Provider order.Provider
	}
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		named := s.db.OneOf("order_id", orderIDs)
		return db.Raw("SELECT order_id, provider FROM trades WHERE ? AND status <> ? UNION SELECT order_id, provider FROM charges WHERE ? AND "+isUnmatched,
			named, string(order.TradeClosed), named).Scan(&rows).Error
	})
	providers := map[string][]order.Provider{}
	for _, row := range rows {
		providers[row.OrderID] = append(providers[row.OrderID], row.Provider)
		slices.Sort(providers[row.OrderID])
	}
	return providers, err
}
