package report_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"lapse/internal/engine"
	"lapse/internal/input"
	"lapse/internal/ops/report"
	"lapse/internal/order"
	"lapse/internal/store"
	"lapse/internal/store/storetest"
	"lapse/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.RunSharingServers(m)) }

// shop writes orders at any time that it likes, on every database.
type shop struct {
	*testing.T
	db *store.Store
}

func onEach(t *testing.T, test func(s shop)) {
	storetest.OnEach(t, func(t *testing.T, url string) { test(shop{t, storetest.OpenWith(t, store.Options{URL: url})}) })
}

// at is a [engine.Store] whose transactions all happen at one time.
type at struct {
	*store.Store
	now order.Time
}

func (a at) Update(ctx context.Context, batch order.Batch, decide func(order.Snapshot) order.Changes) error {
	return a.Store.Update(ctx, batch, func(s order.Snapshot) order.Changes { s.Now = a.now; return decide(s) })
}

func (s shop) do(when time.Time, commands ...order.Command) {
	s.Helper()
	service := engine.New(engine.Config{
		Settings: order.Settings{Policies: order.Policies{"card": {}}, Providers: map[order.Provider]order.ProviderRules{"pay": {}}},
		Store:    at{s.db, order.TimeOf(when)}, Committed: func([]order.Entry, []*order.Event) {},
	})
	defer service.Stop()
	for _, result := range service.DoAll(s.Context(), commands) {
		if result.Err != nil || result.Refusal != nil && !result.Changed() {
			s.Fatal(result.Err, result.Refusal)
		}
	}
}

func create(id string, amount int64) order.Create {
	return order.Create{ID: id, Amount: amount, Currency: "EUR", Terms: order.Terms{Expires: order.When{After: 30 * time.Minute}}}
}

func (s shop) report(query string) report.Report {
	s.Helper()
	q, err := report.ReadQuery(input.ReadQuery(query), s.db.Now())
	if err != nil {
		s.Fatal(err)
	}
	r, err := new(report.Queue).Build(s.Context(), s.db, q)
	if err != nil {
		s.Fatal(err)
	}
	return r
}

