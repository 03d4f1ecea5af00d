package database

import (
	"context"
	"time"

	"gorm.io/gorm"
)

const checkpointGap = 100 * time.Millisecond

// checkpointInBackground copies SQLite's log into the main file beside the
// writer. Left to itself, SQLite does that inside a commit, and stalls every
// caller for tens of milliseconds. It still does so when the log is full, but
// then finds little left to copy.
func checkpointInBackground(db *gorm.DB) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(checkpointGap):
				// A failure loses nothing, as the log keeps the pages. The writer will meet it too.
				_, _ = db.ConnPool.ExecContext(context.Background(), "PRAGMA wal_checkpoint(PASSIVE)")
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}
