// Package store keeps orders in SQL, through gorm. It locks, reads and writes;
// every rule is in package order.
package store

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"

	"lapse/internal/order"
)

// Store is an open database.
type Store struct {
	*connection
	deployment deploymentRow
	// Slots are channels because those serve waiters in order and can be
	// waited on with a context.
	writeSlots      chan struct{}
	backgroundSlots chan struct{}
	// activityTrimmed is the period in which old activity was last deleted.
	activityTrimmed atomic.Int64
}

// Options says which database to open.
type Options struct {
	URL string
	// Clock is the time on SQLite, which has no server to ask. Nil is time.Now.
	Clock func() time.Time
}

// Open connects and brings the schema up to date. Its errors are written for
// the person who started Lapse.
func Open(ctx context.Context, options Options) (*Store, error) {
	connect, err := parseURL(options.URL)
	if err != nil {
		return nil, fmt.Errorf("the database URL %w", err)
	}
	conn, err := connect(ctx, options)
	if err != nil {
		return nil, err
	}
	s := &Store{
		connection:      conn,
		writeSlots:      make(chan struct{}, conn.writers),
		backgroundSlots: make(chan struct{}, conn.backgroundWriters),
	}
	if err = s.migrate(ctx); err == nil {
		err = s.loadDeployment(ctx)
	}
	if err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("cannot use the database %s: %w", conn.description, err)
	}
	return s, nil
}

func gormConfig() *gorm.Config {
	// gorm's own logger would print the values in a statement.
	return &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true}
}

func (s *Store) loadDeployment(ctx context.Context) error {
	fresh := deploymentRow{ID: 1, Name: strings.ToLower(rand.Text()[:8]), Secret: rand.Text() + rand.Text()}
	db := s.patient.WithContext(ctx)
	// This also sets the clock.
	if _, _, err := s.readControl(db); err != nil {
		return err
	}
	if err := db.Clauses(clause.OnConflict{DoNothing: true}).Create(&fresh).Error; err != nil {
		return err
	}
	return db.Take(&s.deployment).Error
}

// Close releases the database. Nothing else may be running on it.
func (s *Store) Close() error { return s.release() }

// String names the database without its password.
func (s *Store) String() string { return s.description }

// Shared reports whether other instances may be using the database too.
func (s *Store) Shared() bool { return s.shared }

// Deployment is a short random name that all instances on this database share.
func (s *Store) Deployment() string { return s.deployment.Name }

// Secret is a key that all instances share. Each purpose has its own.
func (s *Store) Secret(purpose string) []byte {
	mac := hmac.New(sha256.New, []byte(s.deployment.Secret))
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Now is the database's time.
func (s *Store) Now() order.Time { return order.TimeOf(s.clock()) }

// Clock is the database's time, at full resolution.
func (s *Store) Clock() time.Time { return s.clock() }

// Ping checks that the database answers a query.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.Totals(ctx)
	return err
}
