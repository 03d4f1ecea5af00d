package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"
)

var (
	sqliteLapses  = among(lapseRedis, lapseEmbedded)
	eachDatabase  = among(lapseRedis, lapsePostgres, away(lapseMySQL, lapseMySQL.title, 0))
	distantLapses = among(away(lapsePostgres, "PostgreSQL", networkDelay), away(lapseMySQL, "MySQL", networkDelay))

	scenarios = []scenario{
		{name: "drain", title: drainTitle("SQLite"), run: drain, headline: closeRate,
			columns: among(pollingLoop, bareSQLite, lapseRedis, lapseEmbedded)},
		{name: "drain-postgres", title: drainTitle("PostgreSQL"), run: drain, headline: closeRate,
			columns: among(riverBest, riverTx, riverEmpty, barePostgres, lapsePostgres)},
		{name: "lateness", title: latenessTitle, run: lateness, headline: delayMetric(stampedLateness, "p99", 0),
			columns: among(pollingLoop, riverBest, bareSQLite, lapseRedis, lapseEmbedded, lapsePostgres)},
		{name: "creates", title: createsTitle, run: creates, headline: createRate, columns: among(ginHandler, lapseRedis)},
		{name: "busy-drain", title: busyTitle, run: busyDrain, columns: among(lapseRedis)},
		scaleScenario("scale", lapseRedis),
		scaleScenario("scale-embedded", lapseEmbedded),

		{name: "webhooks", title: webhooksTitle, run: webhookRate, columns: sqliteLapses, extra: true},
		{name: "webhook-lateness", title: webhookLatenessTitle, run: webhookLateness, columns: sqliteLapses, extra: true},
		{name: "receiver-down", title: receiverDownTitle, run: receiverDown, columns: sqliteLapses, extra: true},
		{name: "streams", title: streamsTitle, run: streams, columns: sqliteLapses, extra: true},
		{name: "console", title: consoleTitle, run: consolePages, columns: sqliteLapses, extra: true},
		{name: "import", title: importTitle, run: importFile, columns: sqliteLapses, extra: true},

		{name: "check-batches", title: checkBatchesTitle, run: checkBatches, columns: among(lapseRedis), extra: true},
		{name: "check-singles", title: checkSinglesTitle, run: checkSingles, extra: true,
			columns: among(lapseRedis, away(lapsePostgres, "Lapse, PostgreSQL 2 ms away", 2*time.Millisecond))},
		{name: "held", title: heldTitle, run: healthyAmongHeld, columns: among(lapseRedis), extra: true},
		{name: "network", title: networkTitle, run: acrossNetwork, columns: distantLapses, extra: true},
		{name: "instances", title: instancesTitle, run: manyInstances, columns: instanceColumns, extra: true},
		{name: "bulk", title: bulkTitle, run: bulkWrites, columns: distantLapses, extra: true},
		{name: "bytes", title: bytesTitle, run: largeData, columns: among(lapseRedis), extra: true},
		{name: "outage", title: outageTitle, run: databaseOutage, extra: true,
			columns: among(away(lapsePostgres, lapsePostgres.title, time.Microsecond, catchUpSetting))},
		{name: "catch-up", title: catchUpTitle, run: catchUpCost, columns: among(lapseRedis), extra: true},
		{name: "idle", title: idleTitle, run: idleRedis, columns: among(lapseRedis), extra: true},
		{name: "endpoints", title: endpointsTitle, run: threeEndpoints, columns: among(lapseRedis), extra: true},
		{name: "providers", title: providersTitle, run: providerBurst, columns: among(lapseRedis), extra: true},
		{name: "captured", title: openedTitle("capture: manual"), run: openedDrain("capture: manual"), columns: among(lapseRedis), extra: true},
		{name: "opened", title: openedTitle("capture: automatic"), run: openedDrain("capture: automatic"), columns: among(lapseRedis), extra: true},
		hotItemScenario("hot-item", 0, 1),
		hotItemScenario("hot-item-postgres", stockDistance, 1),
		hotItemScenario("hot-item-instances", stockDistance, 3),
		{name: "freeing", title: freeingTitle, run: freeing, columns: among(lapseRedis, lapsePostgres), extra: true},
		{name: "report", title: reportTitle, run: monthlyReport, columns: eachDatabase, extra: true},
		{name: "ledger", title: ledgerTitle, run: monthlyLedger, columns: eachDatabase, extra: true},
	}
)

// scenario is one workload. Each call of run starts the contender afresh,
// and fails unless its final state is right.
type scenario struct {
	name  string
	title func(options) string
	run   func(context.Context, *rig, contender) ([]figure, error)
	// columns are who takes part. The first is the base of the ratios.
	columns func(options) []contender
	// headline, if set, is drawn in the chart.
	headline metric
	// extra scenarios run only when named.
	extra bool
}

func among(columns ...contender) func(options) []contender {
	return func(options) []contender { return slices.Clone(columns) }
}

func (s scenario) String() string { return s.name }

// measure lets the contenders take turns, so that a slow spell of the machine falls on them all.
func (r *rig) measure(ctx context.Context, s scenario) ([]result, error) {
	able := slices.DeleteFunc(s.columns(r.options), func(c contender) bool { return !slices.Contains(names(r.contenders), c.name) })
	results := make([]result, len(able))
	for run := 1; run <= r.runs; run++ {
		for i, c := range able {
			log.Printf("%s: %s, run %d of %d", s, c.title, run, r.runs)
			runCtx, cancel := context.WithTimeout(ctx, r.timeout)
			figures, err := s.run(runCtx, r, c)
			cancel()
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", s, c, err)
			}
			for _, f := range figures {
				log.Printf("  %s: %s", f.name, f.format(f.value))
			}
			results[i] = result{c.title, c.role, append(results[i].runs, figures)}
		}
	}
	return results, nil
}
