package checkout_test

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"lapse/internal/order"
	"lapse/internal/web/checkout"
)

// tokens has no Reader, so any test here fails if a token's check touches the database.
var tokens = checkout.New(checkout.Config{Secret: []byte("one secret")})

// Tokens in buyers' hands must still work after an upgrade.
func TestTokenLayout(t *testing.T) {
	const want = "1-JZe7zr84IURfhInIcTpgAAAbjaxbQAQS0xMDAx"
	if got := tokens.Token(&order.Order{ID: "A-1001", CreatedAt: 1893456000000}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTokenHasOneSpelling(t *testing.T) {
	other := checkout.New(checkout.Config{Secret: []byte("another secret")})
	for _, id := range []string{"A", "AB", "ABC", "订单/1", strings.Repeat("x", 128)} {
		o := &order.Order{ID: id, CreatedAt: 1893456000000}
		token := tokens.Token(o)
		if ticket, err := tokens.Verify(token); err != nil || ticket.OrderID != id || url.QueryEscape(token) != token {
			t.Errorf("%s: %s gives %+v, %v", id, token, ticket, err)
		}
		wrong := []string{other.Token(o), token + "=", token + "==", token + "\n", token + "A"}
		for i := range token {
			wrong = append(wrong, token[:i])
			for c := range rune(128) {
				wrong = append(wrong, token[:i]+string(c)+token[i+1:])
			}
		}
		for _, text := range wrong {
			if _, err := tokens.Verify(text); text != token && !errors.Is(err, checkout.ErrNotFound) {
				t.Fatalf("%q passes for %q: %v", text, token, err)
			}
		}
	}
}
