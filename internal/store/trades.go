package store

import (
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// findTrades returns trades oldest first.
func findTrades(query *gorm.DB) (trades []order.Trade, err error) {
	err = query.Find(&trades).Error
	slices.SortFunc(trades, func(a, b order.Trade) int {
		return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Reference, b.Reference))
	})
	return trades, err
}

// loadTrades returns the keys of the payments that belong with them.
func (s *Store) loadTrades(tx *gorm.DB, ids []string, states map[string]*order.State) (payments [][]string, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	trades, err := findTrades(tx.Where(s.db.OneOf("order_id", ids)))
	for _, trade := range trades {
		state := states[trade.OrderID]
		if state.Trades = append(state.Trades, trade); state.PaymentCount > 0 || state.Order.HasOpenParts() {
			payments = append(payments, []string{trade.OrderID, cmp.Or(string(trade.PaymentID), trade.Reference)})
		}
	}
	return payments, err
}

// tradeOwners takes no lock. If another transaction adds the same trade, the insert fails and the batch is decided again.
func (s *Store) tradeOwners(tx *gorm.DB, wanted []order.Wanted) (map[order.TradeKey]string, error) {
	var keys [][]string
	for _, w := range wanted {
		for _, trade := range w.NewTrades {
			keys = append(keys, []string{string(trade.Provider), trade.Reference})
		}
	}
	owners := map[order.TradeKey]string{}
	if len(keys) == 0 {
		return owners, nil
	}
	trades, err := findTrades(tx.Where(s.db.OneOfRows([]string{"provider", "reference"}, keys)))
	for _, trade := range trades {
		owners[trade.TradeKey] = trade.OrderID
	}
	return owners, err
}

func (s *Store) saveTrades(tx *gorm.DB, transitions []order.Transition) error {
	var added, changed []order.Trade
	for _, t := range transitions {
		for i, trade := range t.After.Trades {
			if i >= len(t.Before.Trades) {
				added = append(added, trade)
			} else if trade != t.Before.Trades[i] {
				changed = append(changed, trade)
			}
		}
	}
	if err := insert(s, tx, added); err != nil {
		return err
	}
	return upsert(s, tx, changed)
}

// Trades implements [order.Reader].
func (s *Store) Trades(ctx context.Context, orderID string) (trades []order.Trade, err error) {
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		if trades, err = findTrades(db.Where("order_id = ?", orderID)); err != nil || len(trades) > 0 {
			return err
		}
		return requireOrder(db, orderID)
	})
	return trades, err
}

// FindTrade looks a trade up by its reference, or else by the id of its payment. It is nil if there is none.
func (s *Store) FindTrade(ctx context.Context, key order.TradeKey, paymentID string) (*order.Trade, error) {
	var trades []order.Trade
	err := s.db.Read(ctx, func(db *gorm.DB) (err error) {
		trades, err = findTrades(db.Where("provider = ? AND reference = ?", key.Provider, key.Reference))
		if err == nil && len(trades) == 0 && paymentID != "" {
			trades, err = findTrades(db.Table(s.db.Using("payments", "payments_id")).Select("trades.*").Joins("CROSS JOIN trades").
				Where("payments.payment_id = ? AND trades.provider = ? AND trades.reference = payments.trade AND trades.order_id = payments.order_id", paymentID, key.Provider))
		}
		return err
	})
	if len(trades) == 0 {
		return nil, err
	}
	return &trades[0], err
}

// DueTrades is [Store.DueOrders] for the calls in one of a provider's lanes. An order appears once for each trade.
func (s *Store) DueTrades(ctx context.Context, q DueQuery, provider order.Provider, lane order.Lane) ([]order.Entry, error) {
	return s.findDue(ctx, q, "order_id", func(db *gorm.DB) *gorm.DB {
		return db.Table(s.db.Using("trades", "trades_due")).Where("provider = ? AND lane = ?", provider, string(lane))
	})
}

// TradeBacklog is a provider's trades whose call is due and has not begun.
type TradeBacklog struct {
	Provider order.Provider
	Trades   int64
}

// TradeBacklogs has an item for each provider that has one, whether or not it is configured.
func (s *Store) TradeBacklogs(ctx context.Context) (backlogs []TradeBacklog, err error) {
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Table(s.db.Using("trades", "trades_due")).Select("provider, COUNT(*) AS trades").
			Where("due_at <= ?", int64(s.Now())).Group("provider").Find(&backlogs).Error
	})
	return backlogs, err
}
