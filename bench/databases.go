package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"

	"lapse/internal/testenv"
)

// databaseServer is started on first use, and shared by all runs. It has the server's own
// defaults, so every commit waits for fsync.
type databaseServer struct {
	kind    testenv.DatabaseKind
	server  *testenv.DatabaseServer
	admin   testenv.Database
	version string
}

// serverDatabase is one run's database.
type serverDatabase struct {
	testenv.Database
	on *databaseServer
}

func (p *databaseServer) launch(ctx context.Context) error {
	if inMemory(os.TempDir()) {
		return fmt.Errorf("%s is in memory, where a commit costs nothing: set TMPDIR to a directory on disk", os.TempDir())
	}
	server, err := testenv.LaunchDatabaseServer(p.kind, testenv.DatabaseOptions{Durable: true})
	if err != nil {
		return fmt.Errorf("this contender needs %s (apt-get install postgresql mariadb-server): %w", p.kind, err)
	}
	if p.admin, err = server.CreateDatabase(ctx); err != nil {
		server.Close()
		return err
	}
	p.server = server
	query := map[testenv.DatabaseKind]string{testenv.Postgres: "SHOW server_version", testenv.MySQL: "SELECT VERSION()"}[p.kind]
	return p.admin.SQL.QueryRowContext(ctx, query).Scan(&p.version)
}

func (p *databaseServer) newDatabase(ctx context.Context) (*serverDatabase, error) {
	if p.server == nil {
		if err := p.launch(ctx); err != nil {
			return nil, err
		}
	}
	database, err := p.server.CreateDatabase(ctx)
	return &serverDatabase{database, p}, err
}

func (p *databaseServer) close() error {
	if p.server == nil {
		return nil
	}
	defer p.server.Close()
	return p.admin.SQL.Close()
}

// analyze gives the planner the statistics that autovacuum would have gathered in a live shop.
func (d *serverDatabase) analyze(ctx context.Context) error {
	if d.Kind != testenv.Postgres {
		return nil
	}
	_, err := d.SQL.ExecContext(ctx, "ANALYZE")
	return err
}

// drop also forces a checkpoint, so no run inherits another's vacuuming or dirty pages.
func (d *serverDatabase) drop() error {
	closeErr := d.SQL.Close()
	_, err := d.on.admin.SQL.Exec("DROP DATABASE " + path.Base(d.URL) + map[testenv.DatabaseKind]string{testenv.Postgres: " WITH (FORCE)"}[d.Kind])
	return errors.Join(closeErr, err)
}
