package database

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5"
)

var errSharedSessions = errors.New("it is behind a pooler in transaction mode, and Lapse needs sessions of its own; " +
	"connect to PostgreSQL directly, or set pool_mode = session for this database in PgBouncer")

// checkPostgres refuses a pooler that shares sessions between clients. It runs before the pools
// connect, and prepares no statement, so that it leaves nothing in sessions that others will get.
func checkPostgres(ctx context.Context, hosts *postgresHosts) error {
	pool := hosts.pool()
	defer pool.Close()
	var clients [2]*sql.Conn
	for i := range clients {
		client, err := pool.Conn(ctx)
		if err != nil {
			return err
		}
		defer client.Close()
		// Some proxies share a session only until its client runs SET, and those will do.
		if _, err := client.ExecContext(ctx, "SET lapse.probe = 1; RESET lapse.probe"); err != nil {
			return err
		}
		clients[i] = client
	}

	// Each client must keep one server process to itself. The uneven turns show up
	// a pooler that reuses the latest process, and one that takes them in rotation.
	var pids [2]int
	for _, turn := range []int{0, 0, 1, 0, 1, 1, 0} {
		var pid int
		if err := clients[turn].QueryRowContext(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&pid); err != nil {
			return err
		}
		if pid == pids[1-turn] || pids[turn] != 0 && pid != pids[turn] {
			return errSharedSessions
		}
		pids[turn] = pid
	}
	return nil
}
