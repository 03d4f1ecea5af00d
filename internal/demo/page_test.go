package demo

import (
	"testing"

	"lapse/internal/demo/shop"
	"lapse/internal/order"
)

func TestNoButtonIsOfferedWhileTheShopLagsBehind(t *testing.T) {
	for status, want := range map[order.Status]string{order.Pending: "pending", order.Closed: "telling", order.Paid: "telling"} {
		p := page{Order: shop.Purchase{ID: "A", Status: "pending", Reserved: true}, Stored: order.Order{ID: "A", Status: status}}
		if p.Stage() != want {
			t.Errorf("with a row that is %s, the stage is %s", status, p.Stage())
		}
	}
}
