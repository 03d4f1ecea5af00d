package app

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"lapse/internal/config"
)

// onThrowaway calls run with a new SQLite database, and deletes that afterwards.
func (s Server) onThrowaway(ctx context.Context, flags config.Flags, run func(Server, context.Context, config.Flags) error) error {
	dir, err := os.MkdirTemp("", "lapse-throwaway-")
	if err != nil {
		return fmt.Errorf("cannot make a throwaway database: %w", err)
	}
	defer os.RemoveAll(dir)
	s.throwaway, flags.DatabaseURL = true, "sqlite:"+filepath.Join(dir, "lapse.db")
	return run(s, ctx, flags)
}

// emptyQueue leaves nothing of a throwaway database in Redis.
func (in *instance) emptyQueue() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, topic := range in.worker.Topics() {
		// A Redis that is down keeps a few entries, which nothing will ever read.
		entries, _ := in.queue.Peek(ctx, topic.Name, math.MaxInt32)
		for i := range entries {
			entries[i].Due = 0
		}
		_ = in.queue.Schedule(ctx, entries)
	}
}
