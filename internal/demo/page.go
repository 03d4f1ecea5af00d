package demo

import (
	"bytes"
	"context"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"lapse/internal/demo/pretend"
	"lapse/internal/demo/shop"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

const noticeLife = 8 * time.Second

var pageTemplate = template.Must(template.ParseFS(files, "page.html"))

// page is all that the template shows.
type page struct {
	translator
	OtherLanguageURL string
	Notice           string
	Stock            int64
	Paused           bool
	Order            shop.Purchase // with no ID before the first order
	SpentReminder    bool
	Trade            pretend.Trade
	Story            story
	Row              []column
	Queue            []topic
	Sale             saleState
	// What could not be read is said to be so, and never shown as empty.
	RowFailed, QueueFailed bool
}

func (d *Demo) servePage(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	p := page{translator: translatorFor(r), Sale: d.sale.read()}
	query.Set("lang", p.other())
	p.OtherLanguageURL = (&url.URL{Path: "./", RawQuery: query.Encode()}).String()

	if err := d.readShop(r.Context(), &p, query.Get("order")); err != nil {
		http.Error(w, "Lapse's API does not answer: "+err.Error(), http.StatusServiceUnavailable)
		return
	}
	if id := p.Order.ID; id != "" {
		var rowErr, timersErr error
		p.Story, p.Trade = d.journal.read(id), d.setup.Provider.Trade(p.Order.Trade)
		p.Row, rowErr = d.inside.row(r.Context(), id)
		p.SpentReminder, timersErr = d.inside.hasSpentReminder(r.Context(), id)
		p.RowFailed = rowErr != nil || timersErr != nil
	}
	if at, _ := strconv.ParseInt(query.Get("at"), 10, 64); p.stillHolds(query.Get("notice"), time.Since(time.Unix(at, 0))) {
		p.Notice = "notice." + query.Get("notice")
	}
	queue, err := d.inside.topics(r.Context(), p.Order.ID)
	p.Queue, p.QueueFailed = queue, err != nil

	var html bytes.Buffer
	if err := pageTemplate.Execute(&html, p); err != nil {
		d.log.Error("Cannot render the demo", "error", err)
		http.Error(w, "The page cannot be shown; see the server's log.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", contentPolicy)
	_, _ = html.WriteTo(w) // Fails only if the viewer has left.
}

// readShop finds only the shop's own orders, as this page asks for no key.
func (d *Demo) readShop(ctx context.Context, p *page, orderID string) (err error) {
	if p.Order, err = d.shop.Purchase(ctx, orderID); err != nil && !errors.Is(err, shop.ErrUnknown) {
		return err
	}
	if p.Stock, err = d.shop.Stock(ctx); err != nil {
		return err
	}
	totals, err := d.inside.store.Totals(ctx)
	p.Paused = totals.Paused
	return err
}

// stillHolds keeps a notice from outliving its cause.
func (p page) stillHolds(notice string, age time.Duration) bool {
	switch notice {
	case "sold_out":
		return p.Stock <= 0
	case "sale_running":
		return p.Sale.Running
	default:
		return p.Has("notice."+notice) && age < noticeLife
	}
}

// Console links to one of its pages, in this page's language.
func (p page) Console(name, orderID string) string {
	if orderID != "" {
		name += "?id=" + url.QueryEscape(orderID)
	}
	return "../admin/language?" + url.Values{"to": {p.Language.Tag}, "back": {name}}.Encode()
}

// Hint is that of the stage, unless the story is over and the next one cannot start as usual.
func (p page) Hint() string {
	switch stage := p.Stage(); {
	case p.Paused && slices.Contains([]string{"pending", "dawdling", "lost"}, stage):
		return "paused"
	case !slices.Contains([]string{"start", "closed", "refunded", "saved", "reviewed_by_buyer", "reviewed_by_default"}, stage):
		return stage
	case p.Stock <= 0:
		return "sold_out"
	case p.Sale.Running:
		return "sale"
	default:
		return stage
	}
}

// Tins has one element for each place on the shelf, true if a tin is there.
func (p page) Tins() []bool {
	tins := make([]bool, shop.Shelf)
	for i := range tins {
		tins[i] = int64(i) < p.Stock
	}
	return tins
}

// Stage is how far the buyer's story has come. It picks the hint and the buttons.
func (p page) Stage() string {
	o := p.Order
	switch {
	case o.ID == "":
		return "start"
	case o.Status == "pending" && p.Trade.PaymentID != "" && o.Case == "lost" && !o.Reopened:
		return "lost"
	case o.Status == "pending" && p.Trade.PaymentID != "" && p.Trade.Refunded() == 0:
		return "paying"
	case o.Status == "pending" && !o.ConfirmedAt.IsZero():
		return "confirmed"
	case o.Status == "pending" && o.Reopened:
		return "reopened"
	case o.Status == "pending" && o.Case == "late":
		return "dawdling"
	case o.Status == "pending":
		return "pending"
	case o.Status == "closed" && p.Trade.Refunded() > 0:
		return "refunded"
	case o.Status == "closed" && o.Case == "late":
		return "late"
	case o.Status == "closed":
		return "closed"
	case slices.ContainsFunc(p.Story.Calls, func(call callLine) bool { return call.Answer == "paid" }):
		return "saved"
	case o.Review() != "":
		return "reviewed_by_" + o.Review()
	default:
		return "paid"
	}
}
