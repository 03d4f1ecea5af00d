package store

import (
	"fmt"
	"slices"

	"gorm.io/gorm"

	"lapse/internal/order"
)

const (
	// pageBytes is where a list's page ends early, after the row that reaches it.
	pageBytes = 2 << 20
	// smallRow is a size at which even the longest page stays near pageBytes.
	smallRow = 4 << 10

	contentBytes = "COALESCE(OCTET_LENGTH(items), 0) + COALESCE(OCTET_LENGTH(metadata), 0)"
	eventBytes   = contentBytes + " + COALESCE(OCTET_LENGTH(detail), 0)"
)

// Sized is part of a row whose size the query selects. gorm fills only an exported one.
type Sized struct{ Bytes int }

func (r Sized) bytes() int { return r.Bytes }

type sizedRow interface{ bytes() int }

// within returns the first rows, up to the one that reaches budget.
func within[Row sizedRow](rows []Row, budget int) []Row {
	for i, row := range rows {
		if budget -= row.bytes(); budget <= 0 {
			return rows[:i+1]
		}
	}
	return rows
}

// bulkyColumns is those that can be large, and the SQL for their size.
type bulkyColumns struct {
	names []string
	size  string
}

// findWithinBudget runs a sorted query for at most pageBytes of rows, and reports whether it left some out.
// It first reads only the size of any large row. If there is one, it reads again, as far as the budget goes.
func findWithinBudget[Row sizedRow](query *gorm.DB, columns string, bulky bulkyColumns) (rows []Row, short bool, err error) {
	query = query.Session(&gorm.Session{})
	columns += ", " + bulky.size + " AS bytes"
	small, whole := columns, columns
	for _, name := range bulky.names {
		small += fmt.Sprintf(", CASE WHEN %s <= %d THEN %s END AS %[3]s", bulky.size, smallRow, name)
		whole += ", " + name
	}
	if err := query.Select(small).Find(&rows).Error; err != nil {
		return nil, false, err
	}
	fit := within(rows, pageBytes)
	if short = len(fit) < len(rows); !slices.ContainsFunc(fit, func(row Row) bool { return row.bytes() > smallRow }) {
		return fit, short, nil
	}
	// Asking for one row more shows whether the list goes on, even if it has changed since the first query.
	if err := query.Select(whole).Limit(len(fit) + 1).Find(&rows).Error; err != nil {
		return nil, false, err
	}
	return rows[:min(len(rows), len(fit))], len(rows) > len(fit), nil
}

// pageOf is [order.PageOf] for items that the byte budget may have cut short.
func pageOf[T any](items []T, short bool, paging order.Paging, cursorOf func(*T) order.Cursor) order.Page[T] {
	page := order.PageOf(items, paging, cursorOf)
	if short {
		page.Next = cursorOf(&page.Data[len(page.Data)-1])
	}
	return page
}
