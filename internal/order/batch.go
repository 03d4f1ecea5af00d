package order

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"
)

const (
	// transactionTimeout bounds the wait on a silent database.
	transactionTimeout = 8 * time.Second
	contentionRetries  = 10
)

// Result is how one command of a batch ended.
type Result struct {
	Decision
	// Err is a failure, not a refusal. Decision is empty if it is set.
	Err error
}

// job is commands that share a transaction if they can.
type job struct {
	commands   []Command
	background bool
	skipLocked bool // the caller tries again after ErrLocked
	dryRun     bool
	// settled is the topic whose entries the caller updates itself.
	settled Topic
}

// run commits the job and fills in results. A failure that is no outage comes
// from some row, so the job is halved until that row fails alone. That goes for
// contention that never ends, too.
func (s *Service) run(ctx context.Context, j job, results []Result) {
	changes, err := s.commitRetrying(ctx, j, results)
	if err == nil {
		s.announce(changes, j.settled)
		return
	}
	if len(j.commands) == 1 || errors.Is(err, ErrUnavailable) {
		if errors.Is(err, ErrContention) {
			err = fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
		for i := range results {
			results[i] = Result{Err: err}
		}
		return
	}
	half := len(j.commands) / 2
	first, second := j, j
	first.commands, second.commands = j.commands[:half], j.commands[half:]
	s.run(ctx, first, results[:half])
	s.run(ctx, second, results[half:])
}

func (s *Service) commitRetrying(ctx context.Context, j job, results []Result) (Changes, error) {
	for attempt := 0; ; attempt++ {
		changes, err := s.commit(ctx, j, results)
		if !errors.Is(err, ErrContention) || attempt == contentionRetries {
			return changes, err
		}
		time.Sleep(rand.N(time.Duration(attempt+1) * 2 * time.Millisecond))
	}
}

func (s *Service) commit(ctx context.Context, j job, results []Result) (changes Changes, err error) {
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	defer func() {
		// One command's panic must not take the others' goroutine with it.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()

	batch := Batch{Orders: make(map[string]Parts, len(j.commands)), Background: j.background, SkipLocked: j.skipLocked}
	for _, command := range j.commands {
		batch.Orders[command.orderID()] |= partsFor(command)
	}
	err = s.Store.Update(ctx, batch, func(snapshot Snapshot) Changes {
		if changes = decideAll(snapshot, s.Settings, j.commands, results); j.dryRun {
			changes = Changes{}
		}
		return changes
	})
	return changes, err
}

// announce tells the rest of Lapse about a commit. The commands have succeeded
// whatever happens here, so a panic is only logged.
func (s *Service) announce(changes Changes, settled Topic) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Log.Error("A step after a commit failed; the change itself is stored", "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	var entries []Entry
	for _, transition := range changes.Transitions {
		entries = s.Settings.appendEntries(entries, transition, settled)
	}
	s.Committed(entries, changes.Events)
}

// decideAll runs commands in order, each on its predecessor's result.
func decideAll(snapshot Snapshot, settings Settings, commands []Command, results []Result) Changes {
	env := Env{Now: snapshot.Now, Paused: snapshot.Paused, Settings: settings}
	changes := Changes{
		Transitions: make([]Transition, 0, len(commands)),
		Events:      make([]*Event, 0, len(commands)),
	}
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
		if decision.Erased {
			changes.Erased = append(changes.Erased, id)
		} else if decision.Order.Revision != transition.After.Order.Revision {
			changes.Revisions = append(changes.Revisions, &decision.Order)
		}
		for e := range decision.Events {
			changes.Events = append(changes.Events, &decision.Events[e])
		}
		transition.After = &decision.State
	}
	return changes
}
