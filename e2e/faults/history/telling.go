package history

import (
	"slices"

	"lapse/e2e/harness"
)

func (j *judge) toldOnce(s *story) {
	told := map[int64]view{}
	for i, event := range s.changes {
		after := viewOf(event.Data.Order)
		if told[after.version] = after; after.version != int64(i+1) {
			j.broken(ToldOnce, s.id, "its change number %d is %s, of version %d", i+1, event.Type, after.version)
		}
	}
	if final := viewOf(s.final); final != told[int64(len(s.changes))] {
		j.broken(ToldOnce, s.id, "its %d changes do not end in %+v", len(s.changes), final)
	}
	for _, call := range s.calls {
		if shown := viewOf(call.Order); shown != told[shown.version] {
			j.broken(ToldOnce, s.id, "a %s showed %+v, which no event tells of", call.Action, shown)
		}
	}
	for _, event := range s.events {
		if shown := viewOf(event.Data.Order); shown != told[shown.version] {
			j.broken(ToldOnce, s.id, "%s shows %+v, which no change tells of", event.Type, shown)
		}
	}
	j.paymentsToldOnce(s)
}

// paymentsToldOnce wants one event for each payment's arrival, for its refund and for its resolution.
func (j *judge) paymentsToldOnce(s *story) {
	var want, got []string
	for _, p := range s.payments {
		if want = append(want, p.PaymentID+" arrived"); p.Refund.Status != "" {
			want = append(want, p.PaymentID+" refund.requested")
		}
		if p.Resolution != "" {
			want = append(want, p.PaymentID+" payment.resolved")
		}
	}
	for _, event := range s.events {
		if id := event.Data.Payment.PaymentID; s.isArrival(event) {
			got = append(got, id+" arrived")
		} else if event.Type == "refund.requested" && !s.isSale() || event.Type == "payment.resolved" {
			got = append(got, id+" "+event.Type)
		}
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) {
		j.broken(ToldOnce, s.id, "its payments are %v, but its events tell of %q", s.payments, got)
	}
}

func (j *judge) feedIsWhole() {
	ids := make([]string, len(j.Events))
	seen := map[string]bool{}
	for i, event := range j.Events {
		if seen[event.ID] {
			j.broken(ToldOnce, event.Data.Order.ID, "the feed has event %s twice", event.ID)
		}
		ids[i], seen[event.ID] = event.ID, true
	}
	if !slices.Equal(j.Followed, ids) {
		j.broken(ToldOnce, "", "the %d events that a follower of the feed got are not its %d, in order", len(j.Followed), len(ids))
	}
}

func (j *judge) webhooksMatchTheFeed(endpoint Endpoint, stories map[string]*story) {
	wanted := map[string]*harness.Event{}
	for i, event := range j.Events {
		if endpoint.Wants(event.Type) {
			wanted[event.ID] = &j.Events[i]
		}
	}
	delivered := map[string]bool{}
	for _, sent := range endpoint.Accepted {
		delivered[sent.ID] = true
		event := wanted[sent.ID]
		if event == nil || event.Type != sent.Type || event.Data.Order.ID != sent.Data.Order.ID || viewOf(event.Data.Order) != viewOf(sent.Data.Order) {
			j.broken(ToldOnce, sent.Data.Order.ID, "%s got %s as %s, which is not one of its events in the feed", endpoint.Name, sent.Type, sent.ID)
		}
	}
	for _, event := range j.Events {
		if !endpoint.Wants(event.Type) || delivered[event.ID] {
			continue
		}
		// A reminder is dropped if it goes stale on its way.
		if o := event.Data.Order; event.Type != "order.reminder" || j.staysPayable(stories[o.ID], o, event.Timestamp) {
			j.broken(ToldOnce, o.ID, "%s (%s) never reached %s", event.Type, event.ID, endpoint.Name)
		}
	}
}
