package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// slowCommit stands for a synchronous replica.
const slowCommit = 2 * time.Millisecond

var (
	instanceCounts = []int{1, 3, 6}
	callerCounts   = []int{64, 256, 2000}
)

func instancesTitle(options) string { return "Creates by the number of instances and of callers" }

func instanceColumns(options) []contender {
	slow := away(lapsePostgres, fmt.Sprintf("%s away, commits of %s", networkDelay, slowCommit), networkDelay)
	start := slow.start
	slow.start = func(ctx context.Context, r *rig, dir string) (system, error) {
		sys, err := start(ctx, r, dir)
		if err == nil {
			err = sys.(*lapse).delayCommits(ctx, r)
		}
		return sys, err
	}
	// The first column goes through the relay too, as that takes CPU time.
	return []contender{away(lapsePostgres, "PostgreSQL, no delay", time.Microsecond), away(lapsePostgres, fmt.Sprint(networkDelay, " away"), networkDelay), slow}
}

// delayCommits has PostgreSQL wait before each flush, with all locks held, as it would for a replica.
func (l *lapse) delayCommits(ctx context.Context, r *rig) error {
	name := l.database.URL[strings.LastIndex(l.database.URL, "/")+1:]
	for _, setting := range []string{"commit_siblings = 0", fmt.Sprint("commit_delay = ", slowCommit.Microseconds())} {
		if _, err := l.database.SQL.ExecContext(ctx, "ALTER DATABASE "+name+" SET "+setting); err != nil {
			return err
		}
	}
	if err := l.server.stop(); err != nil {
		return err
	}
	return l.startAgain(ctx, r.binary)
}

// manyInstances also says where the time goes: to the cores, or to waiting for the control row.
func manyInstances(ctx context.Context, r *rig, c contender) (figures []figure, err error) {
	for _, instances := range instanceCounts {
		err := r.with(ctx, c, func(sys system) error {
			l, serial := sys.(*lapse), 0
			urls, err := l.scaleTo(ctx, r, instances)
			create := func(callers, n int) (flooded, error) {
				serial += n
				return flood(ctx, urls, min(callers, n), makeOrdersFrom(serial-n, n, time.Now().Add(farOff), time.Millisecond))
			}
			if err == nil {
				_, err = create(callerCounts[1], r.scaled(3000)) // fills the caches of statements
			}
			for i := 0; i < len(callerCounts) && err == nil; i++ {
				var sent flooded
				callers, n := callerCounts[i], r.scaled(min(60*callerCounts[i], 30_000))
				busy, waiting := watchCores(), l.watchLockWaits(ctx)
				sent, err = create(callers, n)
				name := fmt.Sprintf("%d instance(s), %d callers: ", instances, callers)
				figures = append(figures,
					figure{metric{name: name + "creates per second", ratio: timesAsHigh}, float64(n) / sent.took.Seconds()},
					figure{metric{name: name + "reply, p50", unit: "ms"}, median(sent.times)},
					figure{metric{name: name + "cores in use", unit: "%"}, 100 * busy()},
					figure{metric{name: name + "transactions waiting for a lock", decimals: 1}, waiting()})
			}
			if err != nil {
				return err
			}
			return l.expectPending(ctx, serial)
		})
		if err != nil {
			return nil, err
		}
	}
	return figures, nil
}

// watchCores gives the share of the machine's time that was not idle. It is zero where there is no /proc.
func watchCores() (stop func() float64) {
	read := func() (idle, all float64) {
		stat, _ := os.ReadFile("/proc/stat")
		total, _, _ := strings.Cut(string(stat), "\n")
		for i, field := range strings.Fields(total) {
			ticks, _ := strconv.ParseFloat(field, 64)
			if all += ticks; i == 4 || i == 5 {
				idle += ticks
			}
		}
		return idle, all
	}
	idleBefore, allBefore := read()
	return func() float64 {
		idle, all := read()
		return (all - allBefore - (idle - idleBefore)) / max(1, all-allBefore)
	}
}

// watchLockWaits gives how many transactions were waiting, on average. Creates share no row but the control row.
func (l *lapse) watchLockWaits(ctx context.Context) (stop func() float64) {
	ctx, cancel := context.WithCancel(ctx)
	average := make(chan float64)
	go func() {
		var sum, samples, waiting float64
		for l.database.SQL.QueryRowContext(ctx, "SELECT count(*) FROM pg_locks WHERE NOT granted").Scan(&waiting) == nil {
			sum, samples = sum+waiting, samples+1
			time.Sleep(37 * time.Millisecond)
		}
		average <- sum / max(1, samples)
	}()
	return func() float64 {
		cancel()
		return <-average
	}
}
