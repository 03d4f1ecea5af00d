package demo

import (
	"strconv"
	"testing"

	"lapse/internal/demo/shop"
)

func TestTheJournalIsBoundedAndASaleDrownsNobody(t *testing.T) {
	var j journal
	for n := range 2 * storiesKept {
		j.called(callLine{Call: shop.Call{OrderID: "demo-" + strconv.Itoa(n)}})
	}
	for range 2 * linesKept {
		j.called(callLine{Call: shop.Call{OrderID: "demo-mine"}})
		j.popped(pop{Decisions: []decision{{OrderID: "demo-mine", Outcome: "paused"}}})
	}
	for n := range shop.SaleSize {
		id := shop.SalePrefix + strconv.Itoa(n)
		j.called(callLine{Call: shop.Call{OrderID: id}})
		j.popped(pop{Decisions: []decision{{OrderID: id, Outcome: "order.closed"}}})
	}
	if mine := j.read("demo-mine"); len(j.stories) != storiesKept || len(mine.Calls) != linesKept || len(mine.Pops) != 1 {
		t.Errorf("%d stories; the buyer's has %d calls and %d pops", len(j.stories), len(mine.Calls), len(mine.Pops))
	}
}
