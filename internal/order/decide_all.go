package order

import "slices"

// Result is how one command of a batch ended.
type Result struct {
	Decision
	// Err is a failure, not a refusal. Decision is empty if it is set.
	Err error
}

// DecideAll runs commands in order, each on its predecessor's result. A command that would close one of
// the orders in paying, without the shop asking for it, finds that order locked.
func DecideAll(snapshot Snapshot, settings Settings, commands []Command, paying map[string]int) ([]Result, Changes) {
	results := make([]Result, len(commands))
	env := Env{
		Now: snapshot.Now, Paused: snapshot.Paused, TradeOwners: snapshot.TradeOwners, Charges: snapshot.Charges,
		Shelf: snapshot.Shelf, Customers: snapshot.Customers, Settings: settings,
	}
	changes := Changes{
		Transitions: make([]Transition, 0, len(commands)),
		Events:      make([]*Event, 0, len(commands)),
		Stock:       StockMoves{},
		StockPeaks:  map[StockID]int64{},
	}
	env.Shelf.moves = changes.Stock
	transitionOf := make(map[string]int, len(commands))
	for i, command := range commands {
		id := command.orderID()
		if snapshot.Locked[id] {
			results[i] = Result{Err: ErrLocked}
			continue
		}
		n, seen := transitionOf[id]
		if !seen {
			stored := snapshot.States[id]
			if stored == nil {
				stored = &State{}
			}
			n = len(changes.Transitions)
			transitionOf[id] = n
			changes.Transitions = append(changes.Transitions, Transition{Before: stored, After: stored})
		}
		transition := &changes.Transitions[n]

		results[i] = Result{Decision: Decide(*transition.After, command, env)}
		decision := &results[i].Decision
		if paying[id] > 0 && slices.ContainsFunc(decision.Events, givesUpOnPayment) {
			results[i] = Result{Err: ErrLocked}
			continue
		}
		if decision.Erased {
			changes.Erased = append(changes.Erased, id)
		} else if decision.Order.Revision != transition.After.Order.Revision {
			changes.Revisions = append(changes.Revisions, &decision.Order)
		}
		for e := range decision.Events {
			changes.Events = append(changes.Events, &decision.Events[e])
		}
		for _, trade := range decision.Trades[len(transition.After.Trades):] {
			env.TradeOwners[trade.TradeKey] = id
		}
		changes.Stock.Follow(transition.After, &decision.State)
		for _, line := range decision.Stock {
			if taken := changes.Stock[line.StockID].Taken(); taken > changes.StockPeaks[line.StockID] {
				changes.StockPeaks[line.StockID] = taken
			}
		}
		if env.Customers.follow(transition.After, &decision.State) {
			changes.Customers = append(changes.Customers, string(decision.Order.CustomerID))
		}
		transition.After, env.Charges = &decision.State, decision.Charges
	}
	changes.Charges = env.Charges
	return results, changes
}

// ReportsPayment is true of the commands that may be all that stands between an order and its timeout.
func ReportsPayment(command Command) bool {
	switch command.(type) {
	case Pay, KeepUnmatched:
		return true
	}
	return false
}

// givesUpOnPayment reports whether an event is a close that rests on the order being unpaid.
func givesUpOnPayment(e Event) bool {
	return e.IsTimeout() || e.Type == OrderClosed && e.Actor == ByBuyer
}
