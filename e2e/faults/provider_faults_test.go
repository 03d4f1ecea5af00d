package faults

import (
	"slices"
	"sync"
	"time"

	"lapse/e2e/faults/history"
	"lapse/internal/testenv/fakepay"
)

// tradeProbe is a probe with a trade. It has an hour to pay, until a fault says otherwise.
type tradeProbe struct {
	provider
	id, reference string
}

// probeEachProvider creates a probe for each provider.
func (r *rig) probeEachProvider() (probes []tradeProbe) {
	for _, p := range r.providers.all {
		id := r.probeID()
		trade := r.providers.open(p, id, history.Price, 0)
		r.insist(history.Request{Action: history.Create, OrderID: id, Trade: trade}, time.Hour)
		probes = append(probes, tradeProbe{p, id, trade.Reference})
	}
	return probes
}

// makeDue moves each probe's deadline close.
func (r *rig) makeDue(probes []tradeProbe) {
	for _, p := range probes {
		r.insist(history.Request{Action: history.Extend, OrderID: p.id}, probeTimeout)
	}
}

// failProviders proves that an order with a trade is held, while others still close.
func failProviders(failure fakepay.Fault) func(r *rig) (repair func()) {
	return func(r *rig) (repair func()) {
		r.providers.script(func(fakepay.Call) fakepay.Fault { return failure })
		probes := r.probeEachProvider()
		r.makeDue(probes)
		r.expectClosing()
		for _, p := range probes {
			r.await(p.id+" to be held", func() bool { return r.is(p.id, "held_reason = 'provider_unclear'") })
		}
		return r.providers.behave
	}
}

// slowProviders answers nothing until it is repaired. The probes are paid while Lapse waits.
func slowProviders(r *rig) (repair func()) {
	repaired := make(chan struct{})
	r.providers.script(func(fakepay.Call) fakepay.Fault {
		select {
		case <-repaired:
		case <-r.t.Context().Done():
		}
		return fakepay.None
	})
	probes := r.probeEachProvider()
	r.makeDue(probes)
	r.expectClosing()
	for _, p := range probes {
		r.await("Lapse to wait for "+p.name, func() bool {
			return r.is(p.id, "held_reason = 'provider_unclear'") || slices.ContainsFunc(p.Calls(), func(c fakepay.Call) bool { return c.Trade == p.reference })
		})
		r.payAtProvider(p)
	}
	return func() {
		r.providers.behave()
		close(repaired)
	}
}

// loseProviderReplies lets every close, capture and refund work, and keeps Lapse from hearing so.
func loseProviderReplies(r *rig) (repair func()) {
	var lost sync.Map // by reference
	r.providers.script(func(call fakepay.Call) fakepay.Fault {
		if !slices.Contains([]fakepay.Op{fakepay.Close, fakepay.MakeRefund, fakepay.Capture}, call.Op) {
			return fakepay.None
		}
		lost.Store(call.Trade, true)
		return fakepay.LostReply
	})
	closing, refunding := r.probeEachProvider(), r.probeEachProvider()
	r.makeDue(closing)
	for _, p := range refunding {
		r.payAtProvider(p)
		r.insist(history.Request{Action: history.Cancel, OrderID: p.id}, 0)
	}
	for _, p := range refunding {
		r.insist(history.Request{Action: history.Refund, OrderID: p.id, PaymentID: p.Trade(p.reference).PaymentID}, 0)
	}
	for _, p := range slices.Concat(closing, refunding) {
		r.await("a reply about "+p.id+" to be lost", func() bool {
			_, isLost := lost.Load(p.reference)
			return isLost
		})
	}
	return r.providers.behave
}

// loseNotices proves that Lapse finds the money by itself.
func loseNotices(r *rig) (repair func()) {
	r.providers.noticeCopies.Store(new(0))
	probes := r.probeEachProvider()
	for _, p := range probes {
		r.payAtProvider(p)
	}
	r.makeDue(probes)
	for _, p := range probes {
		r.await(p.id+" to be found paid", func() bool { return r.is(p.id, "status = 'paid'") })
	}
	return func() { r.providers.noticeCopies.Store(nil) }
}

// repeatNotices sends each notice twice to every instance, all at once.
func repeatNotices(r *rig) (repair func()) {
	copies := 2 * len(r.instances)
	r.providers.noticeCopies.Store(&copies)
	for _, p := range r.probeEachProvider() {
		r.payAtProvider(p)
		if taken := r.providers.notify(r.t.Context(), p.provider, p.reference, 0, copies); taken != copies || !r.is(p.id, "status = 'paid'") {
			r.t.Errorf("%d of %d notices from %s were taken; want all, and %s paid", taken, copies, p.name, p.id)
		}
	}
	sleep(r.t.Context(), *timeToPay)
	return func() { r.providers.noticeCopies.Store(nil) }
}

func (r *rig) payAtProvider(p tradeProbe) {
	r.t.Helper()
	if !p.Pay(p.reference) {
		r.t.Fatalf("the trade of %s cannot be paid: %+v", p.id, p.Trade(p.reference))
	}
}
