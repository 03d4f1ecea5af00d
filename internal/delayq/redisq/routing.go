package redisq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// probeGap is how often a failing Cluster master is probed, and its replacement looked for.
const probeGap = 200 * time.Millisecond

// exchange is the commands for one server.
type exchange struct {
	pipe   redis.Pipeliner
	master string // its address on a Cluster, and otherwise empty
	key    string // one of the keys
	err    error
}

// pipeline sends the commands that fill adds for each shard, in one exchange with each server, and returns
// the first error. It does not call fill for a shard whose master is known to be failing.
//
// go-redis could split a Cluster pipeline itself, but would wait for a hung master every time.
func (q *Queue) pipeline(ctx context.Context, shards []shardID, fill func(redis.Pipeliner, shardID)) error {
	limited, cancel := context.WithTimeout(ctx, exchangeTimeout)
	defer cancel()
	var failure error
	var exchanges []*exchange
	for _, shard := range shards {
		key := q.key(shard)
		master, err := q.masters.find(limited, key)
		if errors.Is(err, errNoSlotMap) {
			return err
		}
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		i := slices.IndexFunc(exchanges, func(e *exchange) bool { return e.master == master })
		if i < 0 {
			i, exchanges = len(exchanges), append(exchanges, &exchange{pipe: q.client.Pipeline(), master: master, key: key})
		}
		fill(exchanges[i].pipe, shard)
	}

	var others sync.WaitGroup
	for i, e := range exchanges {
		if i < len(exchanges)-1 {
			others.Go(func() { e.send(limited) })
		} else {
			e.send(limited)
		}
	}
	others.Wait()
	for _, e := range exchanges {
		failure = cmp.Or(failure, e.err)
		// A caller's shorter deadline says nothing about the server.
		if e.master != "" && isOutage(e.err) && !hasEnded(ctx) {
			q.masters.setAside(e.master, e.key, e.err)
		}
	}
	return failure
}

func (e *exchange) send(ctx context.Context) {
	commands := e.pipe.Cmds()
	if _, e.err = e.pipe.Exec(ctx); e.err == nil {
		return
	}
	failed := slices.IndexFunc(commands, func(command redis.Cmder) bool { return command.Err() != nil })
	if failed < 0 {
		// A refused login leaves the commands looking as if they had worked.
		for _, command := range commands {
			command.SetErr(e.err)
		}
	} else if strings.Contains(e.err.Error(), "WRONGTYPE") { // Redis 6.2 puts words of its own before a script's error.
		e.err = fmt.Errorf("the key %v is not a sorted set; delete it: %w", keyOf(commands[failed]), e.err)
	}
}

func keyOf(command redis.Cmder) any {
	if command.Name() == "eval" {
		return command.Args()[3]
	}
	return command.Args()[1]
}

// hasEnded also holds in the instant after a socket saw the deadline, and before the context does.
func hasEnded(ctx context.Context) bool {
	deadline, limited := ctx.Deadline()
	return ctx.Err() != nil || limited && !time.Now().Before(deadline)
}

// isOutage tells a server that cannot serve from one that refuses a command, which costs no time.
func isOutage(err error) bool {
	_, answered := errors.AsType[redis.Error](err)
	return err != nil && (!answered || redis.IsClusterDownError(err) || redis.IsLoadingError(err))
}

var errNoSlotMap = errors.New("cannot read the cluster's slots")

// clusterMasters keeps calls away from failing masters, and probes those in the background.
type clusterMasters struct {
	client *redis.ClusterClient // nil for other topologies, where there is no healthy rest to protect
	open   context.Context
	stop   context.CancelFunc
	probes sync.WaitGroup

	mu      sync.Mutex
	failing map[string]error // by address
}

func newClusterMasters(client redis.UniversalClient) *clusterMasters {
	m := &clusterMasters{failing: map[string]error{}}
	m.client, _ = client.(*redis.ClusterClient)
	m.open, m.stop = context.WithCancel(context.Background())
	return m
}

// find returns the address of the master that serves key, or why it should not be asked.
func (m *clusterMasters) find(ctx context.Context, key string) (string, error) {
	if m.client == nil {
		return "", nil
	}
	master, err := m.client.MasterForKey(ctx, key)
	if errors.Is(err, redis.ErrClusterTopologyUnhealthy) {
		m.client.ReloadState(ctx)
		return "", err
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w", errNoSlotMap, err)
	}
	address := master.Options().Addr
	m.mu.Lock()
	defer m.mu.Unlock()
	return address, m.failing[address]
}

// setAside skips a master until it serves key again, or another does.
func (m *clusterMasters) setAside(address, key string, cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.failing[address] != nil || m.open.Err() != nil {
		return
	}
	m.failing[address] = fmt.Errorf("the master %s is failing: %w", address, cause)
	m.probes.Go(func() {
		for !m.isServed(address, key) {
			select {
			case <-time.After(probeGap):
			case <-m.open.Done():
				return
			}
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.failing, address)
	})
}

func (m *clusterMasters) isServed(address, key string) bool {
	ctx, cancel := context.WithTimeout(m.open, exchangeTimeout)
	defer cancel()
	// A lost master sends no redirect, so nothing else would show that its replica was promoted.
	m.client.ReloadState(ctx)
	master, err := m.client.MasterForKey(ctx, key)
	return err == nil && (master.Options().Addr != address || !isOutage(master.ZCard(ctx, key).Err()))
}

func (m *clusterMasters) close() {
	m.mu.Lock()
	m.stop()
	m.mu.Unlock()
	m.probes.Wait()
}
