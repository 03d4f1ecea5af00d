package history

import (
	"slices"
	"testing"
	"time"

	"lapse/e2e/harness"
	"lapse/internal/testenv/fakepay"
)

const lateLimit = 5 * time.Second

var fullPayment = Request{Action: Pay, PaymentID: "p", Amount: Price}

func TestCheck(t *testing.T) {
	outage := Disturbance{Harm: Blocks, Began: second(9), Repaired: second(30), Recovered: second(32)}
	judgeAll(t, Terms{}, map[string]example{
		"an outage in which no call took effect": {write: func(d *draft) {
			for i := range 20 {
				d.call(5, fullPayment, 503, "unavailable")
				d.call(6, Request{Action: Extend, ExpiresAt: second(11 + i)}, 503, "unavailable")
			}
			d.timeOut(10)
		}},
		"a timeout":                         {write: func(d *draft) { d.timeOut(10) }},
		"a payment":                         {write: func(d *draft) { d.becomePaid(5, "api"); d.call(5, fullPayment, 200, "") }},
		"an unanswered payment that failed": {write: func(d *draft) { d.call(5, fullPayment, 0, ""); d.timeOut(10) }},
		"an unanswered payment that lands after a later read": {write: func(d *draft) {
			d.call(5, fullPayment, 503, "unavailable")
			d.call(6, Request{Action: Read}, 200, "")
			d.becomePaid(7, "api")
		}},
		"a close delayed by an outage that status shows": {write: func(d *draft) {
			d.Disturbances, d.Samples = []Disturbance{outage}, []Sample{{second(20), second(21), 10 * time.Second}}
			d.timeOut(31)
		}},

		"a paid order closed": {func(d *draft) {
			d.becomePaid(5, "api")
			d.call(5, fullPayment, 200, "")
			d.timeOut(10)
		}, []Promise{OneWinner, Linearizable}},
		"a close on a guess": {func(d *draft) { d.Calls[0].Terms.Checked = true; d.timeOut(10) }, []Promise{OneWinner}},
		"an early close":     {func(d *draft) { d.timeOut(9) }, []Promise{NeverEarly}},
		"an early close, stamped by a wrong clock": {func(d *draft) {
			d.timeOut(10)
			d.call(5, Request{Action: Read}, 200, "")
		}, []Promise{NeverEarly, Linearizable}},
		"a lost order":        {func(d *draft) { d.History = History{Calls: d.Calls} }, []Promise{NeverForgotten, ToldOnce, Linearizable}},
		"an order left open":  {func(*draft) {}, []Promise{NeverForgotten}},
		"a late close":        {func(d *draft) { d.timeOut(16) }, []Promise{OnTime}},
		"a slow recovery":     {func(d *draft) { d.Disturbances = []Disturbance{outage}; d.timeOut(36) }, []Promise{OnTime}},
		"a doubled event":     {func(d *draft) { d.timeOut(10); d.emit(10, "order.closed", "checker") }, []Promise{OneWinner, ToldOnce, Linearizable}},
		"a lost webhook":      {func(d *draft) { d.timeOut(10); d.Endpoints[0].Accepted = d.Endpoints[0].Accepted[:1] }, []Promise{ToldOnce}},
		"a feed that skipped": {func(d *draft) { d.timeOut(10); d.Followed = d.Followed[1:] }, []Promise{ToldOnce}},
		"a webhook repeated under another id": {func(d *draft) {
			d.timeOut(10)
			d.Endpoints[0].Accepted = append(d.Endpoints[0].Accepted, d.Endpoints[0].Accepted[1])
			d.Endpoints[0].Accepted[2].ID = "evt_other"
		}, []Promise{ToldOnce}},
		"a dropped late payment": {func(d *draft) {
			d.timeOut(10)
			d.call(11, fullPayment, 409, "order_closed")
		}, []Promise{NoMoneyDropped, Linearizable}},
		"a dropped verdict": {func(d *draft) {
			d.Verdicts = []Verdict{{second(10), d.order, "p"}}
			d.timeOut(10)
		}, []Promise{NoMoneyDropped}},
		"a status that hides an overdue order": {func(d *draft) {
			d.Samples = []Sample{{second(12), second(13), 0}}
			d.timeOut(14)
		}, []Promise{NeverSilent}},
		"a stale read": {func(d *draft) {
			d.call(6, Request{Action: Read}, 200, "")
			d.becomePaid(5, "api")
			d.call(5, fullPayment, 200, "")
		}, []Promise{Linearizable}},
		"a payment that nobody made":         {func(d *draft) { d.becomePaid(5, "api") }, []Promise{Linearizable}},
		"a webhook that one endpoint missed": {func(d *draft) { d.timeOut(10); d.Endpoints[1].Accepted = nil }, []Promise{ToldOnce}},
		"a webhook that an endpoint did not want": {func(d *draft) {
			d.timeOut(10)
			d.Endpoints[1].Accepted = d.Events
		}, []Promise{ToldOnce}},
	})
}

