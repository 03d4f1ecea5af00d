package order

import (
	"encoding/json"
	"errors"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendJSON writes what encoding/json makes of an order, but for HTML escapes.
// Every checkout call ends with it, and reflection would be a tenth of that
// call's cost. A test holds the two to the same text.
func (o *Order) AppendJSON(text []byte) ([]byte, error) {
	text = appendString(append(text, `{"id":`...), o.ID)
	text = appendStringOrNull(append(text, `,"status":`...), string(o.Status))
	text = strconv.AppendInt(append(text, `,"amount":`...), o.Amount, 10)
	text = appendString(append(text, `,"currency":`...), o.Currency)
	text = appendStringOrNull(append(text, `,"customer_id":`...), string(o.CustomerID))
	text = o.Items.AppendJSON(append(text, `,"items":`...))
	text = append(text, `,"metadata":`...)
	metadataAt := len(text)
	if text = append(text, o.Metadata.text()...); !jsontext.Value(text[metadataAt:]).IsValid() {
		return nil, errors.New("the order's metadata is not JSON")
	}
	text = o.CreatedAt.appendJSON(append(text, `,"created_at":`...))
	text = o.ExpiresAt.appendJSON(append(text, `,"expires_at":`...))
	text = o.ClosesAt.appendJSON(append(text, `,"closes_at":`...))
	text = o.PaidAt.appendJSON(append(text, `,"paid_at":`...))
	text = o.ClosedAt.appendJSON(append(text, `,"closed_at":`...))
	text = appendStringOrNull(append(text, `,"close_reason":`...), string(o.CloseReason))
	held, err := o.Held.MarshalJSON()
	text = append(append(text, `,"held":`...), held...)
	text = strconv.AppendInt(append(text, `,"version":`...), o.Version, 10)
	return append(text, '}'), err
}

// AppendJSON writes the lines as the API shows them and the store keeps them.
func (items Items) AppendJSON(text []byte) []byte {
	text = append(text, '[')
	for i, item := range items {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendString(append(text, `{"sku":`...), item.SKU)
		if item.Name != "" {
			text = appendString(append(text, `,"name":`...), item.Name)
		}
		text = strconv.AppendInt(append(text, `,"quantity":`...), item.Quantity, 10)
		if item.UnitAmount != nil {
			text = strconv.AppendInt(append(text, `,"unit_amount":`...), *item.UnitAmount, 10)
		}
		text = append(text, '}')
	}
	return append(text, ']')
}

func (items Items) MarshalJSON() ([]byte, error) { return items.AppendJSON(nil), nil }

func (s Status) MarshalJSON() ([]byte, error)      { return stringOrNull(string(s)) }
func (r CloseReason) MarshalJSON() ([]byte, error) { return stringOrNull(string(r)) }
func (c CustomerID) MarshalJSON() ([]byte, error)  { return stringOrNull(string(c)) }
func (r Resolution) MarshalJSON() ([]byte, error)  { return stringOrNull(string(r)) }

func (h Hold) MarshalJSON() ([]byte, error) {
	if !h.Active() {
		return []byte("null"), nil
	}
	type plain Hold
	return json.Marshal(plain(h))
}

func stringOrNull(s string) ([]byte, error) { return appendStringOrNull(nil, s), nil }

func appendStringOrNull(text []byte, s string) []byte {
	if s == "" {
		return append(text, "null"...)
	}
	return appendString(text, s)
}

func appendString(text []byte, s string) []byte {
	text, _ = jsontext.AppendQuote(text, s) // only reports bad UTF-8, which it has replaced
	return text
}
