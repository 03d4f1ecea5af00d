package faults

import (
	"fmt"
	"slices"
	"time"

	"lapse/e2e/faults/history"
	"lapse/e2e/harness"
	"lapse/internal/testenv/fakepay"
)

// refundAmounts come to more than the price. Any two of them leave room for refundByHand.
var refundAmounts = []int64{30, 40, 50}

const refundByHand = 10

// sell is an ordinary sale. Lapse opens the trade, the buyer pays or approves it around the deadline, and the shop may refund parts.
func (p *purchase) sell() (created <-chan struct{}) {
	p.closesIn = p.timeout()
	create := history.Request{Action: history.Create, OrderID: p.id, Terms: history.Terms{IsSale: true}, SKU: p.sku()}
	choices := slices.Concat(p.providers.all, p.providers.capturing, p.providers.capturing)
	first, last := pick(p, p.providers.capturing[0], p.providers.all[0]), pick(p, choices...)
	if last.Kind == fakepay.Alipay { // A trade that Lapse opens there holds its order for minutes, unless the buyer turns up.
		create.Trade = p.providers.open(last, p.id, history.Price, 0)
	}
	changesMind, pays, delay, turn := p.oneIn(4), !p.oneIn(5), p.moment(), p.random.IntN(len(p.instances))
	copies, comesBack, refunds, byHand := pick(p, 0, 1, 1, 1, 2), p.oneIn(3), p.random.IntN(len(refundAmounts)+1), p.oneIn(5)

	open := func(at provider) (reference string) {
		call := p.retry(turn, history.Request{Action: history.OpenTrade, OrderID: p.id, Trade: harness.Trade{Provider: at.name}})
		if call.Succeeded() {
			p.providers.follow(at, p.id, call.Trade.Reference)
		}
		return call.Trade.Reference
	}
	return p.send(0, create, p.closesIn, func(created history.Call) {
		reference, paysAt := create.Trade.Reference, time.Now().Add(delay)
		if created.Succeeded() && reference == "" {
			if changesMind && first.name != last.name {
				open(first)
			}
			reference = open(last)
		}
		if !created.Succeeded() || reference == "" || !pays || !sleep(p.ctx, time.Until(paysAt)) || !last.Finish(reference) {
			return
		}
		if p.providers.notify(p.ctx, last, reference, turn, copies); comesBack {
			p.retry(turn, history.Request{Action: history.Sync, OrderID: p.id})
		}
		if sleep(p.ctx, retryGap) && p.retry(turn, history.Request{Action: history.Read, OrderID: p.id}).Order.Status == "paid" {
			p.refund(last, reference, refundAmounts[:refunds], byHand, turn)
		}
	})
}

// refund asks for all the amounts at once, each at two instances.
func (p *purchase) refund(at provider, reference string, amounts []int64, byHand bool, turn int) {
	if byHand {
		at.RefundByHand(reference, refundByHand)
		p.providers.tellOfRefund(at, reference, turn)
	}
	for i, amount := range slices.Concat(amounts, amounts) {
		p.launch(func() {
			p.retry(turn+i, history.Request{Action: history.CreateRefund, OrderID: p.id, RefundID: fmt.Sprint("return-", amount), Amount: amount})
		})
	}
}
