package store

import (
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"lapse/internal/order"
	"lapse/internal/store/database"
)

type stockLineRow struct {
	OrderID string
	Line    order.StockLine `gorm:"embedded"`
	// OrderedAt is the order's CreatedAt, so that one index lists an item's orders.
	OrderedAt order.Time
}

func (stockLineRow) TableName() string { return "order_stock" }

func (s *Store) saveStockLines(tx *gorm.DB, transitions []order.Transition) error {
	var replaced []string
	var rows []stockLineRow
	for _, t := range transitions {
		if slices.Equal(t.Before.Stock, t.After.Stock) {
			continue
		}
		if len(t.Before.Stock) > 0 {
			replaced = append(replaced, t.Before.Order.ID)
		}
		for _, line := range t.After.Stock {
			rows = append(rows, stockLineRow{t.After.Order.ID, line, t.After.Order.CreatedAt})
		}
	}
	if len(replaced) > 0 {
		if err := tx.Exec("DELETE FROM order_stock WHERE ?", s.db.OneOf("order_id", replaced)).Error; err != nil {
			return err
		}
	}
	return database.Insert(s.db, tx, rows)
}

// saveStock writes one net change for each item, and one statement serves all that have moved alike. It must come after
// advanceControl, whose lock makes it see every other commit, and before saveEvents.
func (s *Store) saveStock(tx *gorm.DB, snapshot order.Snapshot, changes order.Changes) error {
	alike := map[order.StockCounts][]string{}
	// risen groups the items that the batch took from, by how much it then gave back. No event may pass the total, not even within a commit.
	risen := map[int64][]string{}
	for id, move := range changes.Stock {
		alike[move] = append(alike[move], string(id))
		if peak := changes.StockPeaks[id]; peak > 0 {
			risen[peak-move.Taken()] = append(risen[peak-move.Taken()], string(id))
		}
	}
	delete(alike, order.StockCounts{})
	for move, ids := range alike {
		err := tx.Exec("UPDATE stock SET reserved = reserved + ?, sold = sold + ?, timed_out = timed_out + ? WHERE ?",
			move.Reserved, move.Sold, move.TimedOut, s.db.OneOf("id", ids)).Error
		if err != nil {
			return err
		}
	}
	for givenBack, ids := range risen {
		if err := s.loseRaceIf(tx, gorm.Expr("SELECT 1 FROM stock WHERE ? AND reserved + sold + ? > total", s.db.OneOf("id", ids), givenBack)); err != nil {
			return err
		}
	}
	if len(changes.Customers) == 0 {
		return nil
	}
	return s.loseRaceIf(tx, gorm.Expr("SELECT 1 FROM events WHERE position > ? AND ?", snapshot.FeedHead,
		s.db.OneOf("(SELECT customer_id FROM orders WHERE orders.id = events.order_id)", changes.Customers)))
}

// loseRaceIf ends the transaction with [order.ErrContention] if a query selects any 1, so that the batch is decided
// again. It does so by a duplicate key, since reading the answer would cost a round trip with locks held.
func (s *Store) loseRaceIf(tx *gorm.DB, query clause.Expr) error {
	if !s.db.Shared {
		return nil // SQLite has one writer.
	}
	return tx.Exec("INSERT INTO control (id) ?", query).Error
}
