package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"lapse/internal/order"
)

const (
	day = 24 * time.Hour
	// dawn is when each world begins.
	dawn = order.Time(1_900_000_000_000)
	// maxSteps is far more than any world needs to come to rest.
	maxSteps = 50_000
	buyers   = 6
)

// world is one shop with one scarce item. All that happens in it follows from its seed.
type world struct {
	seed   uint64
	random *rand.Rand
	now    order.Time
	// agenda is what is yet to happen, the soonest last.
	agenda []appointment

	lapse
	providers []*provider
	sales     []*sale
	// units is all that the shop has to sell.
	units int64

	steps     int64
	happened  map[string]int
	violation *violation
	// history has what concerns the order subject, if that is set.
	subject string
	history []string
}

type appointment struct {
	at   order.Time
	then func()
}

func newWorld(seed uint64, happened map[string]int) *world {
	w := &world{seed: seed, random: rand.New(rand.NewPCG(seed, 0)), now: dawn, happened: happened}
	w.units = 4 + w.random.Int64N(6)
	w.startLapse()
	for _, kind := range kinds {
		w.startProvider(kind)
	}
	for n := range buyers {
		s := &sale{id: fmt.Sprint("order-", n), quantity: 1 + w.random.Int64N(2), price: price, inParts: w.oneIn(6)}
		w.sales = append(w.sales, s)
		w.within(time.Hour, func() { w.buy(s) })
	}
	return w
}

// run goes on until nothing is left to happen.
func (w *world) run() {
	for len(w.agenda) > 0 && w.violation == nil {
		next := w.agenda[len(w.agenda)-1]
		w.agenda, w.now = w.agenda[:len(w.agenda)-1], next.at
		next.then()
	}
	for _, s := range w.sales {
		w.judgeAtRest(s)
	}
}

func (w *world) at(when order.Time, then func()) {
	when = max(when, w.now)
	place, _ := slices.BinarySearchFunc(w.agenda, when, func(a appointment, when order.Time) int { return int(when - a.at) })
	w.agenda = slices.Insert(w.agenda, place, appointment{when, then})
}

func (w *world) within(limit time.Duration, then func()) { w.at(w.now.Add(w.upTo(limit)), then) }

func (w *world) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(int64(limit)))
}

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

// count notes that something of interest has happened.
func (w *world) count(what string) { w.happened[what]++ }

func (w *world) log(orderID, format string, args ...any) {
	if orderID != w.subject || w.violation != nil {
		return
	}
	// Retries would fill the history.
	line, isRepeat := fmt.Sprintf(format, args...), false
	for _, earlier := range w.history[max(0, len(w.history)-2):] {
		isRepeat = isRepeat || strings.HasSuffix(earlier, line)
	}
	if !isRepeat {
		w.history = append(w.history, fmt.Sprintf("%14s  %s", w.now.Sub(dawn), line))
	}
}
