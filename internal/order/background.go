package order

import (
	"context"
	"iter"
	"slices"
)

// DoInBatches runs background commands in as few transactions as they fit into, taking turns with callers of
// [Service.Do]. It yields each transaction's results, in the order of commands, so that few are in memory at once.
func (s *Service) DoInBatches(ctx context.Context, commands []Command) iter.Seq[[]Result] {
	return s.inBatches(ctx, job{limit: new(batchLimit)}, commands)
}

// DoAll is [Service.DoInBatches] with all the results at once.
func (s *Service) DoAll(ctx context.Context, commands []Command) []Result {
	return slices.Concat(slices.Collect(s.DoInBatches(ctx, commands))...)
}

// DoLeased is [Service.DoInBatches] for a worker that has leased the commands' entries in
// topic, and so settles those itself by [Settings.Due]. An order that another
// transaction has is not waited for: its result is [ErrLocked].
func (s *Service) DoLeased(ctx context.Context, topic Topic, commands []Command) iter.Seq[[]Result] {
	return s.inBatches(ctx, job{limit: &s.topicLimits[slices.Index(Topics[:], topic)], skipLocked: true, settled: topic}, commands)
}

// DryRun yields what [Service.DoInBatches] would, and writes nothing.
func (s *Service) DryRun(ctx context.Context, commands []Command) iter.Seq[[]Result] {
	return s.inBatches(ctx, job{limit: new(batchLimit), dryRun: true}, commands)
}

func (s *Service) inBatches(ctx context.Context, j job, commands []Command) iter.Seq[[]Result] {
	j.background = true
	return func(yield func([]Result) bool) {
		for left := commands; len(left) > 0; {
			results := s.runSome(ctx, j, left)
			if left = left[len(results):]; len(results) > 0 && !yield(results) {
				return
			}
		}
	}
}

// ExtendAll applies extend to every order that it concerns, in short batches,
// and returns how many it moved. After an error, calling it again finishes the job.
func (s *Service) ExtendAll(ctx context.Context, extend Extend) (extended int64, err error) {
	if refusal := requireFuture(extend.ExpiresAt, s.Store.Now()); refusal != nil {
		return 0, refusal
	}
	return s.doForEach(ctx, func(paging Paging) (Page[Order], error) {
		return s.Store.Closures(ctx, ClosureQuery{ExpiringBefore: extend.Cutoff(), Paging: paging})
	}, func(id string) Command {
		extend.ID = id
		return extend
	})
}

// doForEach runs a command on each order of a list, page by page,
// and counts those that it changed.
func (s *Service) doForEach(
	ctx context.Context, list func(Paging) (Page[Order], error), command func(id string) Command,
) (changed int64, err error) {
	j := job{limit: new(batchLimit)}
	for paging := (Paging{Limit: groupSize}); ; {
		page, err := list(paging)
		if err != nil {
			return changed, err
		}
		commands := make([]Command, len(page.Data))
		for i := range page.Data {
			commands[i] = command(page.Data[i].ID)
		}
		for results := range s.inBatches(ctx, j, commands) {
			for i := range results {
				if results[i].Err != nil {
					return changed, results[i].Err
				}
				if results[i].Changed() {
					changed++
				}
			}
		}
		if paging.After = page.Next; page.Next == (Cursor{}) {
			return changed, nil
		}
	}
}
