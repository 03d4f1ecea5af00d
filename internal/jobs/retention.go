package jobs

import (
	"context"
	"log/slog"
	"time"

	"github.com/robfig/cron/v3"

	"lapse/internal/store"
)

// retentionTimeout bounds one run; the next goes on where there is more.
const retentionTimeout = 10 * time.Minute

// Retention deletes old, finished orders on a cron schedule.
type Retention struct {
	store  *store.Store
	keep   time.Duration
	log    *slog.Logger
	cron   *cron.Cron
	cancel context.CancelFunc
}

// StartRetention deletes orders that have not changed for keep, until [Retention.Stop].
func StartRetention(db *store.Store, keep time.Duration, log *slog.Logger) *Retention {
	ctx, cancel := context.WithCancel(context.Background())
	cronLog := cron.PrintfLogger(slog.NewLogLogger(log.Handler(), slog.LevelError))
	// In the other order, one panic would skip the job for ever.
	scheduler := cron.New(cron.WithLogger(cronLog), cron.WithChain(cron.SkipIfStillRunning(cronLog), cron.Recover(cronLog)))
	job := &Retention{store: db, keep: keep, log: log, cron: scheduler, cancel: cancel}
	scheduler.Schedule(cron.Every(min(keep/10, time.Minute)), cron.FuncJob(func() { job.runOnce(ctx) }))
	scheduler.Start()
	return job
}

// Stop ends a run after its current batch.
func (j *Retention) Stop() {
	j.cancel()
	<-j.cron.Stop().Done()
}

func (j *Retention) runOnce(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, retentionTimeout)
	defer cancel()
	pruned, err := j.store.Prune(ctx, j.store.Now().Add(-j.keep))
	if err != nil && ctx.Err() == nil {
		j.log.Warn("Retention failed, and will be tried again", "deleted", pruned, "error", err)
	} else if pruned > 0 {
		j.log.Debug("Retention deleted orders", "deleted", pruned)
	}
}
