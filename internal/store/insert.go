package store

import (
	"strings"

	"gorm.io/gorm"
)

// insert adds rows by as many statements as the dialect asks for.
func insert[Row any](s *Store, tx *gorm.DB, rows []Row) error {
	return inStatements(s, rows, func(rows []Row) error { return tx.Create(rows).Error })
}

// insertValues is [insert] for the rows that every create writes, where reflection would cost more than the
// database does. appendValues gives a row's values in the order of columns.
func insertValues[Row any](s *Store, tx *gorm.DB, table, columns string, rows []Row, appendValues func(*Row, []any) []any) error {
	head := "INSERT " + s.db.NoUndo() + " INTO " + table + " (" + columns + ") VALUES "
	width := strings.Count(columns, ",") + 1
	tuple := "(?" + strings.Repeat(",?", width-1) + ")"
	return inStatements(s, rows, func(rows []Row) error {
		values := make([]any, 0, width*len(rows))
		for i := range rows {
			values = appendValues(&rows[i], values)
		}
		return tx.Exec(head+tuple+strings.Repeat(","+tuple, len(rows)-1), values...).Error
	})
}

func inStatements[Row any](s *Store, rows []Row, insert func([]Row) error) error {
	for len(rows) > 0 {
		size := s.db.InsertSize(len(rows))
		if err := insert(rows[:size]); err != nil {
			return err
		}
		rows = rows[size:]
	}
	return nil
}
