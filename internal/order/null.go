package order

import (
	"database/sql/driver"
	"encoding/json"
)

// The zero value of each type here means "none". It is null in JSON and NULL in SQL.

// Text is any other text that may be absent.
type Text string

func (t Text) MarshalJSON() ([]byte, error) { return stringOrNull(string(t)) }
func (t Text) Value() (driver.Value, error) { return valueOrNull(string(t)) }

func (s Status) MarshalJSON() ([]byte, error)      { return stringOrNull(string(s)) }
func (r CloseReason) MarshalJSON() ([]byte, error) { return stringOrNull(string(r)) }
func (c CustomerID) MarshalJSON() ([]byte, error)  { return stringOrNull(string(c)) }
func (r Resolution) MarshalJSON() ([]byte, error)  { return stringOrNull(string(r)) }
func (p PolicyName) MarshalJSON() ([]byte, error)  { return stringOrNull(string(p)) }
func (p Provider) MarshalJSON() ([]byte, error)    { return stringOrNull(string(p)) }
func (c Closing) MarshalJSON() ([]byte, error)     { return stringOrNull(string(c)) }
func (m Method) MarshalJSON() ([]byte, error)      { return stringOrNull(string(m)) }
func (t Trouble) MarshalJSON() ([]byte, error)     { return stringOrNull(string(t)) }
func (r PauseReason) MarshalJSON() ([]byte, error) { return stringOrNull(string(r)) }
func (n ActorName) MarshalJSON() ([]byte, error)   { return stringOrNull(string(n)) }

func (s Status) Value() (driver.Value, error)       { return valueOrNull(string(s)) }
func (r CloseReason) Value() (driver.Value, error)  { return valueOrNull(string(r)) }
func (c CustomerID) Value() (driver.Value, error)   { return valueOrNull(string(c)) }
func (r Resolution) Value() (driver.Value, error)   { return valueOrNull(string(r)) }
func (r HoldReason) Value() (driver.Value, error)   { return valueOrNull(string(r)) }
func (p PolicyName) Value() (driver.Value, error)   { return valueOrNull(string(p)) }
func (p Provider) Value() (driver.Value, error)     { return valueOrNull(string(p)) }
func (n ActorName) Value() (driver.Value, error)    { return valueOrNull(string(n)) }
func (c Closing) Value() (driver.Value, error)      { return valueOrNull(string(c)) }
func (m Method) Value() (driver.Value, error)       { return valueOrNull(string(m)) }
func (t Trouble) Value() (driver.Value, error)      { return valueOrNull(string(t)) }
func (s IDSet) Value() (driver.Value, error)        { return valueOrNull(string(s)) }
func (a Audience) Value() (driver.Value, error)     { return valueOrNull(string(a)) }
func (s RefundStatus) Value() (driver.Value, error) { return valueOrNull(string(s)) }
func (o Object) Value() (driver.Value, error)       { return valueOrNull(string(o)) }
func (p Payload) Value() (driver.Value, error)      { return valueOrNull(string(p)) }
func (t Time) Value() (driver.Value, error)         { return valueOrNull(int64(t)) }

func (t Time) MarshalJSON() ([]byte, error) {
	if t == 0 {
		return []byte("null"), nil
	}
	return []byte(`"` + t.String() + `"`), nil
}

func (h Hold) MarshalJSON() ([]byte, error) {
	if !h.Active() {
		return []byte("null"), nil
	}
	type plain Hold
	return json.Marshal(plain(h))
}

func (r RefundAttempt) MarshalJSON() ([]byte, error) {
	if r.Status == "" {
		return []byte("null"), nil
	}
	type plain RefundAttempt
	return json.Marshal(plain(r))
}

func (r Reported) MarshalJSON() ([]byte, error) {
	if r.Currency == "" {
		return []byte("null"), nil
	}
	type plain Reported
	return json.Marshal(plain(r))
}

func stringOrNull(s string) ([]byte, error) {
	if s == "" {
		return []byte("null"), nil
	}
	return json.Marshal(s)
}

func valueOrNull[T string | int64](value T) (driver.Value, error) {
	if value == *new(T) {
		return nil, nil
	}
	return value, nil
}