// expect compares a value's JSON, without its names and punctuation.
func (s shop) expect(value any, want string) {
	s.Helper()
	text, err := json.Marshal(value)
	if got := strings.Join(strings.Fields(notValues.ReplaceAllString(string(text), " ")), " "); err != nil || got != strings.Join(strings.Fields(want), " ") {
		s.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

var notValues = regexp.MustCompile(`"\w+":|[][{}",]`)

var noon = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return noon.Add(time.Duration(n) * time.Minute) }

func TestAWorkedCase(t *testing.T) {
	onEach(t, func(s shop) {
		reminded, foreign := create("paid in 25", 2), create("foreign", 7)
		reminded.RemindBefore, foreign.Currency, foreign.Policy = []order.Reminder{{Label: "10m", Before: 10 * time.Minute}}, "JPY", "card"
		s.do(noon, create("paid in 4", 1), reminded, create("found", 4), create("gone", 8), create("late", 16), create("accepted", 32), create("short", 64),
			create("cancelled", 128), create("on delivery", 256), order.Confirm{ID: "on delivery"}, create("open", 512), foreign)
		s.expect(s.report("from=2026-03-10&to=2026-03-10&currency=eur").Days, "2026-03-10 EUR  10 1023  0 0  0 0  0 0  10 1023  0 0 0")

		s.do(minute(4), order.Pay{ID: "paid in 4", PaymentID: "p"})
		s.do(minute(20), order.FireTimers{ID: "paid in 25"}, order.Cancel{ID: "cancelled", Note: `"check":"paid"`})
		s.do(minute(25), order.Pay{ID: "paid in 25", PaymentID: "p"})
		found := order.FinishCheck{Asked: order.Order{ID: "found"}, Answer: order.Answer{Verdict: order.VerdictPaid, Payment: order.Pay{PaymentID: "p", PaidAt: order.TimeOf(minute(10))}}}
		s.do(minute(30), found, order.Expire{ID: "gone"}, order.Expire{ID: "late"}, order.Expire{ID: "accepted"}, order.Expire{ID: "short"})
		s.do(minute(40), order.Pay{ID: "late", PaymentID: "p", PaidAt: order.TimeOf(minute(29))},
			order.Pay{ID: "short", PaymentID: "p", Amount: new(int64(1))}, order.Pay{ID: "cancelled", PaymentID: "p"})
		s.do(minute(90), order.Pay{ID: "accepted", PaymentID: "p"}, order.Resolve{ID: "accepted", PaymentID: "p", Resolution: order.ResolutionAccepted})
		s.do(minute(3000), order.Pay{ID: "on delivery", PaymentID: "p"})

		for range 2 { // The second comes from the summaries.
			r := s.report("from=2026-03-10&to=2026-03-10")
			// created, paid, timed out, cancelled, pending, charged, refunded, kept, found paid, paid after a reminder
			s.expect(r.Totals, "EUR null  10 1023  5 295  3 88  1 128  1 512  440 0 440  1 4  1 2    JPY card  1 7  0 0  0 0  0 0  1 7  0 0 0  0 0  0 0")
			s.expect(slices.DeleteFunc(r.TimeToPay, func(t report.TimeToPay) bool { return t.Paid.Orders+t.Late.Orders == 0 }),
				"EUR 300000 1 1 0 0   EUR 600000 1 4 0 0   EUR 1800000 1 2 0 0   EUR 2700000 0 0 1 16   EUR 7200000 0 0 1 32")
			// Four timed out after 30 minutes. At 15 they free 4×15 minutes, "paid in 25" 10, and "cancelled" 5.
			s.expect(r.OtherTimeouts[6], "EUR 900000  1 2  0 0  1.25")
			s.expect(r.OtherTimeouts[8], "EUR 1800000  0 0  0 0  0")
			// At 60, three wait 30 minutes more, and "late" 10.
			s.expect(r.OtherTimeouts[10], "EUR 3600000  0 0  1 16  -1.67")
		}
		s.expect(s.report("from=2026-03-10&to=2026-03-10&policy=card").Days, "2026-03-10 JPY  1 7  0 0  0 0  0 0  1 7  0 0 0")
	})
}

func TestAnOrdersHistoryIsJudgedByItsFirstTimeout(t *testing.T) {
	const id = "A"
	pay := func(paymentID string, amount int64) order.Pay {
		return order.Pay{ID: id, PaymentID: paymentID, Amount: &amount}
	}
	accept := order.Resolve{ID: id, PaymentID: "p", Resolution: order.ResolutionAccepted}
	expire, reopen := order.Expire{ID: id}, order.Reopen{ID: id, Expires: order.When{After: 7 * 24 * time.Hour}}
	found := func(at order.Time) order.Command {
		return order.FinishCheck{Asked: order.Order{ID: id}, Answer: order.Answer{Verdict: order.VerdictPaid, Payment: order.Pay{PaymentID: "p", PaidAt: at}}}
	}
	for i, c := range []struct {
		terms func(*order.Terms)
		steps map[int][]order.Command // by minute
		// lost and hours freed at 30 minutes, kept at 60, and paid after a reminder
		want string
	}{
		{nil, map[int][]order.Command{30: {expire}, 40: {pay("p", 100), reopen, accept}}, "0 0  1  0"},
		{nil, map[int][]order.Command{30: {expire}, 900: {reopen, pay("p", 100)}}, "0 0  0  0"},
		{nil, map[int][]order.Command{30: {expire}, 40: {pay("p", 50), accept}}, "0 0  0  0"},
		{nil, map[int][]order.Command{30: {expire}, 40: {pay("p", 200)}}, "0 0  0  0"},
		{func(t *order.Terms) { t.PartPayments = new(true) }, map[int][]order.Command{30: {expire}, 40: {pay("p", 50), pay("q", 50)}}, "0 0  1  0"},
		{func(t *order.Terms) { t.Grace = new(30 * time.Minute) }, map[int][]order.Command{60: {expire}}, "0 0.5  0  0"},
		{nil, map[int][]order.Command{31: {found(0)}}, "0 0  0  0"},
		{func(t *order.Terms) { t.RemindBefore = []order.Reminder{{Label: "10m", Before: 10 * time.Minute}} },
			map[int][]order.Command{20: {order.FireTimers{ID: id}}, 30: {found(order.TimeOf(noon))}}, "0 0  0  0"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			onEach(t, func(s shop) {
				command := create(id, 100)
				if c.terms != nil {
					c.terms(&command.Terms)
				}
				s.do(noon, command)
				for _, at := range slices.Sorted(maps.Keys(c.steps)) {
					s.do(minute(at), c.steps[at]...)
				}
				r := s.report("from=2026-03-10&to=2026-03-10")
				s.expect([]any{r.OtherTimeouts[8].Lost.Orders, r.OtherTimeouts[8].StockHoursFreed, r.OtherTimeouts[10].Kept.Orders, r.Totals[0].PaidAfterReminder.Orders}, c.want)
			})
		})
	}
}

