// Command bench measures Lapse beside what a Go shop would otherwise build, in
// one run on one machine, and prints the figures as Markdown.
//
//	go run -C bench . [flags] [scenario...]
//
// To extend it, add a file and a row to [scenarios] or [contenders].
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

const defaultOrders = 100_000

// options is what the command line asks for.
type options struct {
	scenarios  []scenario
	contenders []contender
	runs       int
	orders     int
	slowOrders int
	pending    int
	buyers     int
	rate       int
	streams    int
	stored     int
	rows       int
	duration   time.Duration
	timeout    time.Duration
	dir        string
	chart      string
}

func main() {
	becomeGinShopIfAsked()
	log.SetFlags(log.Ltime)
	opts, err := parseOptions(os.Args[1:])
	if err == nil {
		err = run(opts, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(opts options, out io.Writer) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	err := measureAll(ctx, opts, out)
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

func measureAll(ctx context.Context, opts options, out io.Writer) (err error) {
	rig, err := newRig(ctx, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rig.close()) }()

	machine, err := describeMachine(ctx, rig.dir)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(out, "%s\n%s Ratios compare with the first column.\n", machine, opts.method()); err != nil {
		return err
	}
	var panels []panel
	for _, s := range opts.scenarios {
		began := time.Now()
		results, err := rig.measure(ctx, s)
		if err != nil {
			return err
		}
		if len(results) == 0 {
			log.Printf("%s: skipped, as none of its contenders was chosen", s)
			continue
		}
		if _, err := fmt.Fprintf(out, "\n### %s\n\n%s", s.title(opts), table(results)); err != nil {
			return err
		}
		log.Printf("%s: took %.0f s", s, time.Since(began).Seconds())
		if opts.chart == "" || s.headline == (metric{}) {
			continue
		}
		// It is drawn anew each time, so that a later failure loses nothing.
		panels = append(panels, panel{s.title(opts), s.headline, results})
		if err := os.WriteFile(opts.chart, []byte(chart(panels, opts.method())), 0o644); err != nil {
			return err
		}
	}
	for _, server := range []*databaseServer{rig.postgres, rig.mysql} {
		if server.version != "" && err == nil {
			_, err = fmt.Fprintf(out, "\nThe %s server was %s, and synced every commit.\n", server.kind, server.version)
		}
	}
	return err
}

func (o options) method() string {
	text := fmt.Sprintf("Medians of %d run(s) on %d CPUs, each verified.", o.runs, runtime.NumCPU())
	if o.ordersFor(pollingLoop) < o.orders {
		text += fmt.Sprintf(" Peers that commit once per order get %s orders, as their rate is flat.", grouped(float64(o.slowOrders), 0))
	}
	return text
}

func parseOptions(args []string) (opts options, err error) {
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.IntVar(&opts.runs, "runs", 3, "runs of each contender in each scenario; the median is reported")
	flags.IntVar(&opts.orders, "orders", defaultOrders, "drains, creates, webhooks, receiver-down: how many orders; the production scenarios scale with it")
	flags.IntVar(&opts.slowOrders, "slow-orders", 10_000, "fewer orders for the peers that commit once per order; 0 gives them -orders too")
	flags.IntVar(&opts.pending, "pending", 1_000_000, "scale: pending orders in the large store; the small one has a hundredth")
	flags.IntVar(&opts.buyers, "buyers", 200, "busy-drain, scale: orders created and paid per second")
	flags.StringVar(&opts.chart, "chart", "", "write an SVG chart of the drains, lateness and creates to this `file`, relative to bench/")
	flags.IntVar(&opts.rate, "rate", 500, "lateness, scale, webhook-lateness: closes per second")
	flags.DurationVar(&opts.duration, "duration", 5*time.Second, "lateness, scale, webhook-lateness: how long orders keep falling due, and the idle time")
	flags.IntVar(&opts.streams, "streams", 5000, "streams: how many to hold open")
	flags.IntVar(&opts.stored, "stored", 1_000_000, "console, report, ledger: orders in the database; a million need a longer -timeout")
	flags.IntVar(&opts.rows, "rows", 1_000_000, "import: rows in the file")
	flags.DurationVar(&opts.timeout, "timeout", 10*time.Minute, "limit on a single run")
	flags.StringVar(&opts.dir, "dir", "", "where to make the temporary directory, on a real disk (default: the user's cache directory)")
	only := flags.String("contenders", strings.Join(names(contenders), ","), "which to run, of those that a scenario has")
	usual := slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return s.extra })
	flags.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: go run -C bench . [flags] [scenario...]\nScenarios: %s\nDefault: %s\n",
			strings.Join(names(scenarios), ", "), strings.Join(names(usual), ", "))
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	if min(opts.runs, opts.orders, opts.rate, opts.streams, opts.buyers, opts.rows, opts.steadyOrders()) < 1 || opts.timeout <= 0 {
		return opts, errors.New("-runs, -orders, -rate, -streams, -buyers, -rows, -duration and -timeout must be above zero, and give at least one order")
	}
	if opts.pending < smallScale || opts.slowOrders < 0 {
		return opts, fmt.Errorf("-pending must be at least %d, and -slow-orders at least 0", smallScale)
	}
	if opts.stored < mixPeriod {
		return opts, fmt.Errorf("-stored must be at least %d", mixPeriod)
	}
	if opts.scenarios, err = pick("scenario", scenarios, flags.Args()); err != nil {
		return opts, err
	}
	if flags.NArg() == 0 {
		opts.scenarios = usual
	}
	opts.contenders, err = pick("contender", contenders, strings.Split(*only, ","))
	return opts, err
}

// pick returns the named rows of a table, or all of them if none is named.
func pick[T fmt.Stringer](kind string, all []T, wanted []string) ([]T, error) {
	if len(wanted) == 0 {
		return all, nil
	}
	known := names(all)
	picked := make([]T, len(wanted))
	for i, name := range wanted {
		at := slices.Index(known, name)
		if at < 0 {
			return nil, fmt.Errorf("unknown %s %q: choose from %s", kind, name, strings.Join(known, ", "))
		}
		picked[i] = all[at]
	}
	return picked, nil
}

func names[T fmt.Stringer](rows []T) []string {
	all := make([]string, len(rows))
	for i, row := range rows {
		all[i] = row.String()
	}
	return all
}
