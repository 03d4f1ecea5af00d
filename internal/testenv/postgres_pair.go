package testenv

import (
	"database/sql"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// PostgresPair is a primary and its synchronous standby.
type PostgresPair struct {
	// Database names both servers, and its SQL follows the primary.
	Database

	t                testing.TB
	primary, standby *DatabaseServer
}

// StartPostgresPair runs both servers until the test ends.
func StartPostgresPair(t testing.TB) *PostgresPair {
	t.Helper()
	start := func() *DatabaseServer { return StartDatabaseServer(t, Postgres, DatabaseOptions{}) }
	p := &PostgresPair{t: t, primary: start(), standby: start()}
	p.Database = p.primary.NewDatabase(t)
	p.URL = strings.Replace(p.URL, p.primary.Addr(), p.primary.Addr()+","+p.standby.Addr(), 1)
	var err error
	p.SQL, err = sql.Open("pgx", p.URL+"?target_session_attrs=read-write")
	p.check(err)
	t.Cleanup(func() { p.SQL.Close() })
	p.standby.Stop()
	p.RebuildStandby()
	return p
}

// CrashPrimary leaves no server that takes writes.
func (p *PostgresPair) CrashPrimary() { p.primary.Stop() }

// Promote makes the standby the primary, after [PostgresPair.CrashPrimary]. It commits alone until it has a standby again.
func (p *PostgresPair) Promote() {
	p.t.Helper()
	p.primary, p.standby = p.standby, p.primary
	p.run("ALTER SYSTEM RESET synchronous_standby_names", "SELECT pg_reload_conf()", "SELECT pg_promote()")
}

// RebuildStandby makes the stopped server a copy of the primary, and returns once every commit waits for it.
func (p *PostgresPair) RebuildStandby() {
	p.t.Helper()
	program, err := postgresProgram("pg_basebackup")
	p.check(err)
	data := filepath.Join(p.standby.dir, "data")
	p.check(os.RemoveAll(data))
	cmd, err := p.standby.command(program, "--host=127.0.0.1", "--port="+strconv.Itoa(p.primary.port), "--username=root",
		"--pgdata="+data, "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	p.check(err)
	if output, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("pg_basebackup: %v\n%s", err, output)
	}
	p.check(p.standby.Start())
	p.run("ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()")
	Eventually(p.t, "the standby to be synchronous", func() (synchronous bool) {
		const query = "SELECT sync_state = 'sync' AND flush_lsn >= pg_current_wal_flush_lsn() FROM pg_stat_replication"
		return p.SQL.QueryRow(query).Scan(&synchronous) == nil && synchronous
	})
}

// run sends statements to the primary.
func (p *PostgresPair) run(statements ...string) {
	p.t.Helper()
	admin, err := p.primary.open("postgres")
	p.check(err)
	defer admin.Close()
	for _, statement := range statements {
		_, err := admin.Exec(statement)
		p.check(err)
	}
}

func (p *PostgresPair) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}
