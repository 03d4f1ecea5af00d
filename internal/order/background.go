package order

import "context"

// DoAll runs background commands in one transaction, taking turns with callers
// of [Service.Do]. Results are in the order of commands.
func (s *Service) DoAll(ctx context.Context, commands []Command) []Result {
	return s.DoLeased(ctx, "", commands)
}

// DoLeased is [Service.DoAll] for a worker that has leased the commands' entries in
// topic, and so settles those itself by [Settings.Due]. An order that another
// transaction has is not waited for: its result is [ErrLocked].
func (s *Service) DoLeased(ctx context.Context, topic Topic, commands []Command) []Result {
	results := make([]Result, len(commands))
	if len(commands) > 0 {
		s.run(ctx, job{commands: commands, background: true, skipLocked: topic != "", settled: topic}, results)
	}
	return results
}

// DryRun returns what [Service.DoAll] would, and writes nothing.
func (s *Service) DryRun(ctx context.Context, commands []Command) []Result {
	results := make([]Result, len(commands))
	s.run(ctx, job{commands: commands, background: true, dryRun: true}, results)
	return results
}

// ExtendAll applies extend to every order that it concerns, in short batches,
// and returns how many it moved. After an error, calling it again finishes the job.
func (s *Service) ExtendAll(ctx context.Context, extend Extend) (extended int64, err error) {
	if refusal := requireFuture(extend.ExpiresAt, s.Store.Now()); refusal != nil {
		return 0, refusal
	}
	return s.doForEach(ctx, func(paging Paging) (Page[Order], error) {
		return s.Store.Closures(ctx, ClosureQuery{ExpiringBefore: extend.cutoff(), Paging: paging})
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
