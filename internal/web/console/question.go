package console

import (
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"lapse/internal/order"
)

// question is the page that says what an action will do, and asks to confirm it.
type question struct {
	Action   string // its path, and the middle of its messages' keys
	Danger   bool
	Count    int64
	Orders   []order.Order
	Payment  *order.Payment
	Refund   *refundForm
	Trade    *order.Trade
	Charge   *order.Charge
	Item     *order.Stock
	Endpoint string     // the one that the action is narrowed to
	Defaults url.Values // the fields to show, and what they start with
	// Reach counts the orders that the action may touch, if it does not list them. The script keeps it up to date.
	Reach template.HTML
	// Deadline is what the form would set, and is kept up to date too.
	Deadline template.HTML

	// Needs is the stock that reopening or accepting would take.
	Needs     []order.OrderedStock
	Back      string
	Values    url.Values
	Text      template.HTML
	Complaint *complaint
}

// LiftsConfirmation reports whether the action would start the countdown of a confirmed order.
func (q question) LiftsConfirmation() bool {
	return q.Action == "extend" && slices.ContainsFunc(q.Orders, func(o order.Order) bool { return o.Confirmed() })
}

// CanAccept reports whether accepting is among the choices for the payment.
func (q question) CanAccept() bool {
	return q.Orders[0].CanAccept(*q.Payment) && !q.Payment.Refund.MayHaveLeft() && !q.Payment.TakenBack()
}

// LeavesBalance reports whether accepting needs the rest of the amount to be forgiven.
func (q question) LeavesBalance() bool { return q.Orders[0].LeavesBalance(*q.Payment) }

// ReplacesBalance reports whether accepting would take the payment for the whole balance, as it cannot be added to it.
func (q question) ReplacesBalance() bool {
	return q.Orders[0].Currency != q.Payment.Currency || q.Payment.Value() == 0
}

// Shortfall is what the order would still lack if the payment were accepted.
func (q question) Shortfall() int64 {
	return max(0, q.Orders[0].Amount-q.Orders[0].PaidWith(*q.Payment))
}

// Surplus is what the buyer would then have paid too much.
func (q question) Surplus() int64 {
	return max(0, q.Orders[0].PaidWith(*q.Payment)-q.Orders[0].Amount)
}

func (v *visit) confirmed() bool {
	return v.request.Method == http.MethodPost && v.values.Has("confirmed")
}

func (v *visit) withDefaults(defaults url.Values) url.Values {
	values := url.Values{}
	maps.Copy(values, defaults)
	maps.Copy(values, v.values)
	return values
}

// repeatWindow is how long a form that is sent again counts as a double click.
const repeatWindow = 10 * time.Second

// isRepeatOf reports whether the order's latest event of a type came from this very form, a moment ago.
func (v *visit) isRepeatOf(id string, kind order.EventType, matches func(order.Event) bool) bool {
	e, err := v.Reader.LatestEvent(v.ctx, id, kind)
	return err == nil && e.Actor == v.actor() && e.Note == v.pick("note").Get("note") && v.Reader.Now().Sub(e.At) < repeatWindow && matches(e)
}

// ask shows the question, with what was typed. After an error it shows that too.
func (v *visit) ask(q question, err error) error {
	key := "ask." + q.Action
	p := page{template: "question", Title: v.say(key+".title", q.Count)}
	q.Back, q.Text, q.Values = v.back(), v.say(key+".text", q.Count), v.withDefaults(q.Defaults)
	q.Deadline = v.foretellDeadlines(q)
	if q.Payment != nil {
		p.orders = map[string]order.Order{q.Payment.OrderID: q.Orders[0]}
	}
	if err != nil {
		q.Complaint = new(v.explain(err))
		p.status = q.Complaint.status
	}
	if shown := v.values["if_version"]; p.status == http.StatusUnprocessableEntity && len(shown) == len(q.Orders) {
		// Whoever corrects a typo has not been told of any change since, so the form keeps its versions.
		for i := range q.Orders {
			q.Orders[i].Version, _ = strconv.ParseInt(shown[i], 10, 64)
		}
	}
	if p.status != http.StatusServiceUnavailable && (q.Action == "reopen" || q.Action == "resolve") {
		if q.Needs, err = v.stockToTakeAgain(q.Orders); err != nil {
			return err
		}
	}
	p.Body = q
	return v.render(p)
}
