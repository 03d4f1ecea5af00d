package console

import (
	"bytes"
	"cmp"
	"fmt"
	"html/template"
	"net/http"
	"net/url"

	"lapse/internal/config/access"
	"lapse/internal/notify"
	"lapse/internal/order"
	"lapse/internal/store"
)

func parseTemplates(l *locale) *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"t": l.say, "actor": l.actor, "word": l.word, "span": l.span,
		"timeout": l.timeout, "hours": hours, "sum": sumOfMoney, "largeMoney": largeMoney, "refundState": refundState, "share": share, "money": money, "number": number, "moment": moment, "clock": clockTime, "id": identifier,
		"orderLink": orderLink, "markdown": markdown,
		"json":  indentJSON,
		"last":  func(attempts []notify.Attempt) notify.Attempt { return attempts[len(attempts)-1] },
		"asset": func(name string) string { return name + "?v=" + assets[name].version },
		"part":  func(p page, body any) page { p.Body = body; return p },
	}).ParseFS(files, "templates/*.html"))
}

// page is what every template gets. A handler sets the first group of fields.
type page struct {
	template string
	status   int
	outage   bool // the database has just failed, so it is not asked again
	Title    template.HTML
	Section  string // the navigation link to mark
	Query    string // what the search box holds
	Live     bool   // the script keeps it up to date
	Body     any
	Totals   *store.Totals // for the pause banner and the badges; nil if unknown
	// orders has those of the flagged payments that are shown.
	orders map[string]order.Order
	// refunds has those of the order whose page this is.
	refunds order.Refunds
	// Providers has those that the held orders wait for, by order.
	Providers map[string][]order.Provider

	// Holder is who looks at the page, and rights what each page or action needs.
	Holder access.Holder
	rights map[string]access.Right

	Lang, Here, Token, ServerURL, Label string
	DemoLink                            string
	// Posted is true of a page that answers a form or an identity provider, and so cannot be loaded again.
	Posted            bool
	SendsTo           func(endpoint string) bool
	Now               order.Time
	SignedIn, IsGuest bool
	Notice, Content   template.HTML
}

// May reports whether to offer a link to the page or action of this name.
func (p page) May(name string) (bool, error) {
	right, known := p.rights[name]
	if !known {
		return false, fmt.Errorf("the console has no route %q", name)
	}
	return p.Holder.Role.May(right), nil
}

// IsOrder is true on an order's own page, whose tables need not name the order.
func (p page) IsOrder() bool { return p.template == "order" }

// Phase is an order's status, with pending split by what holds it up.
func (p page) Phase(o order.Order) string {
	switch {
	case o.Status == order.Closed:
		return string(o.CloseReason)
	case o.Confirmed():
		return "confirmed"
	case o.Held.Active():
		return string(order.ClosureHeld)
	case p.Totals != nil && p.Totals.CatchUp.Delays(&o, p.Now):
		return string(order.ClosureCatchingUp)
	case o.Overdue(p.Now):
		return string(order.ClosureOverdue)
	default:
		return string(o.Status)
	}
}

// WrongAmount is true of a flagged payment whose outcome alone would hide that.
func (p page) WrongAmount(payment order.Payment) bool {
	o, known := p.orders[payment.OrderID]
	return known && payment.Flagged && payment.Outcome != order.OutcomeMismatch && o.IsWrongAmount(payment)
}

// OffersRefund is true of a flagged payment that can go back whole, and on an order's page of any that has something left to return.
func (p page) OffersRefund(payment order.Payment) bool {
	o := p.orders[payment.OrderID]
	return payment.Refundable() || p.IsOrder() && o.MayRefund(payment, p.refunds)
}

func (v *visit) render(p page) error {
	if v.instead != "" {
		return v.redirect(v.instead)
	}
	p.Lang, p.Here, p.Token, p.ServerURL = v.language.Tag, v.here(), v.formToken(), "http://"+v.request.Host
	p.Holder, p.rights, p.Label = v.holder, v.rights, v.Label
	p.SignedIn, p.IsGuest = v.holder.Role != access.Nobody, v.holder.Role == access.Guest
	p.Posted, p.SendsTo = v.request.Method == http.MethodPost || v.address != "", v.Operations.SendsTo
	if v.Demo {
		p.DemoLink = "../demo/?" + url.Values{"lang": {p.Lang}, "order": {v.values.Get("id")}}.Encode()
	}
	if p.SignedIn && p.Totals == nil && !p.outage {
		// Without them, the page says that the state is unknown.
		if totals, err := v.Reader.Totals(v.ctx); err == nil {
			p.Totals = &totals
		}
	}
	p.Now, p.Notice = v.Reader.Now(), v.takeNotice()

	var content bytes.Buffer
	if err := v.pages.ExecuteTemplate(&content, p.template, p); err != nil {
		return err
	}
	p.Content = template.HTML(content.String())
	return v.write("layout", p)
}

// write buffers, so that a template's fault is an error page and not half a page.
func (v *visit) write(name string, p page) error {
	var html bytes.Buffer
	if err := v.pages.ExecuteTemplate(&html, name, p); err != nil {
		return err
	}
	v.writer.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.writer.Header().Set("Content-Language", v.language.Tag)
	v.writer.WriteHeader(cmp.Or(p.status, http.StatusOK))
	_, _ = html.WriteTo(v.writer) // The browser may have left.
	return nil
}
