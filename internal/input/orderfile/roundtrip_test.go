package orderfile

import (
	"encoding/json"
	"flag"
	"fmt"
	"testing"
	"time"
	"unicode"

	"pgregory.net/rapid"

	"lapse/internal/input"
	"lapse/internal/order"
)

func TestWhateverExportWritesImportReadsBack(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "20261226", "rapid.checks": "40", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	policies := order.Policies{"=transfer": {PartPayments: new(true)}, "卡": {Grace: new(time.Second)}, "paid": {PaymentCheck: new(false)}}
	rapid.Check(t, func(r *rapid.T) {
		// One script to a file, as a few letters of one are what could pass for another encoding.
		script := rapid.SampledFrom([]*unicode.RangeTable{unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Arabic, unicode.Hebrew, unicode.Han, unicode.Hangul, unicode.S, unicode.Z}).Draw(r, "script")
		text := rapid.OneOf(rapid.StringOfN(rapid.RuneFrom([]rune("a1 ,;|\"'`\\=.-{[£\t\n\r\uFEFF\uFFFD"), script), 1, 12, -1), rapid.SampledFrom(append([]string{"paid", "$date", "id", "`W1", "---"}, awkwardIDs...)))
		id := text.Filter(func(text string) bool { _, err := input.ParseID(text); return err == nil })
		source := newLapse(t)
		source.orders.SetPolicies(policies)
		ids := rapid.SliceOfNDistinct(id, 1, 12, rapid.ID).Draw(r, "ids")
		for _, orderID := range ids {
			body, _ := json.Marshal(map[string]any{
				"id": orderID, "amount": rapid.Int64Range(2, input.MaxAmount).Draw(r, "amount"), "currency": rapid.SampledFrom([]string{"JPY", "EUR", "KWD"}).Draw(r, "currency"),
				"customer_id": rapid.Ptr(id, true).Draw(r, "customer"), "timeout": fmt.Sprint(rapid.IntRange(1, 1e9).Draw(r, "timeout"), "ms"),
				"policy":        rapid.SampledFrom([]any{nil, "=transfer", "卡", "paid"}).Draw(r, "policy"),
				"part_payments": rapid.Ptr(rapid.Bool(), true).Draw(r, "parts"), "payment_check": rapid.Ptr(rapid.Bool(), true).Draw(r, "check"),
				"metadata": rapid.MapOfN(text, text, 0, 2).Draw(r, "metadata"),
				"items":    []map[string]any{{"sku": id.Draw(r, "sku"), "name": text.Draw(r, "name"), "unit_amount": rapid.IntRange(0, 9).Draw(r, "price")}}[:rapid.IntRange(0, 1).Draw(r, "items")],
			})
			fields, _ := input.ReadJSON(body)
			create, err := input.Create(fields, order.Actor{})
			if err != nil {
				r.Fatal(err)
			}
			if made, _ := source.orders.Do(t.Context(), create); made.Order.PartPayments && rapid.Bool().Draw(r, "partly paid") {
				source.do(order.Pay{ID: orderID, PaymentID: "p", Amount: new(int64(1))})
			}
			if rapid.Bool().Draw(r, "confirmed") {
				source.do(order.Confirm{ID: orderID})
			}
		}
		for _, format := range []Format{CSV, JSONLines} {
			file, target := source.export(format), newLapse(t)
			target.orders.SetPolicies(policies)
			again, moved := source.load(file, ""), target.load(file, "")
			if got, want := target.export(JSONLines), source.export(JSONLines); got != want || again.Unchanged != len(ids) || len(moved.Warnings) > 0 {
				r.Fatalf("%s\ngave %+v, %+v and\n%s", file, again, moved, got)
			}
		}
	})
}
