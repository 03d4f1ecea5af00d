package faults

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"lapse/e2e/faults/history"
	"lapse/e2e/harness"
)

// expectHolding proves that without a clear answer an order is held, while those that need none still close.
func (r *rig) expectHolding() {
	r.t.Helper()
	id := r.insist(history.Request{Action: history.Create, OrderID: r.probeID(), Terms: history.Terms{Checked: true}}, probeTimeout).OrderID
	r.expectClosing()
	r.await(id+" to be held", func() bool { return r.is(id, "held_reason = 'no_clear_answer'") })
}

func stopShop(r *rig) (repair func()) {
	reopen := r.shop.shut(r.shop.doors()...)
	r.expectHolding()
	return reopen
}

// stopOneEndpoint proves that the others get their events meanwhile.
func stopOneEndpoint(r *rig) (repair func()) {
	down, others := r.shop.receivers[0], r.shop.receivers[1:]
	reopen := r.shop.shut(down.door)
	r.expectClosing()
	for _, rc := range others {
		r.shop.awaitEvents(rc)
	}
	r.client(0).AwaitStatus("a backlog for "+down.Name, func(s harness.Status) bool {
		return slices.ContainsFunc(s.Endpoints, func(e harness.EndpointStatus) bool { return e.Name == down.Name && e.Backlog > 0 })
	})
	return reopen
}

// slowShop answers nothing until it is repaired, which is too late for the first calls.
func slowShop(r *rig) (repair func()) {
	repaired := make(chan struct{})
	r.shop.mischief.Store(new(mischief(func(harness.Request) *harness.Response {
		select {
		case <-repaired:
		case <-r.t.Context().Done():
		}
		return nil
	})))
	r.expectHolding()
	return func() {
		r.shop.mischief.Store(nil)
		close(repaired)
	}
}

var (
	nonsenseVerdicts = []harness.Response{
		harness.Says(""), harness.Says("<html>unpaid</html>"), harness.Says(`{"status": "unpa`), harness.Says(`{"status": "maybe"}`),
		harness.Says(`{"status": "paid"}`), harness.Says(`["unpaid"]`), harness.Says(strings.Repeat("unpaid ", 1<<18)),
		{Status: http.StatusInternalServerError, Body: `{"status": "unpaid"}`}, harness.HangUp,
	}
	nonsenseReceipts = []harness.Response{
		harness.Broken, harness.HangUp, {Status: http.StatusNotFound},
		{Status: http.StatusFound, Header: http.Header{"Location": {"/elsewhere"}}},
		{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"soon"}}},
	}
)

func confuseShop(r *rig) (repair func()) {
	var verdicts, receipts atomic.Int64
	r.shop.mischief.Store(new(mischief(func(request harness.Request) *harness.Response {
		if request.Type == "order.closing" {
			return &nonsenseVerdicts[int(verdicts.Add(1))%len(nonsenseVerdicts)]
		}
		return &nonsenseReceipts[int(receipts.Add(1))%len(nonsenseReceipts)]
	})))
	r.expectHolding()
	r.await("all the nonsense to be said", func() bool {
		return int(verdicts.Load()) >= len(nonsenseVerdicts) && int(receipts.Load()) >= len(nonsenseReceipts)
	})
	return func() { r.shop.mischief.Store(nil) }
}

// cancelDuringCheck makes the shop's "paid" come after a cancel, so that it is flagged, and then reopens the order.
func cancelDuringCheck(r *rig) (repair func()) {
	id := r.probeID()
	for lotOf(id) != foundPaid {
		id = r.probeID()
	}
	client := r.client(0)
	r.shop.mischief.Store(new(mischief(func(request harness.Request) *harness.Response {
		if request.Type == "order.closing" && request.Data.Order.ID == id {
			r.call(client, history.Request{Action: history.Cancel, OrderID: id})
		}
		return nil
	})))
	// Unlike insist, this keeps the id, on which the shop's answer depends.
	r.await(id+" to be created", func() bool {
		r.call(client, history.Request{Action: history.Create, OrderID: id, Terms: history.Terms{Checked: true}, ExpiresAt: r.deadline(*timeToPay)})
		return r.is(id, "version > 0")
	})
	r.await("a late payment", func() bool { return r.count("payments WHERE order_id = '%s' AND outcome = 'late'", id) == 1 })
	r.shop.mischief.Store(nil)
	r.insist(history.Request{Action: history.Reopen, OrderID: id}, probeTimeout)
	return nil
}
