package database

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"
)

// watchGap is how soon a failover is noticed when the old server keeps its connections open.
const watchGap = time.Second

// errReadOnly refuses a connection. Even reads stay off such a server, where a paid order may still look pending.
var errReadOnly = errors.New("the server is read-only; point the URL at the primary, or make the server writable")

// followPrimary replaces every connection once the server has turned read-only or stopped answering.
// A read does not fail on a demoted server, so nothing else would move the readers.
func followPrimary(isReadOnly string, writer, reader *sql.DB) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		var lostAt time.Time
		for {
			select {
			case <-time.After(watchGap):
			case <-ctx.Done():
				return
			}
			if !isWritable(ctx, reader, isReadOnly) {
				lostAt = time.Now()
			}
			// This expires the connections from before the loss, also those that are in use now.
			life := min(max(time.Since(lostAt), watchGap), connectionLife)
			writer.SetConnMaxLifetime(life)
			reader.SetConnMaxLifetime(life)
		}
	})
	return func() { cancel(); watching.Wait() }
}

func isWritable(ctx context.Context, pool *sql.DB, isReadOnly string) bool {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var readOnly bool
	return pool.QueryRowContext(ctx, isReadOnly).Scan(&readOnly) == nil && !readOnly
}