func TestDaysFollowTheZoneThroughAClockChange(t *testing.T) {
	onEach(t, func(s shop) {
		for i, created := range []string{
			"2026-03-28T22:59:59.999Z", "2026-03-28T23:00:00Z", "2026-03-29T21:59:59.999Z", "2026-03-29T22:00:00Z", // Berlin's day of 23 hours
			"2026-10-24T22:00:00Z", "2026-10-25T22:59:59.999Z", "2026-10-25T23:00:00Z", // and that of 25
			"2026-03-29T18:14:59.999Z", "2026-03-29T18:15:00Z", // midnight in Kathmandu
		} {
			when, _ := time.Parse(time.RFC3339, created)
			s.do(when, create(created, 1<<i))
		}
		for query, want := range map[string]string{
			"from=2026-03-29&to=2026-10-25&timezone=Europe/Berlin":                "2026-03-29 390 2026-03-30 8 2026-10-25 48",
			"from=2026-03-29&to=2026-03-30&timezone=Asia/Kathmandu":               "2026-03-29 131 2026-03-30 268",
			"from=2026-03-28&to=2026-03-28&timezone=" + url.QueryEscape("-12:00"): "2026-03-28 3",
		} {
			var days []any
			for _, day := range s.report(query).Days {
				days = append(days, day.Date, day.Created.Amount)
			}
			s.expect(days, want)
		}
	})
}

func TestSumsPassSixtyFourBitsAndAPage(t *testing.T) {
	onEach(t, func(s shop) {
		var commands []order.Command
		for i := range 5100 {
			commands = append(commands, create(fmt.Sprint(i), input.MaxAmount))
		}
		s.do(noon, commands...)
		if err := report.Prepare(s.Context(), s.db); err != nil {
			s.Fatal(err)
		}
		if periods, err := s.db.Reports.Periods(s.Context(), 0, s.db.Now()); err != nil || len(periods) != 1 || periods[0].Summary == "" {
			s.Errorf("prepared are %+v, %v", periods, err)
		}
		s.expect(s.report("from=2026-03-10&to=2026-03-10").Days[0].Created, "5100 45936716199179054100")
	})
}

func TestASummaryThatWasOvertakenIsNotKept(t *testing.T) {
	onEach(t, func(s shop) {
		s.do(noon, create("A", 1))
		s.report("from=2026-03-10&to=2026-03-10")
		outdated, err := s.db.Reports.Periods(s.Context(), 0, s.db.Now())
		s.do(noon, order.Cancel{ID: "A"})
		s.report("from=2026-03-10&to=2026-03-10")
		if err := errors.Join(err, s.db.Reports.SaveSummaries(s.Context(), outdated)); err != nil {
			s.Fatal(err)
		}
		s.expect(s.report("from=2026-03-10&to=2026-03-10").Days[0].Cancelled, "1 1")
	})
}

func TestAReportSaysWhenRetentionHasCutIt(t *testing.T) {
	onEach(t, func(s shop) {
		s.do(noon, create("old", 1), order.Cancel{ID: "old"}, create("open", 2))
		s.do(noon.AddDate(0, 0, 1), create("new", 4), order.Cancel{ID: "new"})
		expect := func(from, want string) {
			r := s.report("to=2026-03-11&from=" + from)
			s.expect([]any{r.CutByRetention, r.Totals[0].Created}, want)
		}
		expect("2026-03-10", "false 3 7")
		if _, err := s.db.Prune(s.Context(), order.TimeOf(minute(1))); err != nil {
			s.Fatal(err)
		}
		expect("2026-03-10", "true 2 6")
		expect("2026-03-11", "false 1 4")
	})
}

func TestABadQueryNamesItsCause(t *testing.T) {
	for query, want := range map[string]string{
		"from=2026-02-30": "from: must be a date", "to=yesterday": "to: must be a date", "from=2026-03-11": "from: is after to", "from=2001-01-01": "over 3,660 days",
		"timezone=Mars/Base": "timezone: must be a zone", "timezone=-05:07": "quarters of an hour", "zone=UTC": "zone: is unknown",
	} {
		if _, err := report.ReadQuery(input.ReadQuery(query), order.TimeOf(noon)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", query, err, want)
		}
	}
}
