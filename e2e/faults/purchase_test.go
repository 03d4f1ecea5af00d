package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"lapse/e2e/faults/history"
	"lapse/e2e/harness"
	"lapse/internal/testenv/fakepay"
)

const (
	// attempts is how often a request or a notice is sent, to one instance after another, while its outcome is unknown.
	attempts = 3
	retryGap = 200 * time.Millisecond
)

var (
	actions = []history.Action{
		history.Pay, history.Pay, history.Pay, history.Pay, history.Resolve, history.Resolve, history.Resolve, history.Cancel, history.Confirm,
		history.Extend, history.Extend, history.Reopen, history.Reopen, history.Reopen, history.SetTimer, history.SetTimer, history.DeleteTimer,
		history.Read, history.Read, history.Read, history.Read, history.Read,
	}
	// amounts is by the number of a payment. The first has none, and the last two add up to the price.
	amounts = []int64{0, history.Price, 40, 60}
)

func policies() []history.Terms {
	return []history.Terms{
		{Policy: "card", Timeout: *timeToPay / 2, Grace: 100 * time.Millisecond, RemindBefore: 300 * time.Millisecond, Checked: true},
		{Policy: "transfer", Timeout: *timeToPay, InParts: true},
	}
}

// purchase is all that happens to one order. Its seed fixes it, so only the goroutine that plans it uses random.
type purchase struct {
	*traffic
	ctx    context.Context
	id     string
	random *rand.Rand

	modern   bool // it may do what the last release has other rules for: parts, adjusted totals, and a trade beside a reopen or the shop's own payment
	hasTrade bool
	closesIn time.Duration
	followUp history.FollowUp
	reported []string // payment ids
}

func (p *purchase) oneIn(n int) bool { return p.random.IntN(n) == 0 }

func (p *purchase) between(least, most time.Duration) time.Duration {
	return least + time.Duration(p.random.Int64N(int64(most-least)))
}

func pick[T any](p *purchase, choices ...T) T { return choices[p.random.IntN(len(choices))] }

func (p *purchase) timeout() time.Duration { return p.between(*timeToPay/3, *timeToPay) }

// moment is a delay from now. Half are aimed at the close, to race the timeout and each other.
func (p *purchase) moment() time.Duration {
	return pick(p, p.between(0, 2*p.closesIn), p.closesIn+p.between(-10*time.Millisecond, 10*time.Millisecond))
}

// plan creates the order and sends up to 16 more requests, which wait for no answer.
func (p *purchase) plan() (created <-chan struct{}) {
	p.modern = !p.onlyReleasedFeatures.Load()
	if p.modern && p.oneIn(4) {
		return p.sell()
	}
	create, timeout := history.Request{Action: history.Create, OrderID: p.id, SKU: p.sku(), Terms: p.terms()}, p.timeout()
	if create.Terms.Policy != "" && p.oneIn(2) {
		timeout = create.Terms.Timeout
	} else {
		create.ExpiresAt = p.deadline(timeout)
	}
	p.closesIn = timeout + create.Terms.Grace
	p.followUp = history.FollowUp{At: p.deadline(p.moment()), OnlyIf: pick(p, "", "", "pending", "paid")}

	afterCreate := func(history.Call) {}
	switch {
	case p.oneIn(5):
		create.Trade, afterCreate = p.trade()
	case p.oneIn(10):
		afterCreate = p.buyerCancel()
	}
	created = p.send(0, create, 0, afterCreate)
	if p.modern && p.oneIn(10) {
		trade, pay := p.trade()
		p.send(p.moment()/2, history.Request{Action: history.AddTrade, OrderID: p.id, Trade: trade}, 0, pay)
	}
	for range p.random.IntN(17) {
		p.act()
	}
	return created
}

func (p *purchase) sku() string {
	if p.scarce == "" {
		return ""
	}
	return pick(p, "", plenty, plenty, p.scarce)
}

func (p *purchase) terms() history.Terms {
	if p.modern && p.oneIn(4) {
		return pick(p, policies()...)
	}
	return history.Terms{
		Grace: pick(p, 0, 0, 150*time.Millisecond), RemindBefore: pick(p, 0, 0, 0, 250*time.Millisecond),
		Checked: p.oneIn(3), InParts: p.modern && p.oneIn(3),
	}
}

