package store

import (
	"database/sql"
	"database/sql/driver"
)

// nullTime is an order.Time whose zero is NULL.
type nullTime int64

func (t nullTime) Value() (driver.Value, error) { return t.value(), nil }

func (t nullTime) value() driver.Value {
	if t == 0 {
		return nil
	}
	return int64(t)
}

func (t *nullTime) Scan(value any) error {
	if millis, ok := value.(int64); ok || value == nil {
		*t = nullTime(millis)
		return nil
	}
	var converted sql.NullInt64
	err := converted.Scan(value)
	*t = nullTime(converted.Int64)
	return err
}

// intTarget is where Scan puts an integer. Given a bare pointer, it would use reflection.
func intTarget(n *int64) sql.Scanner { return (*nullTime)(n) }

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
