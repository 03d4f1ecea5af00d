package app

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"
)

// newThrowaway returns the URL of a SQLite database in a new directory, which remove deletes.
func newThrowaway() (url string, remove func(), err error) {
	dir, err := os.MkdirTemp("", "lapse-throwaway-")
	if err != nil {
		return "", nil, fmt.Errorf("cannot make a throwaway database: %w", err)
	}
	return "sqlite:" + filepath.Join(dir, "lapse.db"), func() { _ = os.RemoveAll(dir) }, nil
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
