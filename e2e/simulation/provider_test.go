package simulation

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"lapse/internal/order"
	"lapse/internal/payment"
)

// kind is the way in which one of the real providers behaves.
type kind struct {
	name order.Provider
	// isCard has adjusted totals, debits, authorisations and disputes, as Stripe does.
	isCard bool
	// captures moves money only on Lapse's capture. With cannotClose, it is PayPal, whose notices are only hints.
	captures, cannotClose bool
	// isLazy knows a trade only once the buyer has come, tells of refunds only as a sum, and never undoes one, as Alipay does.
	isLazy bool
	// hidesSum says in an answer only that something was refunded, as WeChat Pay does.
	hidesSum bool
}

var kinds = []kind{
	{name: "card", isCard: true}, {name: "capture", isCard: true, captures: true}, {name: "approval", captures: true, cannotClose: true},
	{name: "wallet", hidesSum: true}, {name: "lazy", isLazy: true},
}

func (k kind) needsDeadline() bool { return k.isLazy || k.hidesSum }

const maxHold = 3 * day

// provider keeps the truth about money. Lapse's gateway calls it as it would an adapter.
type provider struct {
	payment.Provider // The rest is never called.
	kind
	w       *world
	gateway *payment.Gateway
	trades  map[string]*trade
	// From troubleFrom to troubleUntil, calls fail, or with losesReplies they work and their replies are lost.
	troubleFrom, troubleUntil order.Time
	losesReplies              bool
}

func (w *world) startProvider(k kind) {
	p := &provider{kind: k, w: w, trades: map[string]*trade{}}
	rules := order.ProviderRules{Margin: time.Minute, MaxHold: maxHold, Captures: k.captures, NeedsDeadline: k.needsDeadline(), AutoAccept: w.oneIn(3)}
	if w.oneIn(2) {
		rules.AutoRefund = []order.Outcome{order.OutcomeLate, order.OutcomeDuplicate, order.OutcomeMismatch, order.OutcomePartial}
	}
	w.providers, w.settings.Providers[k.name] = append(w.providers, p), rules
	connect := func(*http.Client) (payment.Provider, error) { return p, nil }
	p.gateway, _ = payment.NewGateway(payment.Config{Name: k.name, RateLimit: 1, Connect: connect}, slog.New(slog.DiscardHandler))
	if w.oneIn(3) {
		p.troubleFrom, p.losesReplies = dawn.Add(w.upTo(2*time.Hour)), w.oneIn(2)
		p.troubleUntil = p.troubleFrom.Add(w.upTo(pick(w, time.Minute, time.Hour, 2*day)))
		w.at(p.troubleUntil, func() {
			for _, s := range w.sales {
				if slices.ContainsFunc(w.state(s.id).Trades, func(t order.Trade) bool { return t.Trouble != "" }) {
					w.commit(order.WakeTrades{ID: s.id, Provider: k.name})
				}
			}
		})
	}
}

func (w *world) provider(name order.Provider) *provider {
	for _, p := range w.providers {
		if p.name == name {
			return p
		}
	}
	return nil
}

var errNoAnswer = errors.New("no answer")

// serve does a call's work unless the provider is down. The reply may be lost even so.
func (p *provider) serve(work func() error) error {
	isTroubled := p.troubleFrom <= p.w.now && p.w.now < p.troubleUntil
	if isTroubled && !p.losesReplies || p.w.oneIn(30) {
		return errNoAnswer
	}
	if err := work(); !isTroubled && !p.w.oneIn(20) {
		return err
	}
	p.w.count("lost reply")
	return errNoAnswer
}

func (p *provider) openForLapse(asked order.Trade) order.OpenReport {
	reference := asked.ID
	if !p.needsDeadline() {
		reference = "at-" + asked.ID
	}
	if p.serve(func() error {
		if p.trades[reference] == nil {
			p.openTrade(p.w.sale(asked.OrderID), reference, asked.Amount, asked.ExpiresAt).needsCapture = asked.Captures
		}
		return nil
	}) != nil {
		return order.OpenReport{State: order.OpenUnclear}
	}
	return order.OpenReport{State: order.Opened, Reference: reference, Action: order.Action{Type: order.ActionRedirect}, Lasts: time.Hour}
}

func (p *provider) Query(_ context.Context, reference string) (report order.TradeReport, err error) {
	p.trades[reference].wasAsked = true
	err = p.serve(func() error {
		report = p.trades[reference].answer()
		return nil
	})
	return report, err
}

// Audit names the refunds, as Stripe does only in a further call.
func (p *provider) Audit(_ context.Context, report *order.TradeReport) error {
	if !p.isCard {
		return nil
	}
	return p.serve(func() error {
		report.Refunds = p.trades[report.Charge.Reference].namedRefunds()
		return nil
	})
}

func (p *provider) MayCloseUnasked(order.Trade) bool { return !p.captures }

func (p *provider) Close(_ context.Context, reference string, seen order.TradeReport) error {
	t := p.trades[reference]
	if t.wasAsked = true; t.isShown && p.w.oneIn(12) {
		t.pay() // The buyer gets in between the question and the close.
	}
	return p.serve(func() error {
		switch {
		case p.cannotClose:
		case t.state == unvisited:
			return payment.ErrMissing
		case t.state == open, t.state == authorised && seen.State == order.StateAuthorised:
			t.become(closed)
		case t.state != closed:
			return errors.New("it cannot be closed")
		}
		return nil
	})
}

func (p *provider) Capture(_ context.Context, asked order.Trade) (report order.TradeReport, err error) {
	t := p.trades[asked.Reference]
	err = p.serve(func() error {
		switch {
		case t.state != authorised:
			return errors.New("there is nothing to capture")
		case p.w.oneIn(8):
			t.become(map[bool]tradeState{true: open, false: closed}[p.cannotClose])
		default:
			p.w.count("capture")
			t.takeMoney()
		}
		report = t.answer()
		return nil
	})
	return report, err
}

// Refund does not stop at what was paid, so that too much shows. A card's idempotency key lasts for only three tries.
func (p *provider) Refund(_ context.Context, asked payment.Refund) (report order.RefundReport, err error) {
	t, key := p.trades[asked.Reference], (asked.Tries-1)/3
	err = p.serve(func() error {
		switch known := t.refund(asked.ID); {
		case known != nil && (!p.isCard || known.key == key):
			report = known.report()
		case t.isDisputed, t.refunded(byHand) > 0 && t.refunded(byAnyone)+asked.Amount > t.charged, p.w.oneIn(12):
			report.State = order.RefundRefused
		default:
			made := t.startRefund(asked.ID, asked.Amount)
			made.key, report = key, made.report()
			p.w.judgeRefund(t, made)
		}
		return nil
	})
	return report, err
}

func (p *provider) FindRefund(_ context.Context, asked payment.Refund) (report order.RefundReport, err error) {
	// A look changes nothing, so it gets through while the replies to changes are lost.
	if report.State = order.RefundMissing; p.losesReplies && p.w.oneIn(2) || p.serve(func() error { return nil }) == nil {
		if known := p.trades[asked.Reference].refund(asked.ID); known != nil {
			report = known.report()
		}
		return report, nil
	}
	return report, errNoAnswer
}
