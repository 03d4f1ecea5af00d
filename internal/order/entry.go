package order

import (
	"cmp"
	"slices"
)

// Topic is a kind of delayed work. Each has its own queue and workers, so a
// slow shop delays only the orders that wait for its answer.
type Topic string

const (
	// TopicClose holds pending orders that close without asking the shop.
	TopicClose Topic = "close"
	// TopicCheck holds pending orders that need a payment check first.
	TopicCheck Topic = "check"
	// TopicRecheck holds those that a check has held open. However many they are, they delay no first check.
	TopicRecheck Topic = "recheck"
	// TopicTimer holds orders with reminders or follow-ups, by the earliest.
	TopicTimer Topic = "timer"
)

// Topics lists every kind of delayed work but the providers' own; see [Lane].
var Topics = [...]Topic{TopicClose, TopicCheck, TopicRecheck, TopicTimer}

// Entry tells the queue when an order next needs work of one kind. A zero Due
// withdraws the entry.
type Entry struct {
	Topic   Topic
	OrderID string
	Due     Time
}

// ClosingTopic is the topic that a pending order waits in.
func (s Settings) ClosingTopic(o *Order) Topic {
	switch {
	case !s.NeedsPaymentCheck(o):
		return TopicClose
	case o.Held.Active():
		return TopicRecheck
	default:
		return TopicCheck
	}
}

// Due is when state next needs the topic's work, or zero for never.
func (s Settings) Due(state *State, topic Topic) (due Time) {
	switch topic {
	case TopicTimer:
		return nextTimer(state.Timers)
	case s.ClosingTopic(&state.Order):
		if topic == TopicClose && state.Order.DueAt < s.CatchUp.OutageEnded {
			return state.Order.DueAt // The checker passes over such entries, and so still has them if the catch-up ends early.
		}
		return s.dueAt(&state.Order)
	}
	for _, trade := range state.Trades {
		if trade.DueAt != 0 && trade.Topic() == topic {
			due = min(cmp.Or(due, trade.DueAt), trade.DueAt)
		}
	}
	return due
}

// AppendEntries adds what the queue has to learn from a transition.
func (s Settings) AppendEntries(entries []Entry, t Transition, except Topic) []Entry {
	topics := Topics[:]
	for _, trade := range slices.Concat(t.Before.Trades, t.After.Trades) {
		if !slices.Contains(topics, trade.Topic()) {
			topics = append(topics, trade.Topic())
		}
	}
	for _, topic := range topics {
		if due := s.Due(t.After, topic); topic != except && due != s.Due(t.Before, topic) {
			entries = append(entries, Entry{Topic: topic, OrderID: t.After.Order.ID, Due: due})
		}
	}
	return entries
}
