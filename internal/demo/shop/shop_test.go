package shop

import (
	"fmt"
	"go/build"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"lapse/client"
)

const secret = "whsec_c2hvcC10ZXN0LXNlY3JldC0wMTIzNDU2Nzg5"

type order = client.Order

func TestTheShopImportsNothingOfLapse(t *testing.T) {
	source, err := build.ImportDir(".", 0)
	if err != nil || len(source.Imports) == 0 {
		t.Fatalf("cannot read the shop's imports: %v", err)
	}
	for _, path := range source.Imports {
		if module, _, _ := strings.Cut(path, "/"); module == "lapse" && path != "lapse/client" {
			t.Errorf("the shop imports %s, but may use only the HTTP API", path)
		}
	}
}

// shopWithOrder returns a shop that has reserved a tin for demo-1.
func shopWithOrder(t *testing.T) *Shop {
	t.Helper()
	s, err := New(Config{WebhookSecret: secret, OnWebhook: func(Call) {}})
	if err != nil {
		t.Fatal(err)
	}
	s.reserve(&Purchase{ID: "demo-1", Status: "pending", Version: 1})
	return s
}

func signedCall(t *testing.T, s *Shop, o order) *httptest.ResponseRecorder {
	t.Helper()
	body := fmt.Sprintf(`{"data":{"order":{"id":%q,"customer_id":%q,"status":%q,"version":%d}}}`, o.ID, o.CustomerID, o.Status, o.Version)
	now := time.Now()
	signer, _ := standard.NewWebhook(secret)
	signature, err := signer.Sign("evt", now, []byte(body))
	if err != nil {
		t.Fatal(err)
	}
	request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	request.Header.Set("webhook-id", "evt")
	request.Header.Set("webhook-timestamp", strconv.FormatInt(now.Unix(), 10))
	request.Header.Set("webhook-signature", signature)
	reply := httptest.NewRecorder()
	s.Webhooks.ServeHTTP(reply, request)
	return reply
}

func TestStockFollowsTheNewestVersion(t *testing.T) {
	s := shopWithOrder(t)
	for _, step := range []struct {
		what, status string
		version      int64
		stock        int
	}{
		{"a close", "closed", 2, Shelf},
		{"the close again", "closed", 2, Shelf},
		{"a late reminder", "pending", 1, Shelf},
		{"a reopening", "pending", 3, Shelf - 1},
		{"the old close", "closed", 2, Shelf - 1},
		{"a new close", "closed", 4, Shelf},
		{"a close that overtook its reopening", "closed", 6, Shelf},
		{"that reopening", "pending", 5, Shelf},
	} {
		signedCall(t, s, order{ID: "demo-1", CustomerID: Customer, Status: client.Status(step.status), Version: step.version})
		if s.Stock() != step.stock {
			t.Fatalf("after %s the stock is %d, want %d", step.what, s.Stock(), step.stock)
		}
	}
}

func TestASalesStockReturnsOnce(t *testing.T) {
	s := shopWithOrder(t)
	earlier, prefix := s.OpenSale(), s.OpenSale()
	for _, id := range []string{prefix + "7", prefix + "7", earlier + "8", prefix + "10000", prefix + "-1"} {
		signedCall(t, s, order{ID: id, CustomerID: Customer, Status: "closed", Version: 2})
	}
	if got := s.Sale().Returned; got != 1 {
		t.Errorf("%d tins returned, want 1", got)
	}
}

func TestTheShopAnswersForNoOtherOrder(t *testing.T) {
	s := shopWithOrder(t)
	for _, other := range []order{{ID: "A-1"}, {ID: "demo-1", CustomerID: "u42"}, {ID: "A-1", CustomerID: Customer}} {
		if reply := signedCall(t, s, other); reply.Code != http.StatusUnprocessableEntity {
			t.Errorf("%+v: got %d %s", other, reply.Code, reply.Body)
		}
	}
}

func TestOldPurchasesAreForgottenButNoPendingOne(t *testing.T) {
	s := shopWithOrder(t)
	for n := range 3 * remembered {
		s.reserve(&Purchase{ID: strconv.Itoa(n), Status: "paid"})
		s.Restock()
	}
	if _, kept := s.Purchase("demo-1"); !kept || len(s.purchases) != remembered || s.Stock() != Shelf-1 {
		t.Errorf("kept the pending one: %t; %d purchases; stock %d", kept, len(s.purchases), s.Stock())
	}
}
