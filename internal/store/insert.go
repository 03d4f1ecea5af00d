package store

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// insert adds rows by as many statements as the dialect asks for.
func insert[Row any](s *Store, tx *gorm.DB, rows []Row) error {
	for tx = tx.Session(&gorm.Session{}); len(rows) > 0; {
		size := s.db.InsertSize(len(rows))
		if err := tx.Create(rows[:size]).Error; err != nil {
			return err
		}
		rows = rows[size:]
	}
	return nil
}

// upsert also replaces the rows that exist. It is the portable way to give many rows each their own values.
func upsert[Row any](s *Store, tx *gorm.DB, rows []Row) error {
	return insert(s, tx.Clauses(clause.OnConflict{UpdateAll: true}), rows)
}
