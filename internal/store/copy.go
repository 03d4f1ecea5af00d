package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
)

const copyRows = 500

// CopyProgress is how far a copy has got with one table.
type CopyProgress struct {
	Table         string
	Copied, Total int64
}

// CopyFrom fills an unused database with all that a SQLite one holds. It is one
// transaction, which commits only if every table's count matches.
func (s *Store) CopyFrom(ctx context.Context, source *Store, progress func(CopyProgress)) error {
	if source.db.Shared {
		return errors.New("the source must be a SQLite database")
	}
	from := source.db.Reader.WithContext(ctx)
	tables, err := from.Migrator().GetTables()
	if err != nil {
		return err
	}
	tables = slices.DeleteFunc(tables, func(name string) bool {
		return strings.HasPrefix(name, "sqlite_") || strings.HasPrefix(name, "goose_")
	})
	return s.db.NoTimeout.WithContext(ctx).Transaction(func(to *gorm.DB) error {
		// The update takes the control row's lock, so no server can write meanwhile.
		var control controlRow
		if err := errors.Join(to.Exec("UPDATE control SET id = 1").Error, to.Take(&control).Error); err != nil {
			return err
		}
		if control.FeedHead > 0 {
			return fmt.Errorf("%s has been used already; copy into a new, empty database", s)
		}
		for _, table := range tables {
			if err := copyTable(from, to, table, progress); err != nil {
				return fmt.Errorf("copy the table %s: %w", table, err)
			}
		}
		return nil
	})
}

func copyTable(from, to *gorm.DB, table string, report func(CopyProgress)) error {
	progress := CopyProgress{Table: table}
	if err := errors.Join(from.Table(table).Count(&progress.Total).Error, to.Exec("DELETE FROM "+table).Error); err != nil {
		return err
	}
	report(progress)
	rows, err := from.Table(table).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}

	insert := "INSERT INTO " + table + " (" + strings.Join(columns, ", ") + ") VALUES ?"
	var batch []any
	for size, more := 0, rows.Next(); more; {
		values, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for _, value := range values {
			text, _ := value.(string)
			size += len(text)
		}
		batch = append(batch, values)
		if more = rows.Next(); !more || len(batch) == copyRows || size >= statementBytes {
			if err := to.Exec(insert+strings.Repeat(", ?", len(batch)-1), batch...).Error; err != nil {
				return err
			}
			progress.Copied += int64(len(batch))
			report(progress)
			batch, size = batch[:0], 0
		}
	}

	var arrived int64
	if err := errors.Join(rows.Err(), to.Table(table).Count(&arrived).Error); err != nil {
		return err
	}
	if arrived != progress.Total {
		return fmt.Errorf("%d of its %d rows arrived", arrived, progress.Total)
	}
	return nil
}
