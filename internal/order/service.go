package order

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// writeQueueSize is how many callers may wait before more are turned away.
	writeQueueSize = 4096
	// groupSize keeps one transaction short.
	groupSize = 512
	// lockedPause is the wait before trying an order again that another instance had locked.
	lockedPause = 2 * time.Millisecond
	// answerTimeout is how long a caller waits before the outcome is unknown.
	answerTimeout = 10 * time.Second
)

var (
	// ErrOverloaded turns a caller away because too many are waiting.
	ErrOverloaded = fmt.Errorf("%w: too many writes are waiting", ErrUnavailable)
	errStopped    = fmt.Errorf("%w: shutting down", ErrUnavailable)
)

// Config is what a [Service] works with.
type Config struct {
	Store  Store
	Policy Policy
	// Committed hears of each transaction once it is durable. It must not block.
	Committed func(entries []Entry, events []*Event)
}

// Service runs commands against the store.
type Service struct {
	Config

	intake  sync.RWMutex // held for writing only to close calls
	stopped bool
	calls   chan *call
	done    chan struct{}
}

type call struct {
	command  Command
	deadline time.Time
	result   chan Result
}

// NewService starts a service. [Service.Stop] ends it.
func NewService(config Config) *Service {
	s := &Service{Config: config, calls: make(chan *call, writeQueueSize), done: make(chan struct{})}
	go s.commitGroups()
	return s
}

// Stop commits what is waiting and refuses anything later.
func (s *Service) Stop() {
	s.intake.Lock()
	if !s.stopped {
		s.stopped = true
		close(s.calls)
	}
	s.intake.Unlock()
	<-s.done
}

// Do runs one command and returns once its result is durable. The error is a
// [*Refusal], wraps [ErrUnavailable], or is a fault. A command whose caller
// gives up still runs: a payment is worth storing even if no one is listening.
func (s *Service) Do(ctx context.Context, command Command) (Decision, error) {
	c := &call{command: prepared(command), deadline: time.Now().Add(answerTimeout), result: make(chan Result, 1)}
	if err := s.enqueue(c); err != nil {
		return Decision{}, err
	}
	timeout := time.NewTimer(answerTimeout)
	defer timeout.Stop()
	select {
	case result := <-c.result:
		if result.Refusal != nil {
			return result.Decision, result.Refusal
		}
		return result.Decision, result.Err
	case <-timeout.C:
		return Decision{}, fmt.Errorf("%w: %w", ErrUnavailable, context.DeadlineExceeded)
	case <-ctx.Done():
		return Decision{}, fmt.Errorf("%w: %w", ErrUnavailable, ctx.Err())
	}
}

func (s *Service) enqueue(c *call) error {
	s.intake.RLock()
	defer s.intake.RUnlock()
	if s.stopped {
		return errStopped
	}
	select {
	case s.calls <- c:
		return nil
	default:
		return ErrOverloaded
	}
}

// commitGroups is group commit: whoever arrives during one transaction shares
// the next, and its fsync. Nobody waits for company.
func (s *Service) commitGroups() {
	defer close(s.done)
	// Calls whose order was locked stay at the front, so each order's calls keep their sequence.
	var group []*call
	for {
		if len(group) == 0 {
			first, open := <-s.calls
			if !open {
				return
			}
			group = append(group, first)
		} else if len(s.calls) == 0 || len(group) >= writeQueueSize {
			time.Sleep(lockedPause)
		}
		// The group is formed only when its turn has come. Otherwise, whoever arrived
		// during a batch of closes would have to sit out the next batch too.
		_ = s.Store.InTurn(context.Background(), func(ctx context.Context) error { // fails only with its context
			for range min(len(s.calls), groupSize-1, writeQueueSize-len(group)) {
				group = append(group, <-s.calls)
			}
			group = s.commitGroup(ctx, group)
			return nil
		})
	}
}

// commitGroup answers calls, and returns those whose order was locked.
func (s *Service) commitGroup(ctx context.Context, group []*call) (locked []*call) {
	// A caller past its deadline has been told to retry. Running the command
	// this late could undo what it has asked for since.
	now := time.Now()
	if group = slices.DeleteFunc(group, func(c *call) bool { return !now.Before(c.deadline) }); len(group) == 0 {
		return nil
	}
	commands, results := make([]Command, len(group)), make([]Result, len(group))
	for i, c := range group {
		commands[i] = c.command
	}
	s.run(ctx, job{commands: commands, skipLocked: true}, results)
	for i, c := range group {
		if errors.Is(results[i].Err, ErrLocked) {
			locked = append(locked, c)
		} else {
			c.result <- results[i]
		}
	}
	return locked
}

// DoAll runs background commands in one transaction, taking turns with callers
// of [Service.Do]. Results are in the order of commands.
func (s *Service) DoAll(ctx context.Context, commands []Command) []Result {
	return s.DoClaimed(ctx, "", commands)
}

// DoClaimed is [Service.DoAll] for a worker that holds the commands' entries in
// topic, and so settles those itself by [Policy.Due]. An order that another
// transaction has is not waited for: its result is [ErrLocked].
func (s *Service) DoClaimed(ctx context.Context, topic Topic, commands []Command) []Result {
	results := make([]Result, len(commands))
	if len(commands) > 0 {
		s.run(ctx, job{commands: commands, background: true, skipLocked: topic != "", settled: topic}, results)
	}
	return results
}

// ExtendAll applies extend to every order that it concerns, in short batches,
// and returns how many it moved. After an error, calling it again finishes the job.
func (s *Service) ExtendAll(ctx context.Context, extend Extend) (extended int64, err error) {
	if now := s.Store.Now(); extend.ExpiresAt <= now {
		return 0, pastDeadline(now)
	}
	return s.doForEach(ctx, func(paging Paging) (Page[Order], error) {
		return s.Store.Closures(ctx, ClosureQuery{ExpiringBefore: min(extend.ExpiringBefore, extend.ExpiresAt), Paging: paging})
	}, func(id string) Command {
		extend.ID = id
		return extend
	})
}

// doForEach runs a command on each order of a list, a page to a transaction,
// and counts those that it changed.
func (s *Service) doForEach(
	ctx context.Context, list func(Paging) (Page[Order], error), command func(id string) Command,
) (changed int64, err error) {
	for paging := (Paging{Limit: groupSize}); ; {
		page, err := list(paging)
		if err != nil {
			return changed, err
		}
		commands := make([]Command, len(page.Data))
		for i := range page.Data {
			commands[i] = command(page.Data[i].ID)
		}
		for _, result := range s.DoAll(ctx, commands) {
			if result.Err != nil {
				return changed, result.Err
			}
			if result.Changed() {
				changed++
			}
		}
		if paging.After = page.Next; page.Next == (Cursor{}) {
			return changed, nil
		}
	}
}