func (p *purchase) act() {
	request, delay := history.Request{Action: pick(p, actions...), OrderID: p.id}, p.moment()
	if (request.Action == history.Reopen || request.Action == history.Pay) && p.hasTrade && !p.modern {
		return
	}
	var timeout time.Duration
	switch request.Action {
	case history.Pay:
		number := p.random.IntN(len(amounts))
		request.PaymentID, request.Amount = fmt.Sprint("pay-", number), amounts[number]
		p.reported = append(p.reported, request.PaymentID)
	case history.Resolve:
		request.PaymentID, request.Resolution = "pay-0", pick(p, "accepted", "refunded", "dismissed")
		request.Forgive = p.modern && request.Resolution == "accepted" && p.oneIn(2)
		if delay += p.closesIn / 4; len(p.reported) > 0 {
			request.PaymentID = pick(p, p.reported...)
		}
	case history.SetTimer:
		request.FollowUp, delay = p.followUp, delay/2
	case history.Extend, history.Reopen:
		timeout = p.timeout()
		if request.Action == history.Extend && p.modern && p.oneIn(3) {
			request.Terms = pick(p, policies()...)
		}
	}
	p.send(delay, request, timeout, func(history.Call) {})
}

// send makes a call after a delay, and hands its last answer to then. With a timeout, the request gets a deadline that far off.
func (p *purchase) send(delay time.Duration, request history.Request, timeout time.Duration, then func(history.Call)) (answered <-chan struct{}) {
	turn := p.random.IntN(len(p.instances))
	return p.launch(func() {
		if !sleep(p.ctx, delay) {
			return
		}
		if timeout != 0 {
			request.ExpiresAt = p.deadline(timeout)
		}
		call := p.retry(turn, request)
		p.launch(func() { then(call) })
	})
}

func (p *purchase) retry(turn int, request history.Request) (call history.Call) {
	for attempt := range attempts {
		if client := p.client(turn + attempt); client != nil {
			p.callsUnderWay.Add(1)
			call = p.call(client, request)
			p.callsUnderWay.Add(-1)
		}
		if !call.Unknown() || !sleep(p.ctx, retryGap) {
			break
		}
	}
	return call
}

func (p *purchase) buyerCancel() (afterCreate func(history.Call)) {
	delay, turn := p.moment(), p.random.IntN(len(p.instances))
	return func(created history.Call) {
		if token := created.Order.CheckoutToken; token != "" && sleep(p.ctx, delay) {
			p.retry(turn, history.Request{Action: history.BuyerCancel, OrderID: p.id, Token: token})
		}
	}
}

// trade opens one at a provider. Once Lapse has it, most buyers try to pay it, and the shop may then act on the money.
func (p *purchase) trade() (trade harness.Trade, afterRegistering func(history.Call)) {
	provider := pick(p, p.providers.all...)
	amount, adjustment := int64(history.Price), int64(0)
	switch {
	case p.modern && provider.Kind != fakepay.StripeIntent && p.oneIn(3): // An intent's mismatch takes a further step, which the model lacks.
		amount = 40
	case p.modern && provider.Kind == fakepay.StripeSession:
		adjustment = pick[int64](p, 0, -30, 19)
	}
	trade, p.hasTrade = p.providers.open(provider, p.id, amount, adjustment), true
	pays, delay, turn := !p.oneIn(3), p.moment(), p.random.IntN(len(p.instances))
	copies, noticeDelay := pick(p, 0, 1, 1, 1, 1, 2), pick(p, 0, p.between(0, *timeToPay/3))
	next := pick(p, history.Request{Action: history.Sync}, history.Request{Action: history.Refund}, history.Request{Action: history.Resolve, Resolution: "accepted"})
	next.OrderID, next.PaymentID = p.id, provider.Trade(trade.Reference).PaymentID
	return trade, func(registered history.Call) {
		if !registered.Stored() || registered.Code == outOfStock || !pays || !sleep(p.ctx, delay) || !provider.Pay(trade.Reference) {
			return
		}
		if sleep(p.ctx, noticeDelay) {
			p.providers.notify(p.ctx, provider, trade.Reference, turn, copies)
		}
		if sleep(p.ctx, retryGap) {
			p.retry(turn, next)
		}
	}
}