func TestCheckOfWaysOfPaying(t *testing.T) {
	judgeAll(t, Terms{Policy: "transfer", Grace: 2 * time.Second, InParts: true}, map[string]example{
		"a timeout after the grace":     {write: func(d *draft) { d.timeOut(12) }},
		"a confirmed order":             {write: func(d *draft) { d.confirm(5); d.cancel(60) }},
		"a part that a timeout flagged": {write: func(d *draft) { d.payPart(5); d.timeOut(12); d.Payments[0].Flagged = true }},
		"a late payment that is accepted": {write: func(d *draft) {
			d.timeOut(12)
			d.flagLate(13, "api")
			d.call(13, fullPayment, 409, "order_closed")
			accepted := harness.Payment{Amount: Price, Outcome: "late", Resolution: "accepted"}
			d.order.AmountPaid = Price
			d.change(14, "order.paid", "api", "paid")
			d.store(accepted)
			d.emit(14, "payment.resolved", "api")
			d.store(accepted)
			d.call(14, Request{Action: Resolve, PaymentID: "p", Resolution: "accepted"}, 200, "")
		}},

		"a timeout in the grace":           {func(d *draft) { d.timeOut(11) }, []Promise{NeverEarly}},
		"a policy's grace left out":        {func(d *draft) { d.Calls[0].Terms.Grace *= 2; d.timeOut(12) }, []Promise{Linearizable}},
		"a confirmed order that timed out": {func(d *draft) { d.confirm(5); d.timeOut(12) }, []Promise{NeverEarly, Linearizable}},
		"a part that a timeout swallowed":  {func(d *draft) { d.payPart(5); d.timeOut(12) }, []Promise{Linearizable}},
		"a resolution that was lost": {func(d *draft) {
			d.timeOut(12)
			d.flagLate(13, "api")
			d.call(13, fullPayment, 409, "order_closed")
			d.call(14, Request{Action: Resolve, PaymentID: "p", Resolution: "dismissed"}, 200, "")
		}, []Promise{Linearizable}},
		"a payment that no event tells of": {func(d *draft) {
			d.timeOut(12)
			d.call(13, fullPayment, 409, "order_closed")
			d.Payments = []harness.Payment{{OrderID: "A", PaymentID: "p", Amount: Price, Outcome: "late", Flagged: true}}
		}, []Promise{ToldOnce}},
	})
}

