package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"lapse/internal/testenv"
)

func TestMain(m *testing.M) {
	becomeGinShopIfAsked()
	os.Exit(m.Run())
}

// Each run verifies its own final state, so this holds every contender to the work.
func TestEveryScenarioRuns(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "redis-server", "redis-server")
	binary := filepath.Join(t.TempDir(), "lapse")
	if err := buildServer(t.Context(), binary); err != nil {
		t.Fatal(err)
	}
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			r := rigIn(t.TempDir(), options{
				contenders: contenders, runs: 1, timeout: 2 * time.Minute, orders: 200, slowOrders: 50, pending: 2 * smallScale,
				rate: 500, buyers: 500, duration: 100 * time.Millisecond, streams: 20, rows: 100, stored: 2 * mixPeriod,
			})
			r.binary = binary
			t.Cleanup(func() { _ = r.close() })
			columns := s.columns(r.options)
			if slices.Contains(names(columns), lapsePostgres.name) {
				requirePostgres(t)
			}
			if slices.Contains(names(columns), lapseMySQL.name) {
				testenv.Require(t, "mariadb-install-db", "mariadb-server")
			}
			results, err := r.measure(t.Context(), s)
			if err != nil || len(results) != len(columns) {
				t.Fatalf("got %d columns and %v, want %d", len(results), err, len(columns))
			}
			for _, result := range results {
				if _, measured := result.median(s.headline); !measured && s.headline != (metric{}) {
					t.Errorf("%s has no %q for the chart", result.title, s.headline.name)
				}
			}
			if left, err := os.ReadDir(r.dir); err != nil || len(left) > len(r.stores) {
				t.Errorf("left behind: %v, %v", left, err)
			}
		})
	}
}

// stalling is a system that, if stuck, gets through half of its orders and no further.
type stalling struct {
	system
	stuck   bool
	stopped bool
}

func (s *stalling) load(ctx context.Context, orders []order) (int, error) {
	if s.stuck {
		<-ctx.Done()
		return len(orders) / 2, ctx.Err()
	}
	return len(orders), nil
}

func (s *stalling) stop() error {
	s.stopped = true
	return nil
}

func TestALoadThatOverrunsStartsOverWithMoreTime(t *testing.T) {
	t.Parallel()
	var started []*stalling
	var lastStart time.Time
	slowAtFirst := contender{name: "stalling", start: func(context.Context, *rig, string) (system, error) {
		started, lastStart = append(started, &stalling{stuck: len(started) == 0}), time.Now()
		return started[len(started)-1], nil
	}}
	err := rigIn(t.TempDir(), options{}).withOrders(t.Context(), slowAtFirst, 100, 0, func(sys system, orders []order) error {
		// Half took a second, so all need two.
		if lead := orders[0].ExpiresAt.Sub(lastStart); sys == started[0] || lead < 2*time.Second+quiet {
			t.Errorf("attempt %d was used, with %s to create", len(started), lead)
		}
		return nil
	})
	if err != nil || len(started) != 2 || !started[0].stopped || !started[1].stopped {
		t.Errorf("got %v after %d attempts, want two, both stopped", err, len(started))
	}
}

func requirePostgres(t *testing.T) {
	t.Helper()
	testenv.RequireFile(t, "/usr/lib/postgresql/*/bin/postgres", "postgresql")
	if inMemory(os.TempDir()) {
		t.Skip("the benchmark refuses a PostgreSQL in memory: set TMPDIR to a directory on disk")
	}
}
