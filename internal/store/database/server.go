package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
)

// What PostgreSQL and MySQL have in common.

const (
	serverReaders           = 8
	serverBackgroundWriters = 3
	// serverWriters leaves one connection each for checkout and for an admin.
	serverWriters  = serverBackgroundWriters + 2
	connectTimeout = 5 * time.Second
	// abandonedAfter is when the server ends a transaction whose instance has
	// gone quiet. Until then, that instance's locks hold up all the others.
	abandonedAfter = 5 * time.Second
	// lockTimeout outlasts an abandoned transaction.
	lockTimeout = 7 * time.Second
	// connectionLife moves connections over after a DNS change.
	connectionLife = 10 * time.Minute
)

func parseServerURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	// An @ past the host means that a password has spilt into parts that get logged.
	if err != nil || parsed.Opaque != "" || strings.Contains(parsed.Path+parsed.Fragment, "@") || parsed.Fragment != "" ||
		parsed.Path == "" && strings.Contains(parsed.RawQuery, "@") {
		return nil, errors.New("is not a valid URL; percent-encode special characters in the password")
	}
	if len(parsed.Path) < 2 {
		return nil, errors.New("must end in the name of a database")
	}
	return parsed, nil
}

// server is a PostgreSQL or MySQL database whose pools have not connected yet.
type server struct {
	dialect        Dialect
	description    string
	writer, reader *sql.DB
	dialector      func(*sql.DB) gorm.Dialector
	// check refuses a set-up that Lapse cannot work on. It changes nothing there.
	check func(context.Context) error
	// connectTime is how long the first connection may take.
	connectTime time.Duration
	// isReadOnly is a query that says whether the server refuses writes.
	isReadOnly string
}

// connectServer takes over both pools, and checks that the server will do.
func connectServer(ctx context.Context, s server) (*DB, error) {
	closePools := func() error { return errors.Join(s.writer.Close(), s.reader.Close()) }
	conn := &DB{
		Dialect: s.dialect, Shared: true, description: s.description,
		writeSlots: make(chan struct{}, serverWriters), backgroundSlots: make(chan struct{}, serverBackgroundWriters),
	}
	for pool, size := range map[*sql.DB]int{s.writer: serverWriters, s.reader: serverReaders} {
		pool.SetMaxOpenConns(size)
		pool.SetMaxIdleConns(size)
		pool.SetConnMaxLifetime(connectionLife)
	}
	ctx, cancel := context.WithTimeout(ctx, s.connectTime+connectTimeout)
	defer cancel()
	config := func() *gorm.Config { c := gormConfig(); c.DisableAutomaticPing = true; return c }
	err := s.check(ctx)
	if err == nil {
		err = s.reader.PingContext(ctx)
	}
	if err == nil {
		conn.Writer, err = gorm.Open(s.dialector(s.writer), config())
	}
	if err == nil {
		conn.Reader, err = gorm.Open(s.dialector(s.reader), config())
	}
	if err != nil {
		_ = closePools()
		return nil, fmt.Errorf("cannot connect to the database %s: %w", s.description, err)
	}
	conn.NoTimeout = conn.Reader
	stopFollowing := followPrimary(s.isReadOnly, s.writer, s.reader)
	conn.release = func() error { stopFollowing(); return closePools() }
	return conn, nil
}

// serverClock follows a server's time by the local monotonic clock, so the
// local wall clock plays no part.
type serverClock struct {
	// microsNow is SQL for the time in Unix microseconds, whatever the session's zone.
	microsNow string
	last      atomic.Pointer[clockReading]
}

type clockReading struct{ server, local time.Time }

func (c *serverClock) Clock() time.Time {
	last := c.last.Load()
	return last.server.Add(time.Since(last.local))
}

func (c *serverClock) ReadClock(query func(nowSQL string) (int64, error)) (time.Time, error) {
	asked := time.Now()
	micros, err := query(c.microsNow)
	if err != nil {
		return time.Time{}, err
	}
	now := time.UnixMicro(micros)
	c.observe(now, asked)
	return now, nil
}

// observe corrects the estimate only if the reading rules it out. A slow reply
// so never drags it back.
func (c *serverClock) observe(server, asked time.Time) {
	if c.last.Load() != nil {
		if ahead := c.Clock().Sub(server); ahead >= 0 && ahead <= time.Since(asked) {
			return
		}
	}
	c.last.Store(&clockReading{server: server, local: time.Now()})
}

// lostConnection reports an error of the link rather than of the statement.
func lostConnection(err error) bool {
	for _, known := range []error{
		io.EOF, io.ErrUnexpectedEOF, driver.ErrBadConn, sql.ErrConnDone, sql.ErrTxDone, context.DeadlineExceeded, context.Canceled,
	} {
		if errors.Is(err, known) {
			return true
		}
	}
	_, network := errors.AsType[net.Error](err)
	return network
}
