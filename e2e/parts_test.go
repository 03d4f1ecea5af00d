package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

// twoInstances share a database, so that calls race across processes and not only within a batch.
func twoInstances(t *testing.T) [2]*harness.Client {
	shared := harness.WithDatabase(testenv.NewDatabase(t, harness.SharedKind()))
	return [2]*harness.Client{harness.Start(t, shared).API, harness.Start(t, shared).API}
}

func TestRacingPartsNeitherOverpayNorGetLost(t *testing.T) {
	t.Parallel()
	apis := twoInstances(t)
	const orders, parts = 30, 7
	var calls sync.WaitGroup
	for i := range orders {
		// The first third have time for five parts of 100, and the others close while their parts arrive.
		id, timeout := fmt.Sprint("A-", i), time.Duration(1+i%10*3)*time.Millisecond
		if i < orders/3 {
			timeout = time.Hour
		}
		apis[0].Create(harness.NewOrder{ID: id, Amount: 500, Currency: "EUR", Timeout: timeout.String(), PartPayments: true}).Must(t)
		for call := range 2 * parts {
			calls.Go(func() {
				time.Sleep(time.Duration(call/2) * 2 * time.Millisecond)
				reply := apis[call%2].PayPart(id, fmt.Sprint("part-", call/2), 100)
				if want := map[int]string{http.StatusOK: "paid", http.StatusAccepted: "pending"}[reply.Status]; reply.Value.Status != want || want == "" && reply.Status != http.StatusConflict {
					t.Errorf("%s: %d %+v", id, reply.Status, reply)
				}
			})
		}
		calls.Wait()
	}
	apis[0].AwaitStatus("all orders to end", func(s harness.Status) bool { return s.Pending == 0 })

	for id, record := range apis[0].Audit() {
		flagged, wantFlagged := 0, parts
		for _, payment := range record.Payments {
			if payment.Flagged {
				flagged++
			}
		}
		if record.Order.Status == "paid" {
			wantFlagged = parts - 5
		}
		unhurried := record.Order.ExpiresAt.Sub(record.Order.CreatedAt) == time.Hour
		if len(record.Payments) != parts || flagged != wantFlagged || (record.Order.AmountPaid == 500) != (record.Order.Status == "paid") || unhurried && record.Order.Status != "paid" {
			t.Errorf("%s: %+v has %+v", id, record.Order, record.Payments)
		}
	}
}

func TestAConfirmAndTheCloseHaveOneWinner(t *testing.T) {
	t.Parallel()
	apis := twoInstances(t)
	ids := apis[0].BuildBacklog("A", 100)
	confirmed := make([]bool, len(ids))
	confirm := func(i int) {
		reply := apis[i%2].Confirm(ids[i])
		if confirmed[i] = reply.Err == nil; !confirmed[i] && reply.Problem.Code != "order_closed" {
			t.Error(reply.Err)
		}
	}
	confirm(0)
	var calls sync.WaitGroup
	for i := 2; i < len(ids); i++ {
		calls.Go(func() {
			time.Sleep(time.Duration(i) * 200 * time.Microsecond)
			confirm(i)
		})
	}
	apis[0].Resume()
	calls.Wait()
	apis[0].AwaitSweepPast(apis[0].AwaitTimeout(ids[1]).ClosedAt)
	confirm(1)

	ledger := apis[0].Audit()
	for i, id := range ids {
		ledger.Expect(t, map[bool]harness.Outcome{true: harness.Pending, false: harness.TimedOut}[confirmed[i]], id)
	}
	if s := apis[1].Status(); !confirmed[0] || s.Overdue != 0 || s.Pending != s.Confirmed {
		t.Errorf("the status is %+v", s)
	}
	token := apis[0].Get(ids[0]).Must(t).CheckoutToken
	if view, cancel := apis[1].Countdown(token).Must(t), apis[1].BuyerCancel(token); !view.Payable || view.RemainingMS != 0 || cancel.Problem.Code != "order_confirmed" {
		t.Errorf("the buyer sees %+v, and a cancel gives %+v", view, cancel)
	}
}
