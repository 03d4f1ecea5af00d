package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const reportSpan = 30 * 24 * time.Hour

func reportTitle(opts options) string {
	return fmt.Sprintf("A report on %s orders of 30 days, in two currencies and under two policies", grouped(float64(opts.stored), 0))
}

// withMonth starts Lapse on a month of orders. days is a query for that month, and the day after it.
func (r *rig) withMonth(ctx context.Context, c contender, use func(l *lapse, days string) error) error {
	return r.with(ctx, c, func(sys system) error {
		l, first := sys.(*lapse), time.Now().UTC().Truncate(24*time.Hour).Add(-reportSpan-48*time.Hour)
		if err := l.server.stop(); err != nil {
			return err
		}
		if err := l.withSQL(ctx, func(db *sql.DB) error { return storeMonth(ctx, db, first, r.stored) }); err != nil {
			return err
		}
		if err := l.startAgain(ctx, r.binary); err != nil {
			return err
		}
		return use(l, "from="+first.Format(time.DateOnly)+"&to="+first.Add(reportSpan).Format(time.DateOnly))
	})
}

func monthlyReport(ctx context.Context, r *rig, c contender) (figures []figure, err error) {
	err = r.withMonth(ctx, c, func(l *lapse, days string) error {
		path := "/v1/admin/report?" + days
		var times []float64
		report := func(ctx context.Context) error {
			began := time.Now()
			created, err := l.api.reportedOrders(ctx, path)
			if times = append(times, millis(time.Since(began))); err == nil && created != r.stored {
				err = fmt.Errorf("the report has %d orders", created)
			}
			return err
		}
		rest := func(ctx context.Context) error { return sleepUntil(ctx, time.Now().Add(max(r.duration, 2*payDelay))) }
		for i, phase := range []struct {
			name string
			work func(context.Context) error
		}{
			{"During the first report", report},
			{"With no report", rest},
			{"During one report after another", func(ctx context.Context) (err error) {
				for end := time.Now().Add(r.duration); err == nil && (len(times) == 1 || time.Now().Before(end)); {
					err = report(ctx)
				}
				return err
			}},
		} {
			shop, began := &buyers{api: l.api}, time.Now()
			if err := shop.during(ctx, began, r.buyers, i*1_000_000, phase.work); err != nil {
				return err
			}
			calls, err := shop.figures(began, time.Now())
			if err != nil {
				return err
			}
			for _, f := range calls[:2] {
				f.name = phase.name + ": " + f.name
				figures = append(figures, f)
			}
		}
		figures = slices.Concat([]figure{
			{metric{name: "First report, with no summaries yet", unit: "s", decimals: 1}, times[0] / 1000},
			{metric{name: "Later reports, median", unit: "ms"}, median(times[1:])},
			{metric{name: "Later reports, worst", unit: "ms"}, percentile(times[1:], 100)},
		}, figures)
		return nil
	})
	return figures, err
}

func (c client) reportedOrders(ctx context.Context, path string) (created int, err error) {
	c.http = http.DefaultClient // The first report may take longer than a call usually gets.
	report, err := get[struct {
		Days []struct{ Created struct{ Orders int } }
	}](ctx, c, path)
	for _, day := range report.Days {
		created += day.Created.Orders
	}
	return created, err
}

// storeMonth writes rows directly, as the API cannot pay an order in the past. Of each ten orders, six are
// paid, one is cancelled and three time out. One in ten of those is paid late, and one in six of the paid has a refund.
func storeMonth(ctx context.Context, db *sql.DB, first time.Time, n int) error {
	statements := []string{"CREATE TABLE numbers (n BIGINT NOT NULL)", "INSERT INTO numbers VALUES (0)"}
	for have := 1; have < n; have *= 2 {
		statements = append(statements, fmt.Sprintf("INSERT INTO numbers SELECT n + %d FROM numbers WHERE n + %[1]d < %d", have, n))
	}
	month := fmt.Sprintf(`(SELECT n, CONCAT('R-', 100000000 + n) AS id, n %% 10 AS kind, %d + n * %d AS created, n * 7919 %% 1331 * (n * 7919 %% 1331) AS took,
		CASE WHEN n %% 7 < 2 THEN 'EUR' ELSE 'CNY' END AS currency FROM numbers) AS generated_orders`, first.UnixMilli(), reportSpan.Milliseconds()/int64(n))
	const (
		status  = "CASE WHEN kind < 6 THEN 'paid' ELSE 'closed' END"
		ended   = "created + CASE WHEN kind <= 6 THEN took ELSE 1800000 END"
		events  = "INSERT INTO events (position, order_id, type, actor, occurred_at, notify, status, amount, expires_at, closes_at, version, revision) SELECT "
		through = ", 12900, created + 1800000, created + 1800000, "
	)
	statements = append(statements,
		`INSERT INTO orders (id, status, amount, expires_at, closes_at, currency, policy, created_at, paid_at, closed_at, close_reason, version, revision, updated_at, fingerprint, payment_check, check_failures)
		SELECT id, `+status+through+`currency, CASE WHEN n % 3 = 0 THEN 'wallet' ELSE 'card' END, created, CASE WHEN kind < 6 THEN `+ended+` END, CASE WHEN kind >= 6 THEN `+ended+` END,
		CASE WHEN kind = 6 THEN 'cancelled' WHEN kind > 6 THEN 'timeout' END, 2, 0, `+ended+`, 0, TRUE, 0 FROM `+month,
		events+"n + 1, id, 'order.created', 'api', created, FALSE, 'pending'"+through+"1, 0 FROM "+month,
		events+fmt.Sprint("n + ", n+1)+", id, CONCAT('order.', "+status+"), 'api', "+ended+", FALSE, "+status+through+"2, 0 FROM "+month,
		`INSERT INTO payments (order_id, payment_id, number, amount, currency, paid_at, received_at, outcome, flagged)
		SELECT id, id, 1, 12900, currency, created + took, `+ended+` + CASE WHEN kind < 6 THEN 0 ELSE took END, CASE WHEN kind < 6 THEN 'accepted' ELSE 'late' END, FALSE FROM `+month+" WHERE kind < 6 OR kind > 6 AND n % 100 < 10",
		`INSERT INTO refunds (order_id, number, id, payment_id, source, amount, currency, status, requested_at, finished_at, left_at)
		SELECT id, 1, 'return', id, 'person', 2900, currency, 'succeeded', created + 3600000, created + 3600000, created + 3600000 FROM `+month+" WHERE kind = 0",
		fmt.Sprint("UPDATE control SET feed_head = ", 2*n), "DROP TABLE numbers")
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return errors.Join(err, fmt.Errorf("in %.60s", statement))
		}
	}
	return nil
}