func TestCheckOfTimers(t *testing.T) {
	fire := func(d *draft, times ...int) {
		for _, at := range times {
			d.emit(at, "order.timer", "checker")
		}
		d.timeOut(10)
	}
	deleteAt := func(d *draft, at int) { d.call(at, Request{Action: DeleteTimer}, 204, "") }
	broken := []Promise{TimersKept}
	judgeAll(t, Terms{}, map[string]example{
		"one that fired":                  {write: func(d *draft) { d.setTimer(3, "pending"); fire(d, 3) }},
		"one whose condition was not met": {write: func(d *draft) { d.setTimer(3, "paid"); fire(d) }},
		"one that was deleted":            {write: func(d *draft) { d.setTimer(3, ""); deleteAt(d, 2); fire(d) }},

		"one that was forgotten":          {func(d *draft) { d.setTimer(3, ""); fire(d) }, broken},
		"one that fired twice":            {func(d *draft) { d.setTimer(3, ""); fire(d, 3, 4) }, broken},
		"one that fired early":            {func(d *draft) { d.setTimer(3, ""); fire(d, 2) }, broken},
		"one that fired late":             {func(d *draft) { d.setTimer(3, ""); fire(d, 9) }, broken},
		"one that ignored its condition":  {func(d *draft) { d.setTimer(3, "paid"); fire(d, 3) }, broken},
		"one that fired after its delete": {func(d *draft) { d.setTimer(3, ""); deleteAt(d, 2); fire(d, 3) }, broken},
		"one that nobody set":             {func(d *draft) { fire(d, 3) }, broken},
	})
}

func TestCheckOfReminders(t *testing.T) {
	remind := func(d *draft, at int) { d.emit(at, "order.reminder", "checker") }
	dropLastWebhook := func(d *draft) { d.Endpoints[0].Accepted = d.Endpoints[0].Accepted[:len(d.Events)-1] }
	broken := []Promise{TimersKept}
	judgeAll(t, Terms{RemindBefore: 8 * time.Second}, map[string]example{
		"one that came":                  {write: func(d *draft) { remind(d, 2); d.timeOut(10) }},
		"one that went stale on its way": {write: func(d *draft) { remind(d, 2); dropLastWebhook(d); d.cancel(3) }},

		"one that was forgotten":     {func(d *draft) { d.timeOut(10) }, broken},
		"one that came early":        {func(d *draft) { remind(d, 1); d.timeOut(10) }, broken},
		"one that came twice":        {func(d *draft) { remind(d, 2); remind(d, 3); d.timeOut(10) }, broken},
		"one after the deadline":     {func(d *draft) { remind(d, 10); d.timeOut(10) }, broken},
		"one for a closed order":     {func(d *draft) { d.cancel(1); remind(d, 2) }, broken},
		"one that was not delivered": {func(d *draft) { remind(d, 2); dropLastWebhook(d); d.timeOut(10) }, []Promise{ToldOnce}},
	})
}

