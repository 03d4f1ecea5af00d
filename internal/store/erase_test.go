package store_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"lapse/internal/notify"
	"lapse/internal/order"
)

func TestErasureLeavesNothingPersonal(t *testing.T) {
	conform(t, func(f fixture) {
		f = f.notifying(order.OrderReopened)
		for id, mark := range map[string]string{"a": "private", "b": "private", "other": "kept"} {
			c, object := create(id), order.Object(`{"to":"`+mark+`"}`)
			c.CustomerID, c.Content = order.CustomerID(mark), order.Content{Items: order.Items{{SKU: mark}}, Metadata: object}
			f.commit(c, order.Patch{ID: id, Metadata: new(order.Object)}, order.Cancel{ID: id, Note: mark},
				order.Reopen{ID: id, Expires: order.When{After: time.Hour}, Note: mark},
				order.SetTimer{ID: id, Name: "now", When: order.When{At: 1}, Payload: order.Payload(object)},
				order.SetTimer{ID: id, Name: "later", When: order.When{After: time.Hour}, Payload: order.Payload(object)})
			result := f.attempted(f.round(assigning(1), id)[0], notify.DeliveryFailed, 0)
			result.Attempt.Status, result.Attempt.Error = new(500), "HTTP 500: "+mark
			f.record(result)
		}
		everything := func(id string) string {
			all := order.Paging{Limit: 99}
			must := func(value any, err error) any { f.must(err); return value }
			text, err := json.Marshal([]any{
				must(f.Order(f.Context(), id)), must(f.Timeline(f.Context(), id, all)), must(f.Timers(f.Context(), id)), f.deliveryOf(id),
			})
			f.must(err)
			return string(text)
		}
		other := everything("other")

		for _, want := range []int64{2, 0} {
			if erased, err := f.orders.EraseCustomer(f.Context(), "private", order.ByAdmin); erased != want || err != nil {
				f.Errorf("erased %d, want %d: %v", erased, want, err)
			}
		}
		if left := everything("a") + everything("b"); strings.Contains(left, "private") || !strings.Contains(left, `"status":"pending","amount":100`) {
			f.Errorf("left: %s", left)
		}
		if everything("other") != other {
			f.Error("another customer's order changed")
		}

		f.commit(order.Patch{ID: "a", Metadata: new(order.Object(`{"to":"private"}`))}, order.Patch{ID: "a", Metadata: new(order.Object)})
		f.must(f.orders.EraseOrder(f.Context(), "a", order.ByAdmin))
		if left := everything("a"); strings.Contains(left, "private") {
			f.Errorf("an old revision is left: %s", left)
		}
	})
}
