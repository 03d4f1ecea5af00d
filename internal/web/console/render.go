package console

import (
	"bytes"
	"cmp"
	"html/template"
	"net/http"

	"lapse/internal/notify"
	"lapse/internal/order"
	"lapse/internal/store"
	"lapse/internal/web/access"
)

func parseTemplates(l *locale) *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"t": l.say, "actor": l.actor, "word": l.word, "span": l.span,
		"money": money, "number": number, "moment": moment, "clock": clockTime, "id": identifier,
		"orderLink": orderLink, "phase": phase, "markdown": markdown,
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
	Live     bool   // the script keeps it up to date
	Body     any
	Totals   *store.Totals // for the pause banner and the badges; nil if unknown

	Lang, Here, Token, ServerURL string
	Now                          order.Time
	KeyName                      order.ActorName
	SignedIn, MayWrite, Keyless  bool
	Notice, Content              template.HTML
}

// IsOrder is true on an order's own page, whose tables need not name the order.
func (p page) IsOrder() bool { return p.template == "order" }

func (v *visit) render(p page) error {
	p.Lang, p.Here, p.Token, p.ServerURL = v.language.Tag, v.here(), v.formToken(), "http://"+v.request.Host
	p.SignedIn, p.MayWrite, p.Keyless = v.holder.Role != access.Nobody, v.mayWrite(), v.holder.Role == access.Local
	p.KeyName = v.holder.Name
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
