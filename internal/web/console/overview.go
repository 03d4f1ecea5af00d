package console

import (
	"html/template"
	"time"

	"lapse/internal/notify"
	"lapse/internal/ops"
	"lapse/internal/payment"
)

const (
	// lateAfter is well past what the sweep alone needs, so only real trouble exceeds it.
	lateAfter         = 10 * time.Second
	providerLateAfter = 5 * time.Second
	slowWebhookAfter  = time.Minute
)

type overview struct {
	Status   ops.Status
	Health   health
	Closing  closingChart
	Activity activityChart
	Timeouts int64
	Lateness []percentile
}

// Deliveries is the backlog of all endpoints together.
func (o overview) Deliveries() notify.DeliveryCounts { return countDeliveries(o.Status.Endpoints, "") }

type percentile struct {
	Name   string
	AtMost time.Duration
}

// health is the answer to "is all well?". Level is good, warn or bad.
type health struct {
	Level    string
	Headline template.HTML
	Findings []finding
}

type finding struct {
	Text template.HTML
	Link string
}

func overviewPage(v *visit) error {
	status, err := v.Operations.Status(v.ctx)
	if err != nil {
		return err
	}
	tallies, err := v.Reader.Overview(v.ctx)
	if err != nil {
		return err
	}
	body := overview{
		Status: status, Health: v.assess(status),
		Closing: v.chartClosing(tallies.Closing), Activity: v.chartActivity(tallies.Activity), Timeouts: tallies.Lateness.Count(),
	}
	for _, p := range []struct {
		name    string
		percent float64
	}{{"p50", 50}, {"p90", 90}, {"p99", 99}, {"max", 100}} {
		if bound, ok := tallies.Lateness.Percentile(p.percent); ok {
			body.Lateness = append(body.Lateness, percentile{p.name, bound})
		}
	}
	return v.render(page{
		template: "overview", Title: v.say("nav.overview"), Section: "overview", Live: true, Body: body,
	})
}

// bannersPage is for the script of a page that is not live, to keep its banners true.
func bannersPage(v *visit) error {
	v.address = v.back()
	return v.render(page{template: "banners", Title: v.say("nav.overview")})
}

func (l *locale) assess(s ops.Status) health {
	var findings []finding
	note := func(applies bool, link, message string, args ...any) {
		if applies {
			findings = append(findings, finding{l.say(message, args...), link})
		}
	}
	oldest := time.Duration(s.OldestOverdueMS) * time.Millisecond
	webhooks := countDeliveries(s.Endpoints, "")
	oldestWebhook := time.Duration(webhooks.OldestBacklogMS) * time.Millisecond
	var remaining time.Duration
	if s.BacklogMS != nil {
		remaining = time.Duration(*s.BacklogMS) * time.Millisecond
	}
	late := oldest > lateAfter
	backlog := late || oldest > time.Second && remaining > time.Second
	note(backlog || s.Paused && s.Overdue > 0, "closures?state=overdue", "health.overdue", s.Overdue, l.span(oldest))
	note(backlog && s.BacklogMS != nil, "", "health.remaining", l.span(max(remaining.Round(time.Second), 2*time.Second)))
	note(s.CatchingUp > 0, "closures?state=catching_up", "health.catch_up", s.CatchingUp, moment(s.CatchUpUntil))
	note(!s.Queue.Reachable, "", "health.queue_down")
	providerIsBehind := false
	for _, provider := range s.Providers {
		name, waited := identifier(string(provider.Name)), time.Duration(provider.OldestDueMS)*time.Millisecond
		providerIsBehind = providerIsBehind || waited > providerLateAfter || provider.Retrying > 0
		note(waited > providerLateAfter, "", "health.provider_backlog", provider.Backlog-provider.Retrying, name, l.span(waited))
		note(provider.Retrying > 0, "", "health.provider_retrying", provider.Retrying, name)
		note(provider.UnknownTrades > 0, "payments?show=unknown", "health.unknown_trades", provider.UnknownTrades, name)
		note(provider.State != payment.OK && provider.State != payment.Untried, "", "health.provider", name, l.word("provider", provider.State))
	}
	note(s.Held > 0, "closures?state=held", "health.held", s.Held)
	note(s.FlaggedPayments > 0, "payments", "health.flagged", s.FlaggedPayments)
	note(s.UnmatchedPayments > 0, "payments?show=unmatched", "health.unmatched", s.UnmatchedPayments)
	note(webhooks.Failed > 0, "deliveries", "health.failed", webhooks.Failed)
	note(oldestWebhook > slowWebhookAfter, "deliveries?status=pending", "health.backlog", webhooks.Backlog, l.span(oldestWebhook))
	switch {
	case s.Paused:
		return health{"warn", l.say("health.paused"), findings}
	case late:
		return health{"bad", l.say("health.late"), findings}
	case backlog:
		return health{"warn", l.say("health.behind"), findings}
	case s.CatchingUp > 0:
		return health{"warn", l.say("health.catching_up"), findings}
	case providerIsBehind:
		return health{"warn", l.say("health.provider_behind"), findings}
	case len(findings) > 0:
		return health{"warn", l.say("health.attention", len(findings)), findings}
	default:
		return health{"good", l.say("health.good"), nil}
	}
}
