package order

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Terms is how an order is to be paid. A field that is zero or nil is not given.
type Terms struct {
	Expires When
	Grace   *time.Duration
	// RemindBefore has no two with the same Before. An empty list that is not nil asks for none.
	RemindBefore []Reminder
	PaymentCheck *bool
	PartPayments *bool
}

// PolicyName names a way of paying, such as "card". It is empty for none.
type PolicyName string

// Policies holds the terms of each way of paying. An order copies them, so editing a policy moves no order.
type Policies map[PolicyName]Terms

// or fills in what t does not give.
func (t Terms) or(fallback Terms) Terms {
	if t.RemindBefore == nil {
		t.RemindBefore = fallback.RemindBefore
	}
	t.Expires, t.Grace = cmp.Or(t.Expires, fallback.Expires), cmp.Or(t.Grace, fallback.Grace)
	t.PaymentCheck, t.PartPayments = cmp.Or(t.PaymentCheck, fallback.PaymentCheck), cmp.Or(t.PartPayments, fallback.PartPayments)
	return t
}

// complete fills in a request's own terms from the policy, if there is one, and then from the server's defaults.
func (s Settings) complete(own Terms, name PolicyName) (Terms, *Refusal) {
	policy, known := s.Policies[name]
	if name != "" && !known {
		return Terms{}, Invalid("policy", "is unknown; "+s.Policies.list())
	}
	defaults := Terms{Expires: When{After: s.DefaultTimeout}, Grace: new(s.DefaultGrace), RemindBefore: []Reminder{}, PaymentCheck: new(true)}
	return own.or(policy).or(defaults), nil
}

func (p Policies) list() string {
	if len(p) == 0 {
		return "the file that LAPSE_CONFIG names has no policies"
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(p)) {
		names = append(names, string(name))
	}
	return "the policies are " + strings.Join(names, ", ")
}

// setTerms starts the countdown, from the time since. The order keeps any term that is not given.
func (d *Decision) setTerms(terms Terms, since Time) {
	o := &d.Order
	o.PaymentCheck = valueOr(terms.PaymentCheck, o.PaymentCheck)
	// Once a part has been paid, the rest must be payable too.
	o.PartPayments = valueOr(terms.PartPayments, o.PartPayments) || o.HasOpenParts()

	grace := valueOr(terms.Grace, o.Grace())
	o.ExpiresAt = terms.Expires.from(since)
	o.ClosesAt = o.ExpiresAt.Add(grace)
	o.DueAt, o.ConfirmedAt = o.ClosesAt, 0
	if terms.RemindBefore != nil {
		d.replaceReminders(terms.RemindBefore)
	}
	d.followDeadline()
}

// hasTerms reports whether setTerms would leave the order as it is.
func (d *Decision) hasTerms(terms Terms) bool {
	was, trial := &d.Order, Decision{State: d.State, env: d.env}
	trial.setTerms(terms, d.env.Now)
	is := &trial.Order
	return is.ExpiresAt == was.ExpiresAt && is.ClosesAt == was.ClosesAt && is.ConfirmedAt == was.ConfirmedAt &&
		is.PaymentCheck == was.PaymentCheck && is.PartPayments == was.PartPayments && maps.Equal(trial.reminders(), d.reminders())
}
