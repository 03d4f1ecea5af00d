package faults

import (
	"fmt"
	"hash/crc32"
	"sync/atomic"
	"time"

	"lapse/e2e/faults/history"
	"lapse/e2e/harness"
)

// shop receives webhooks and answers payment checks, each behind a link.
type shop struct {
	rig                    *rig
	webhookLink, checkLink *link
	// mischief, while set, gets each call first. If it gives no response, the usual one follows.
	mischief atomic.Pointer[mischief]
	accepted map[string]bool // event ids, under the rig's lock
}

type mischief func(harness.Request) *harness.Response

func startShop(r *rig) *shop {
	endpoints := harness.StartShop(r.t)
	s := &shop{
		rig: r, accepted: map[string]bool{},
		webhookLink: startLink(r.t, endpoints.Webhooks.URL), checkLink: startLink(r.t, endpoints.Checks.URL),
	}
	endpoints.Webhooks.Script(s.unlessMischief(s.receive))
	endpoints.Checks.Script(s.unlessMischief(s.check))
	return s
}

func (s *shop) unlessMischief(usual func(harness.Request) harness.Response) func(harness.Request) harness.Response {
	return func(request harness.Request) harness.Response {
		if misbehave := s.mischief.Load(); misbehave != nil {
			if response := (*misbehave)(request); response != nil {
				return *response
			}
		}
		return usual(request)
	}
}

func (s *shop) receive(request harness.Request) harness.Response {
	s.rig.record(func(h *history.History) { h.Webhooks, s.accepted[request.ID] = append(h.Webhooks, request.Event), true })
	return harness.OK
}

// Of five lots, the shop finds the other three unpaid.
const (
	foundWaiting = iota
	foundPaid
)

func lotOf(orderID string) uint32 { return crc32.ChecksumIEEE([]byte(orderID)) % 5 }

// check goes by the order's id, so that a paid order stays paid however often it is asked about.
func (s *shop) check(request harness.Request) harness.Response {
	verdict, response := history.Verdict{At: s.rig.now(), Order: request.Data.Order}, harness.Unpaid
	switch lot := lotOf(verdict.Order.ID); {
	case lot == foundWaiting && request.Attempt <= 2:
		return harness.WaitFor(200 * time.Millisecond)
	case lot == foundPaid:
		// A reopened order gets a new payment. The old one may have been flagged, and Lapse would rightly hold the order for it.
		verdict.PaymentID = fmt.Sprint("found-at-version-", verdict.Order.Version)
		response = harness.PaidBy(verdict.PaymentID)
	}
	s.rig.record(func(h *history.History) { h.Verdicts = append(h.Verdicts, verdict) })
	return response
}

func (s *shop) acceptedEvents() (count int) {
	s.rig.record(func(*history.History) { count = len(s.accepted) })
	return count
}

// stop breaks every connection, and refuses new ones until start.
func (s *shop) stop() {
	s.webhookLink.proxy.Stop()
	s.checkLink.proxy.Stop()
}

func (s *shop) start() {
	for _, l := range []*link{s.webhookLink, s.checkLink} {
		s.rig.await("the shop's port to be free", func() bool { return l.proxy.Start() == nil })
	}
}

// hangUp closes the idle connections to the shop, as each has goroutines.
func (s *shop) hangUp() {
	s.stop()
	s.start()
}
