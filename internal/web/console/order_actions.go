package console

import (
	"cmp"
	"errors"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"

	"lapse/internal/input"
	"lapse/internal/order"
)

// orderAction is a change to one order or to several. Its form carries the
// version of each as it was shown, so that it cannot undo what has happened since.
type orderAction struct {
	question
	// event is what it writes.
	event order.EventType
	// command gets the question's fields and this order's if_version.
	command func(form *input.Fields, id string, by order.Actor) (order.Command, error)
}

var (
	extendOrders  = orderAction{question{Action: "extend", Defaults: url.Values{"by": {"15m"}, "note": {""}}}, order.OrderDeadlineChanged, asCommand(input.ExtendBy)}
	cancelOrders  = orderAction{question{Action: "cancel", Danger: true, Defaults: url.Values{"note": {""}}}, order.OrderClosed, asCommand(input.Cancel)}
	reopenOrders  = orderAction{question{Action: "reopen", Defaults: url.Values{"timeout": {"30m"}, "note": {""}}}, order.OrderReopened, asCommand(input.Reopen)}
	confirmOrders = orderAction{question{Action: "confirm", Defaults: url.Values{"note": {""}}}, order.OrderConfirmed, asCommand(input.Confirm)}
)

func asCommand[C order.Command](read func(*input.Fields, string, order.Actor) (C, error)) func(*input.Fields, string, order.Actor) (order.Command, error) {
	return func(form *input.Fields, id string, by order.Actor) (order.Command, error) { return read(form, id, by) }
}

// refusals is the result of an action that some orders refused.
type refusals struct {
	Summary template.HTML
	Refused []refusedOrder
	Back    string
}

type refusedOrder struct {
	Order order.Order // as it now stands
	complaint
}

func (a orderAction) handle(v *visit) (err error) {
	q := a.question
	if q.Orders, err = v.selectedOrders(); err != nil {
		return err
	}
	q.Count = int64(len(q.Orders))
	if !v.confirmed() {
		return v.ask(q, nil)
	}
	versions := v.values["if_version"]
	if len(versions) != len(q.Orders) {
		return &failure{http.StatusBadRequest, "error.bad_form"}
	}
	commands := make([]order.Command, len(q.Orders))
	for i, o := range q.Orders {
		values := v.pick(slices.Collect(maps.Keys(a.Defaults))...)
		values.Set("if_version", versions[i])
		if commands[i], err = a.command(input.FromValues(values), o.ID, v.actor()); err != nil {
			return v.ask(q, err)
		}
	}
	return a.run(v, q.Orders, versions, commands)
}

// run sends the commands at once, so that they share a commit.
func (a orderAction) run(v *visit, orders []order.Order, versions []string, commands []order.Command) error {
	decisions, errs := make([]order.Decision, len(commands)), make([]error, len(commands))
	var calls sync.WaitGroup
	for i, command := range commands {
		calls.Go(func() { decisions[i], errs[i] = v.Orders.Do(v.ctx, command) })
	}
	calls.Wait()

	r := refusals{Back: v.back()}
	for i, err := range errs {
		o := orders[i]
		if decisions[i].Exists() {
			o = decisions[i].Order
		}
		refusal, _ := errors.AsType[*order.Refusal](err)
		isStale := refusal != nil && refusal.Code == order.CodeVersionConflict
		switch {
		case isStale && v.isRepeatOf(o.ID, a.event, func(e order.Event) bool {
			return strconv.FormatInt(e.Order.Version-1, 10) == versions[i] && a.gaveDeadline(v, i, e)
		}):
			err = nil
		case isStale && o.Status == order.Paid:
			err = &order.Refusal{Code: order.CodeAlreadyPaid}
		case o.Status == order.Closed && a.event != order.OrderReopened && (isStale || err == nil && !decisions[i].Changed()):
			err = &order.Refusal{Code: order.CodeOrderClosed} // The rules let a closed order be cancelled again, but nothing was done.
		}
		if err != nil {
			r.Refused = append(r.Refused, refusedOrder{o, v.explain(err)})
		}
	}
	message, changed := "done."+a.Action, int64(len(orders)-len(r.Refused))
	if len(r.Refused) == 0 {
		return v.done(message, changed)
	}
	v.isQuestion = false // It has been answered.
	p := page{template: "refusals", Title: v.say("report.title", len(r.Refused)), status: r.Refused[0].status}
	if changed > 0 {
		r.Summary, p.status = v.say(message, changed), http.StatusOK
	}
	p.Body = r
	return v.render(p)
}

// gaveDeadline reports whether an event about the form's order at index has the deadline that the form asks for, if it asks for one.
func (a orderAction) gaveDeadline(v *visit, index int, e order.Event) bool {
	length, err := input.ParseDuration(cmp.Or(v.values.Get("by"), v.values.Get("timeout")))
	if err != nil {
		return true
	}
	from, shown := e.Order.ExpiresAt.Add(-length), v.values["deadline"]
	return from == e.At || a.event == order.OrderDeadlineChanged && index < len(shown) && from.String() == shown[index]
}
