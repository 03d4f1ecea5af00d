package testenv

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"

	_ "github.com/go-sql-driver/mysql" // Tests look into the databases that they make.
	_ "github.com/jackc/pgx/v5/stdlib"
)

// DatabaseServer is a PostgreSQL or MySQL process on a loopback port. Its
// defaults are awkward on purpose: another time zone, and a collation that
// folds case. Stop and Start must not be called concurrently.
type DatabaseServer struct {
	Kind    DatabaseKind
	options DatabaseOptions
	dir     string
	port    int
	made    atomic.Int64
	cmd     *exec.Cmd
	exited  <-chan struct{}
}

// DatabaseOptions changes how a server runs.
type DatabaseOptions struct {
	// Durable keeps fsync on. Without it, commits still survive a kill, but not a power cut.
	Durable bool
	// Env is added to the server's environment.
	Env []string
	// Args are added to the server's command line.
	Args []string
	// Certificate, if set, lets a MySQL server speak TLS as well.
	Certificate *Certificate
}

// LaunchDatabaseServer makes a new server under the temporary directory, and
// waits until it is ready. The caller must Close it.
func LaunchDatabaseServer(kind DatabaseKind, options DatabaseOptions) (*DatabaseServer, error) {
	dir, err := os.MkdirTemp("", "lapse-"+string(kind)+"-")
	if err != nil {
		return nil, err
	}
	s := &DatabaseServer{Kind: kind, options: options, dir: dir}
	if err = errors.Join(s.initialize(), s.copyCertificate()); err == nil {
		err = onFreePort(&s.port, s.Start)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return s, nil
}

func (kind DatabaseKind) serverProgram() (string, error) {
	if kind == Postgres {
		return postgresProgram("postgres")
	}
	if chosen := os.Getenv("TEST_MYSQLD"); chosen != "" {
		return firstProgram(chosen)
	}
	return firstProgram("mariadbd", "/usr/sbin/mariadbd", "mysqld", "/usr/sbin/mysqld")
}

func postgresProgram(name string) (string, error) {
	// Debian keeps these off PATH.
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	return firstProgram(append([]string{name}, debian...)...)
}

func firstProgram(names ...string) (string, error) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w", names[0], exec.ErrNotFound)
}

func (s *DatabaseServer) command(path string, args ...string) (*exec.Cmd, error) {
	cmd := exec.Command(path, args...)
	cmd.Dir = s.dir
	// A starting MariaDB deletes every temporary table in that directory, other servers' too.
	cmd.Env = append(os.Environ(), "TMPDIR="+s.dir)
	// Neither server will run as root.
	return cmd, dropRoot(cmd, s.dir)
}

func (s *DatabaseServer) initialize() error {
	path, err := s.Kind.serverProgram()
	if s.Kind == Postgres {
		path, err = postgresProgram("initdb")
	}
	if err != nil {
		return err
	}
	data := filepath.Join(s.dir, "data")
	args := []string{"--no-defaults", "--datadir=" + data, "--initialize-insecure"}
	switch {
	case s.Kind == Postgres:
		args = []string{"-D", data, "-U", "root", "-A", "trust", "-E", "UTF8", "--no-sync", "--locale=C", "--locale-provider=icu", "--icu-locale=en"}
	case filepath.Base(path) == "mariadbd":
		path = "mariadb-install-db"
		args = append(args[:2], "--auth-root-authentication-method=normal", "--skip-test-db", "--innodb-flush-log-at-trx-commit=2")
	}
	cmd, err := s.command(path, args...)
	if err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", path, err, output)
	}
	return nil
}

// copyCertificate puts it where a server that runs as another user can read it.
func (s *DatabaseServer) copyCertificate() error {
	if s.options.Certificate == nil {
		return nil
	}
	certificate, err := os.ReadFile(s.options.Certificate.File)
	key, keyErr := os.ReadFile(s.options.Certificate.keyFile)
	return errors.Join(err, keyErr, os.WriteFile(filepath.Join(s.dir, "tls.pem"), append(certificate, key...), 0o644))
}

func (s *DatabaseServer) arguments() (args []string, ready string) {
	data, port := filepath.Join(s.dir, "data"), strconv.Itoa(s.port)
	if s.Kind == Postgres {
		args = []string{"-D", data, "-h", "127.0.0.1", "-p", port, "-k", s.Socket(), "--timezone=Australia/Brisbane", "--max_connections=400"}
		if !s.options.Durable {
			args = append(args, "--fsync=off")
		}
		return args, "ready to accept" // A standby goes on with "read-only connections".
	}
	args = []string{
		"--no-defaults", "--datadir=" + data, "--bind-address=127.0.0.1", "--port=" + port, "--socket=" + s.Socket(),
		"--default-time-zone=+10:00", "--max-connections=400", "--skip-log-bin", "--loose-mysqlx=OFF",
	}
	if !s.options.Durable {
		args = append(args, "--innodb-flush-log-at-trx-commit=2")
	}
	if s.options.Certificate != nil {
		args = append(args, "--ssl-cert="+filepath.Join(s.dir, "tls.pem"), "--ssl-key="+filepath.Join(s.dir, "tls.pem"))
	}
	return args, "ready for connections"
}

// Start runs a stopped server again, on the same port and data, and waits until it is ready.
func (s *DatabaseServer) Start() error {
	path, err := s.Kind.serverProgram()
	if err != nil {
		return err
	}
	args, ready := s.arguments()
	cmd, err := s.command(path, append(args, s.options.Args...)...)
	if err != nil {
		return err
	}
	cmd.Env = append(cmd.Env, s.options.Env...)
	exited, err := startServer(cmd, filepath.Join(s.dir, "server.log"), ready)
	if err == nil {
		s.cmd, s.exited = cmd, exited
	}
	return err
}

// Stop ends the server as a crash would, and waits until it is gone. It may be called twice.
func (s *DatabaseServer) Stop() {
	crash := syscall.SIGKILL
	if s.Kind == Postgres {
		crash = syscall.SIGQUIT // as abrupt, but takes the backends with it
	}
	_ = s.cmd.Process.Signal(crash) // Fails only if it has exited already.
	<-s.exited
}

// Close stops the server and deletes its data.
func (s *DatabaseServer) Close() {
	s.Stop()
	_ = os.RemoveAll(s.dir)
}

// Addr returns the server's host:port.
func (s *DatabaseServer) Addr() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.port)) }

// Socket returns the path of MySQL's socket, or the directory of PostgreSQL's.
func (s *DatabaseServer) Socket() string {
	if s.Kind == Postgres {
		return s.dir
	}
	return filepath.Join(s.dir, "socket")
}

// CreateDatabase adds an empty database. The caller must close its SQL.
func (s *DatabaseServer) CreateDatabase(ctx context.Context) (Database, error) {
	admin, err := s.open(map[DatabaseKind]string{Postgres: "postgres"}[s.Kind])
	if err != nil {
		return Database{}, err
	}
	defer admin.Close()
	name := "lapse_" + strconv.FormatInt(s.made.Add(1), 10)
	if _, err := admin.ExecContext(ctx, "CREATE DATABASE "+name); err != nil {
		return Database{}, err
	}
	direct, err := s.open(name)
	return Database{Kind: s.Kind, URL: string(s.Kind) + "://root@" + s.Addr() + "/" + name, SQL: direct}, err
}

func (s *DatabaseServer) open(name string) (*sql.DB, error) {
	if s.Kind == Postgres {
		return sql.Open("pgx", "postgres://root@"+s.Addr()+"/"+name)
	}
	return sql.Open("mysql", "root@tcp("+s.Addr()+")/"+name)
}
