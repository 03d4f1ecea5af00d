package faults

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"lapse/e2e/faults/history"
	"lapse/e2e/harness"
	"lapse/internal/testenv/fakepay"
)

// providers is one fake of each kind, and the trades that were opened there.
type providers struct {
	rig *rig
	// all takes trades that the shop registers. At capturing, Lapse opens and captures them, which the last release cannot.
	all, capturing []provider
	isUpgraded     bool
	// noticeCopies, while set, is how often every notice is sent.
	noticeCopies atomic.Pointer[int]
	opened       []openedTrade // under the rig's lock, as is owed
	// owed sends again each notice of a refund that was made by hand, as a provider does for days.
	owed []func() (taken bool)
}

type provider struct {
	*fakepay.Fake
	name       string
	autoRefund bool
}

type openedTrade struct {
	provider           provider
	orderID, reference string
}

func startProviders(r *rig) *providers {
	ps := &providers{rig: r}
	for i, kind := range fakepay.Kinds {
		p := provider{fakepay.Start(kind), string(kind), i%2 == 0}
		r.t.Cleanup(p.Stop)
		ps.all = append(ps.all, p)
	}
	for _, kind := range []fakepay.Kind{fakepay.StripeSession, fakepay.PayPal} {
		p := provider{Fake: fakepay.Start(kind), name: string(kind) + "-capturing"}
		r.t.Cleanup(p.Stop)
		ps.capturing = append(ps.capturing, p)
	}
	return ps
}

func (ps *providers) each() []provider { return slices.Concat(ps.all, ps.capturing) }

func (ps *providers) settings() string {
	text := "providers:\n"
	for _, p := range ps.each() {
		var fields []string
		switch isCapturing := strings.HasSuffix(p.name, "capturing"); {
		case isCapturing && ps.rig.traffic.onlyReleasedFeatures.Load() && !ps.isUpgraded:
			continue
		case isCapturing && p.Kind.IsStripe():
			fields = append(fields, "capture: manual")
		}
		if !ps.rig.defaults {
			fields = append(fields, "rate_limit: 50")
		}
		if p.autoRefund {
			fields = append(fields, "auto_refund: [late, duplicate, mismatch, partial]")
		}
		text += fmt.Sprintf("  %s: %s\n", p.name, p.Config(fields...))
	}
	return text
}

func (ps *providers) open(p provider, orderID string, amount, adjustment int64) harness.Trade {
	reference := p.Open(amount+adjustment, currency)
	p.Change(reference, func(t *fakepay.Trade) { t.Adjustment = adjustment })
	ps.follow(p, orderID, reference)
	return harness.Trade{Provider: p.name, Reference: reference, ExpiresAt: ps.rig.deadline(30 * time.Minute)}
}

// follow adds a trade to those that the history gets.
func (ps *providers) follow(p provider, orderID, reference string) {
	ps.rig.record(func(*history.History) { ps.opened = append(ps.opened, openedTrade{p, orderID, reference}) })
}

// tellOfRefund sends the notice of a trade's latest refund once, and leaves its repeats to [providers.repeatRefundNotices].
func (ps *providers) tellOfRefund(p provider, reference string, turn int) {
	notice := p.RefundNotice(reference)
	ps.post(ps.rig.client(turn), p, notice)
	ps.rig.record(func(*history.History) {
		ps.owed = append(ps.owed, func() bool {
			return ps.post(ps.rig.client(turn), p, notice) && ps.post(ps.rig.client(turn), p, p.RefundNotice(reference))
		})
	})
}

// repeatRefundNotices is for when no traffic runs.
func (ps *providers) repeatRefundNotices() {
	for _, send := range ps.owed {
		ps.rig.await("the notice of a refund to be taken", send)
	}
	ps.owed = nil
}

// notify sends copies of a trade's notice at once, to different instances. It returns how many were taken.
func (ps *providers) notify(ctx context.Context, p provider, reference string, turn, copies int) int {
	if forced := ps.noticeCopies.Load(); forced != nil {
		copies = *forced
	}
	notice := p.Notice(reference, fakepay.Genuine)
	var sending sync.WaitGroup
	var taken atomic.Int64
	for i := range copies {
		sending.Go(func() {
			for attempt := range attempts {
				if ps.post(ps.rig.client(turn+i+attempt), p, notice) {
					taken.Add(1)
					return
				}
				if !sleep(ctx, retryGap) {
					return
				}
			}
		})
	}
	sending.Wait()
	return int(taken.Load())
}

func (ps *providers) post(client *harness.Client, p provider, notice fakepay.Notice) (taken bool) {
	if client == nil {
		return false
	}
	status, answer := client.Notify(p.name, notice)
	isShutOut := client.Released && status == http.StatusInternalServerError
	if !isShutOut && status != 0 && status != http.StatusOK && status != http.StatusServiceUnavailable {
		ps.rig.t.Errorf("a genuine notice from %s was answered %d %s", p.name, status, answer)
	}
	return status == http.StatusOK
}

func (ps *providers) script(script func(fakepay.Call) fakepay.Fault) {
	for _, p := range ps.each() {
		p.Script(script)
	}
}

func (ps *providers) behave() { ps.script(func(fakepay.Call) fakepay.Fault { return fakepay.None }) }

// trades is the providers' own records, by the database's clock.
func (ps *providers) trades() (trades []history.Trade) {
	for _, opened := range ps.opened {
		trade := opened.provider.Trade(opened.reference)
		trade.ClosedAt = trade.ClosedAt.Add(ps.rig.skew)
		trades = append(trades, history.Trade{OrderID: opened.orderID, AutoRefund: opened.provider.autoRefund, Trade: trade})
	}
	return trades
}
