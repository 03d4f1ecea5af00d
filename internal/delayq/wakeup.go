package delayq

import (
	"sync"
	"time"
)

// wakeUp raises a signal at the earliest due time it has been told of.
type wakeUp struct {
	now  func() time.Time
	ring signal

	mu    sync.Mutex
	timer *time.Timer
	due   int64 // 0 when not armed
}

// arm only ever brings the wake-up forward: a stale answer from the queue can then cause
// a needless run, but never put off a needed one.
func (w *wakeUp) arm(due int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if due == 0 || Sooner(w.due, due) != due {
		return
	}
	wait := time.UnixMilli(due).Sub(w.now())
	w.due = due
	if w.timer == nil {
		w.timer = time.AfterFunc(wait, w.fire)
	} else {
		w.timer.Reset(wait)
	}
}

func (w *wakeUp) fire() {
	w.mu.Lock()
	w.due = 0
	w.mu.Unlock()
	w.ring.raise()
}

func (w *wakeUp) cancel() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
}
