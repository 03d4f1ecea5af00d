package delayq

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/robfig/cron/v3"
	"go.uber.org/goleak"
)

// The database's clock is a minute behind, so that any use of the local one shows.
func databaseNow() time.Time { return time.Now().Add(-time.Minute) }

func in(delay time.Duration) int64 { return databaseNow().Add(delay).UnixMilli() }

// pass lets fake time go by, and everything that was due by then happen.
func pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

// faultyQueue injects outages.
type faultyQueue struct {
	Queue
	down, hung, panicOnce atomic.Bool
	leases                atomic.Int64
}

func (q *faultyQueue) fault(ctx context.Context) error {
	if q.panicOnce.Swap(false) {
		panic("queue bug")
	}
	if q.hung.Load() {
		ctx, cancel := context.WithTimeout(ctx, hangTime)
		defer cancel()
		<-ctx.Done()
		return ctx.Err()
	}
	if q.down.Load() {
		return errors.New("connection refused")
	}
	return nil
}

func (q *faultyQueue) Schedule(ctx context.Context, entries []Entry) error {
	if err := q.fault(ctx); err != nil {
		return err
	}
	return q.Queue.Schedule(ctx, entries)
}

func (q *faultyQueue) Restore(ctx context.Context, entries []Entry) error {
	if err := q.fault(ctx); err != nil {
		return err
	}
	return q.Queue.Restore(ctx, entries)
}

func (q *faultyQueue) Lease(ctx context.Context, request LeaseRequest) (Lease, error) {
	q.leases.Add(1)
	if err := q.fault(ctx); err != nil {
		return Lease{}, err
	}
	return q.Queue.Lease(ctx, request)
}

func (q *faultyQueue) Settle(ctx context.Context, lease Lease, again []Entry) error {
	if err := q.fault(ctx); err != nil {
		return err
	}
	return q.Queue.Settle(ctx, lease, again)
}

// fixture is a checker over a stand-in for the database. Cron stays out of the way until withTicks.
type fixture struct {
	*Checker
	t            *testing.T
	queue        *faultyQueue
	config       Config
	topic        *Topic
	beforeHandle func(ctx context.Context, keys []string) error
	storedPanics atomic.Bool

	mu       sync.Mutex
	due      map[string]int64
	lateness map[string]time.Duration
	worked   map[Source]int
	logged   strings.Builder
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{
		t: t, queue: &faultyQueue{Queue: NewEmbedded()},
		beforeHandle: func(context.Context, []string) error { return nil },
		due:          map[string]int64{}, lateness: map[string]time.Duration{}, worked: map[Source]int{},
	}
	never := cron.Every(1000 * time.Hour)
	f.config = Config{
		Queue: f.queue, Check: never, Sweep: never, Now: databaseNow, Log: slog.New(slog.NewTextHandler(f, nil)),
		Topics: []Topic{{Name: topic, Batch: 10, Workers: 1, LeaseLength: 30 * time.Second, Handle: f.handle, Stored: f.stored}},
	}
	f.topic = &f.config.Topics[0]
	return f
}

// simulate runs a test in fake time, where timings are exact however loaded the machine is.
func simulate(t *testing.T, test func(t *testing.T, f *fixture)) {
	synctest.Test(t, func(t *testing.T) { test(t, newFixture(t)) })
}

func (f *fixture) withTicks() *fixture {
	f.config.Check, f.config.Sweep = nil, nil
	return f
}

func (f *fixture) start() {
	f.Checker = NewChecker(f.config)
	f.Start()
	f.t.Cleanup(f.Stop)
}

// startIdle gets the first run, sweep and refill out of the way.
func (f *fixture) startIdle() {
	f.start()
	synctest.Wait()
}

func (f *fixture) handlerTakes(duration time.Duration) {
	f.beforeHandle = func(ctx context.Context, _ []string) error {
		time.Sleep(duration)
		return ctx.Err()
	}
}

func (f *fixture) store(entries ...Entry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, entry := range entries {
		f.due[entry.Key] = entry.Due
	}
}

func (f *fixture) create(entries ...Entry) {
	f.store(entries...)
	f.Schedule(entries)
}

func (f *fixture) handle(ctx context.Context, source Source, keys []string) (outcome Outcome, err error) {
	if err := f.beforeHandle(ctx, keys); err != nil {
		return Outcome{}, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, key := range keys {
		if due := f.due[key]; due > in(0) {
			outcome.Again = append(outcome.Again, Entry{Key: key, Due: due})
		} else if due != 0 {
			delete(f.due, key)
			f.lateness[key] = databaseNow().Sub(time.UnixMilli(due))
			outcome.Worked++
		}
	}
	f.worked[source] += outcome.Worked
	return outcome, nil
}

func (f *fixture) stored(_ context.Context, after Entry, dueBy int64, limit int) ([]Entry, error) {
	if f.storedPanics.Load() {
		panic("store bug")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	var page []Entry
	for key, due := range f.due {
		if entry := (Entry{Key: key, Due: due}); due <= dueBy && CompareEntries(entry, after) > 0 {
			page = append(page, entry)
		}
	}
	slices.SortFunc(page, CompareEntries)
	return page[:min(limit, len(page))], nil
}

// Write collects the log.
func (f *fixture) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.logged.Write(line)
}

func (f *fixture) count(source Source) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.worked[source]
}

func (f *fixture) wantWorked(byQueue, bySweep int) {
	f.t.Helper()
	if queue, sweep := f.count(FromQueue), f.count(FromSweep); queue != byQueue || sweep != bySweep {
		f.t.Fatalf("the queue did %d and the sweep %d, want %d and %d", queue, sweep, byQueue, bySweep)
	}
}

func (f *fixture) wantHandled(key string, within time.Duration) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if late, handled := f.lateness[key]; !handled || late > within {
		f.t.Fatalf("%s: handled is %t, %s late; want it handled within %s", key, handled, late, within)
	}
}

// wantLog checks that the log has exactly one line for each given fragment.
func (f *fixture) wantLog(fragments ...string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.EqualFunc(slices.Collect(strings.Lines(f.logged.String())), fragments, strings.Contains) {
		f.t.Fatalf("the log is\n%s\nwant lines with %q", &f.logged, fragments)
	}
}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	topic       = "close"
	epoch int64 = 1_800_000_000_123
	// hangTime is how long a hung queue takes to give up.
	hangTime = time.Second
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func at(key string, offset int64) Entry { return Entry{topic, key, epoch + offset} }

func numbered(count int, due int64) []Entry {
	entries := make([]Entry, count)
	for i := range entries {
		entries[i] = Entry{Topic: topic, Key: fmt.Sprintf("order-%010d", i), Due: due}
	}
	return entries
}

func wantContents(t *testing.T, q Queue, want ...Entry) {
	t.Helper()
	if got, err := q.Peek(t.Context(), topic, len(want)+1); err != nil || !slices.Equal(got, want) {
		t.Fatalf("the queue holds %v, %v; want %v", got, err, want)
	}
}
