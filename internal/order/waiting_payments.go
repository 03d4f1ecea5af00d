package order

import "sync"

// waitingPayments counts the pay calls that have reached this instance and are not yet stored, by order.
// Due work passes those orders over, or a close could overtake a payment that waits behind a slow commit.
type waitingPayments struct {
	mu    sync.Mutex
	calls map[string]int
}

func (w *waitingPayments) add(command Command, change int) {
	pay, paying := command.(Pay)
	if !paying {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.calls[pay.ID] += change; w.calls[pay.ID] == 0 {
		delete(w.calls, pay.ID)
	}
}

// lock shows the orders as locked in snapshot.
func (w *waitingPayments) lock(snapshot *Snapshot) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if snapshot.Locked == nil {
		snapshot.Locked = make(map[string]bool, len(w.calls))
	}
	for id := range w.calls {
		snapshot.Locked[id] = true
	}
}
