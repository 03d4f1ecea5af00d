package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// hostTimeout leaves a read the time to try a second host.
const hostTimeout = 2 * time.Second

// postgresHosts finds the primary among a URL's hosts, and remembers it for all pools.
// pgx alone starts at the first host each time, and a silent one would use up every caller's deadline.
type postgresHosts struct {
	configs []*pgx.ConnConfig // one for each host
	current atomic.Int64
}

func newPostgresHosts(config *pgx.ConnConfig) *postgresHosts {
	hosts := &postgresHosts{}
	var last *pgx.ConnConfig
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	for _, attempt := range append([]*pgconn.FallbackConfig{first}, config.Fallbacks...) {
		// With sslmode=prefer, each host is listed twice: with TLS, and then without.
		if last != nil && last.Host == attempt.Host && last.Port == attempt.Port {
			last.Fallbacks = append(last.Fallbacks, attempt)
			continue
		}
		last = config.Copy()
		last.Host, last.Port, last.TLSConfig, last.Fallbacks = attempt.Host, attempt.Port, attempt.TLSConfig, nil
		last.ValidateConnect, last.OnPgError = refuseReadOnlyPostgres, keepsConnection
		hosts.configs = append(hosts.configs, last)
	}
	timeout := connectTimeout
	if len(hosts.configs) > 1 {
		timeout = hostTimeout
	}
	for _, host := range hosts.configs {
		host.ConnectTimeout = cmp.Or(host.ConnectTimeout, timeout)
	}
	return hosts
}

func refuseReadOnlyPostgres(ctx context.Context, conn *pgconn.PgConn) error {
	err := pgconn.ValidateConnectTargetSessionAttrsReadWrite(ctx, conn)
	if errors.Is(err, pgconn.ErrReadOnlyConnection) {
		return errReadOnly
	}
	return err
}

// keepsConnection is pgx's rule, but also drops a connection whose server has turned read-only.
func keepsConnection(_ *pgconn.PgConn, failure *pgconn.PgError) bool {
	return cmp.Or(failure.SeverityUnlocalized, failure.Severity) != "FATAL" && failure.Code != "25006"
}

// searchTime is how long it can take to try every host.
func (h *postgresHosts) searchTime() time.Duration {
	return time.Duration(len(h.configs)) * h.configs[0].ConnectTimeout
}

func (h *postgresHosts) pool(options ...stdlib.OptionOpenDB) *sql.DB {
	return sql.OpenDB(hostsConnector{h, options})
}

type hostsConnector struct {
	*postgresHosts
	options []stdlib.OptionOpenDB
}

func (hostsConnector) Driver() driver.Driver { return stdlib.GetDefaultDriver() }

func (c hostsConnector) Connect(ctx context.Context) (driver.Conn, error) {
	var failures error
	first, count := c.current.Load(), int64(len(c.configs))
	for tried := range count {
		host := (first + tried) % count
		conn, err := stdlib.GetConnector(*c.configs[host], c.options...).Connect(ctx)
		if err == nil {
			c.current.Store(host)
			return conn, nil
		}
		failures = errors.Join(failures, err)
		// If time is up, the next caller goes on from here. A caller who left says nothing of the host.
		if !errors.Is(ctx.Err(), context.Canceled) {
			c.current.CompareAndSwap(host, (host+1)%count)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return nil, failures
}
