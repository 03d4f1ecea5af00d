package store

import (
	"database/sql"
	"database/sql/driver"
)

// nullInt is an integer, such as an order.Time, whose zero is NULL.
type nullInt int64

func (t nullInt) Value() (driver.Value, error) { return t.value(), nil }

func (t nullInt) value() driver.Value {
	if t == 0 {
		return nil
	}
	return int64(t)
}

func (t *nullInt) Scan(value any) error {
	if n, ok := value.(int64); ok || value == nil {
		*t = nullInt(n)
		return nil
	}
	var converted sql.NullInt64
	err := converted.Scan(value)
	*t = nullInt(converted.Int64)
	return err
}

// intTarget is where Scan puts an integer. Given a bare pointer, it would use reflection.
func intTarget(n *int64) sql.Scanner { return (*nullInt)(n) }

// nullText is a string whose zero is NULL.
type nullText string

func (t nullText) Value() (driver.Value, error) { return t.value(), nil }

func (t nullText) value() driver.Value {
	if t == "" {
		return nil
	}
	return string(t)
}

func (t *nullText) Scan(value any) error {
	if text, ok := value.(string); ok || value == nil {
		*t = nullText(text)
		return nil
	}
	var converted sql.NullString
	err := converted.Scan(value)
	*t = nullText(converted.String)
	return err
}