func TestCheckFromTheProvidersSide(t *testing.T) {
	unaccounted := []Promise{MoneyAccounted}
	judgeAll(t, Terms{}, map[string]example{
		"a trade that closed before its order": {write: func(d *draft) { d.register(fakepay.Closed, 10); d.timeOut(11) }},
		"a trade that closed after a cancel":   {write: func(d *draft) { d.register(fakepay.Closed, 3); d.cancel(2) }},
		"money that paid its order":            {write: func(d *draft) { d.register(fakepay.Paid, 0); d.becomePaid(5, "provider") }},
		"money that is flagged":                {write: func(d *draft) { d.register(fakepay.Paid, 0); d.cancel(2); d.flagLate(3, "provider") }},
		"a mismatch that holds its order": {write: func(d *draft) {
			d.flagMismatch()
			d.order.Held.Reason = "payment_flagged"
			d.change(5, "order.held", "checker", "pending")
			d.order.Held.Reason = ""
			d.cancel(60)
		}},
		"a reopen that is held for a notice": {write: func(d *draft) {
			d.register(fakepay.Paid, 0)
			d.reopenAsHeld()
			d.flagLate(6, "provider")
		}},
		"a reopen that is held for money that nobody paid": {func(d *draft) { d.register(fakepay.Closed, 3); d.reopenAsHeld() }, []Promise{Linearizable}},
		"a timeout beside a paid trade":                    {func(d *draft) { d.flagMismatch(); d.timeOut(10) }, []Promise{Linearizable}},
		"a promotion code that was taken for a mismatch": {func(d *draft) {
			d.flagMismatch().Adjustment = 40 - Price
			d.cancel(6)
		}, []Promise{MoneyAccounted, Linearizable}},
		"money that was refunded once": {write: func(d *draft) { d.refundLate(Price) }},

		"money that Lapse never found": {func(d *draft) { d.register(fakepay.Paid, 0); d.cancel(2) }, unaccounted},
		"money that no provider took":  {func(d *draft) { d.register(fakepay.Closed, 6); d.becomePaid(5, "provider") }, unaccounted},
		"money of another amount":      {func(d *draft) { d.register(fakepay.Paid, 0).Amount = 40; d.becomePaid(5, "provider") }, []Promise{MoneyAccounted, Linearizable}},
		"a refund that was never made": {func(d *draft) { d.refundLate() }, unaccounted},
		"a refund that was made twice": {func(d *draft) { d.refundLate(Price, Price) }, unaccounted},
		"a refund of too little":       {func(d *draft) { d.refundLate(40) }, unaccounted},
		"a refund of money that counts": {func(d *draft) {
			d.register(fakepay.Paid, 0).Refunds = []fakepay.Refund{{Amount: Price}}
			d.becomePaid(5, "provider")
		}, unaccounted},
		"an automatic refund that was forgotten": {func(d *draft) {
			d.register(fakepay.Paid, 0).AutoRefund = true
			d.cancel(2)
			d.flagLate(3, "provider")
		}, []Promise{MoneyAccounted, Linearizable}},
		"a cancelled order with a payable trade": {func(d *draft) { d.register(fakepay.Open, 0); d.cancel(2) }, []Promise{NothingPayable}},
		"a timeout while a trade was payable":    {func(d *draft) { d.register(fakepay.Closed, 11); d.timeOut(10) }, []Promise{NothingPayable}},
		"a timeout of an order that was paid at its provider": {func(d *draft) {
			d.register(fakepay.Paid, 0)
			d.timeOut(10)
			d.flagLate(11, "provider")
		}, []Promise{NothingPayable}},
	})
}

func TestSales(t *testing.T) {
	judgeAll(t, Terms{IsSale: true}, map[string]example{
		"a part that went back once":  {write: func(d *draft) { d.sell(30) }},
		"a part that went back twice": {func(d *draft) { d.sell(30, 30) }, []Promise{RefundedOnce}},
		"a part that never went back": {func(d *draft) { d.sell() }, []Promise{RefundedOnce}},
		"a ledger that lacks the refund": {func(d *draft) {
			d.sell(30)
			d.Ledger = []harness.Movement{{OrderID: "A", PaymentID: "p", Amount: Price}}
		}, []Promise{LedgerAddsUp}},
		"a capture for an order that timed out": {func(d *draft) {
			d.register(fakepay.Paid, 0).Manual = true
			d.timeOut(10)
			d.flagLate(11, "provider")
		}, []Promise{BuyerServed}},
		"goods for an approval that was never captured": {func(d *draft) { d.register(fakepay.Closed, 6); d.becomePaid(5, "provider") }, []Promise{BuyerServed}},
	})
}

// example is a history, and the promises that it breaks.
type example struct {
	write func(d *draft)
	want  []Promise
}

func judgeAll(t *testing.T, terms Terms, examples map[string]example) {
	for name, test := range examples {
		t.Run(name, func(t *testing.T) {
			d := created(terms)
			test.write(d)
			d.Ledger = d.ledger()
			violations := Check(d.History, lateLimit).Violations
			var got []Promise
			for _, violation := range violations {
				got = append(got, violation.Promise)
			}
			if !slices.Equal(slices.Compact(got), test.want) {
				t.Errorf("want %q broken, got %v", test.want, violations)
			}
		})
	}
}
