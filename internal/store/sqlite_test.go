package store

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"gorm.io/gorm"

	"lapse/internal/engine"
	"lapse/internal/order"
)

func openFile(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), Options{URL: "sqlite:" + path})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// A query that scans or sorts a table is fast in every other test, and takes
// seconds on a million orders.
func TestSQLiteQueriesNeitherScanNorSort(t *testing.T) {
	s := openFile(t, filepath.Join(t.TempDir(), "lapse.db"))
	plans := 0
	explain := func(db *gorm.DB) {
		if db.DryRun {
			return
		}
		rows, err := db.Statement.ConnPool.QueryContext(t.Context(), "EXPLAIN QUERY PLAN "+db.Statement.SQL.String(), db.Statement.Vars...)
		if err != nil {
			t.Error(err)
			return
		}
		defer rows.Close()
		for plans++; rows.Next(); {
			var step string
			err := rows.Scan(new(int), new(int), new(int), &step)
			ownValues := strings.Contains(step, "VIRTUAL TABLE") || strings.HasSuffix(step, "VALUES CLAUSE")
			sumsTheHeld := step == "SCAN orders USING INDEX orders_held" && strings.Contains(db.Statement.SQL.String(), "SUM(") // That index has no others.
			scans := strings.HasPrefix(step, "SCAN") && !ownValues && !sumsTheHeld && step != "SCAN control" && step != "SCAN CONSTANT ROW"
			if err != nil || scans || strings.Contains(step, "TEMP B-TREE FOR ORDER BY") {
				t.Errorf("%s: %s, %v", db.Statement.SQL.String(), step, err)
			}
		}
		if err := rows.Err(); err != nil {
			t.Error(err)
		}
	}
	err := errors.Join(
		s.db.Reader.Callback().Query().After("gorm:query").Register("explain", explain),
		s.db.Writer.Callback().Query().After("gorm:query").Register("explain", explain),
		s.db.Writer.Callback().Update().After("gorm:update").Register("explain", explain),
		s.db.Writer.Callback().Row().After("gorm:row").Register("explain", explain),
		s.db.Writer.Callback().Raw().After("gorm:raw").Register("explain", explain))

	orders := engine.New(engine.Config{Store: s, Settings: order.Settings{DefaultTimeout: 1e12, Limits: order.Limits{PendingPerCustomer: 9}}, Committed: func([]order.Entry, []*order.Event) {}})
	defer orders.Stop()
	var creates, changes []order.Command
	for _, id := range strings.Split("abcdef", "") {
		creates = append(creates, order.Create{ID: id, Content: order.Content{Metadata: `{"a":1}`, Items: order.Items{{SKU: "tea", Quantity: 1}}}, CustomerID: "u"})
		charge := order.Charge{ChargeKey: order.ChargeKey{Provider: "pay", PaymentID: id}, Reference: id, OrderID: order.Text(id)}
		changes = append(changes, order.KeepUnmatched{Report: order.TradeReport{Charge: charge}}, order.AddTrade{ID: id, NewTrade: order.NewTrade{TradeKey: order.TradeKey{Provider: "pay", Reference: id}}})
		changes = append(changes, order.Pay{ID: id, PaymentID: id})
	}
	ctx, paging := t.Context(), order.Paging{After: order.Cursor{At: 5, Key: "a"}, Limit: 5}
	second := func(_ any, err error) error { return err }
	err = errors.Join(err, second(s.SetStock(ctx, []order.StockChange{{SKU: "tea", Total: 9, PerCustomer: new(int64(9))}})), orders.DoAll(ctx, creates)[0].Err, orders.DoAll(ctx, changes)[0].Err,
		second(s.Order(ctx, "a")), second(s.Counts(ctx)), second(s.Timeline(ctx, "a", paging)),
		second(s.Feed(ctx, order.FeedQuery{Types: []order.EventType{order.OrderPaid}, Limit: 5})),
		second(s.Orders(ctx, order.OrderQuery{CreatedFrom: 1, CreatedTo: 9, Paging: paging})),
		second(s.Orders(ctx, order.OrderQuery{Status: order.Paid, Paging: paging})),
		second(s.Orders(ctx, order.OrderQuery{Status: order.Paid, CustomerID: "u", Paging: paging})),
		second(s.Orders(ctx, order.OrderQuery{CloseReason: order.TimedOut, ClosedFrom: 1, ClosedTo: 9, Paging: paging})),
		second(s.Orders(ctx, order.OrderQuery{Confirmed: new(true), Paging: paging})),
		second(s.Orders(ctx, order.OrderQuery{SKU: "tea", Paging: paging})), second(s.Orders(ctx, order.OrderQuery{SKU: "tea", Status: order.Pending, Paging: paging})),
		second(s.AllStock(ctx, paging)), second(s.LateUnits(ctx, nil, order.ClosureHeld)), second(s.LateUnits(ctx, nil, order.ClosureOverdue)),
		second(s.TradesByReference(ctx, "a")), second(s.UnmatchedByReference(ctx, "a", 5)), second(s.ProvidersInPlay(ctx, []string{"a", "b"})),
		second(s.Closures(ctx, order.ClosureQuery{Paging: paging})),
		second(s.Closures(ctx, order.ClosureQuery{State: order.ClosureOverdue, Paging: paging})),
		second(s.Closures(ctx, order.ClosureQuery{State: order.ClosureHeld, Paging: paging})),
		second(s.Payments(ctx, order.PaymentQuery{Flagged: new(true), Paging: paging})),
		second(s.UnmatchedPayments(ctx, order.UnmatchedQuery{NamesOrder: true, Paging: paging})), second(s.UnknownTrades(ctx, paging)),
		second(s.FindTrade(ctx, order.TradeKey{Provider: "pay", Reference: "x"}, "y")), second(s.FailingTrades(ctx, "pay", "a", 5)), s.PruneCharges(ctx, 9),
		second(s.Ledger(ctx, order.LedgerQuery{Before: 9, Provider: "pay", Paging: paging})), second(s.Refunds(ctx, "a", paging)),
		second(s.UnmatchedWithTrades(ctx, "pay", 9)),
		second(s.DueOrders(ctx, DueQuery{After: order.Entry{Due: 1}, DueBy: 9, Limit: 5})))
	if err != nil || plans < 15 {
		t.Errorf("%d plans were checked: %v", plans, err)
	}
}
