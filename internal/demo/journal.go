package demo

import (
	"slices"
	"strings"
	"sync"
	"time"

	"lapse/internal/delayq"
	"lapse/internal/demo/shop"
	"lapse/internal/jobs"
	"lapse/internal/order"
)

// pop is one batch that the checker took, and what it decided for each order.
type pop struct {
	Topic     string
	FromSweep bool
	Decisions []decision
}

// decision is what came of one popped entry.
type decision struct {
	OrderID string
	// Outcome is the type of the event that it wrote, or else "nothing", "paused" or "failed".
	Outcome string
	// LateMS is how long after closes_at the order closed, if it did.
	LateMS int64
}

func popOf(batch jobs.Batch) pop {
	p := pop{Topic: string(batch.Topic), FromSweep: batch.Source == delayq.FromSweep}
	for i, id := range batch.IDs {
		result, d := &batch.Results[i], decision{OrderID: id, Outcome: "nothing"}
		switch {
		case result.Err != nil:
			d.Outcome = "failed"
		case result.Refusal != nil && result.Refusal.Code == order.CodePaused:
			d.Outcome = "paused"
		case result.Changed():
			event := &result.Events[len(result.Events)-1]
			d.Outcome, d.LateMS = string(event.Type), int64(event.At-event.Order.ClosesAt)
		}
		p.Decisions = append(p.Decisions, d)
	}
	return p
}

const (
	storiesKept = 100
	linesKept   = 8
)

// journal keeps what was seen to happen to the latest orders. A sale's orders
// are only counted, so that they cannot push a buyer's out.
type journal struct {
	mu       sync.Mutex
	stories  []*story // oldest first
	salePops int
}

type story struct {
	orderID string
	Pops    []popLine
	Calls   []callLine
}

type popLine struct {
	decision
	At        int64
	Topic     string
	FromSweep bool
}

// callLine is a webhook to the shop, or a question to the provider.
type callLine struct {
	shop.Call
	Answer string // the provider's
	At     int64
}

func inSale(orderID string) bool { return strings.HasPrefix(orderID, shop.SalePrefix) }

func (j *journal) popped(p pop) {
	j.mu.Lock()
	defer j.mu.Unlock()
	closedSale := false
	for _, d := range p.Decisions {
		if inSale(d.OrderID) {
			closedSale = closedSale || d.Outcome == "order.closed"
		} else if strings.HasPrefix(d.OrderID, shop.IDPrefix) {
			s := j.storyOf(d.OrderID)
			// A pause repeats its decision at every tick.
			s.Pops = slices.DeleteFunc(s.Pops, func(line popLine) bool { return line.Outcome == "paused" && line.decision == d })
			s.Pops = keepLast(linesKept, s.Pops, popLine{d, time.Now().UnixMilli(), p.Topic, p.FromSweep})
		}
	}
	if closedSale {
		j.salePops++
	}
}

func (j *journal) called(call callLine) {
	if call.At = time.Now().UnixMilli(); call.OrderID == "" || inSale(call.OrderID) {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	s := j.storyOf(call.OrderID)
	s.Calls = keepLast(linesKept, s.Calls, call)
}

func (j *journal) storyOf(orderID string) *story {
	if s := j.find(orderID); s != nil {
		return s
	}
	s := &story{orderID: orderID}
	j.stories = keepLast(storiesKept, j.stories, s)
	return s
}

func (j *journal) find(orderID string) *story {
	for _, s := range j.stories {
		if s.orderID == orderID {
			return s
		}
	}
	return nil
}

func (j *journal) read(orderID string) story {
	j.mu.Lock()
	defer j.mu.Unlock()
	if s := j.find(orderID); s != nil {
		return story{Pops: slices.Clone(s.Pops), Calls: slices.Clone(s.Calls)}
	}
	return story{}
}

// batches counts the pops that have closed orders of any sale.
func (j *journal) batches() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.salePops
}

func keepLast[T any](limit int, list []T, item T) []T {
	return append(slices.Delete(list, 0, max(0, len(list)+1-limit)), item)
}
