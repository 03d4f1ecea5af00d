package store

import (
	"cmp"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"lapse/internal/order"
)

const (
	// batchBytes is how much content, and how many timers, trades and payments, one transaction loads.
	batchBytes = 1 << 20
	// partBytes covers a trade or a payment, and an event about it.
	partBytes = 1 << 10
	// refundBytes also covers its reason.
	refundBytes = 2 * partBytes
)

// load takes two queries: one for the orders' rows, and a survey of the rest. It takes one more
// for each part that some order has, and that is wanted.
func (s *Store) load(tx *gorm.DB, wanted []order.Wanted, lock *clause.Locking) (snapshot order.Snapshot, err error) {
	if snapshot.States, err = s.loadRows(tx, wanted, lock); err != nil {
		return snapshot, err
	}
	// partsOf adds what the rules need of any order whose money is not settled.
	partsOf := func(w order.Wanted) order.Parts {
		o, parts := &snapshot.States[w.ID].Order, w.Parts
		if o.HasUnsettledMoney() || len(snapshot.Charges.Unmatched(w.ID)) > 0 {
			parts |= order.WithPayments | order.WithTrades
		}
		if o.MayMoveStock(parts) && w.Parts&order.WithTrades != 0 {
			parts |= order.WithContent // A late payment is accepted unasked only if all the items are tracked.
		}
		return parts
	}
	toSurvey := func() (ids []string) {
		for _, w := range wanted {
			// A row that did not come back may exist all the same, under another transaction's lock.
			if state := snapshot.States[w.ID]; state == nil && s.db.Shared && w.ID != "" || state != nil && partsOf(w) != order.RowOnly {
				ids = append(ids, w.ID)
			}
		}
		return ids
	}
	surveyed := toSurvey()
	sizes, anyNamed, err := s.survey(tx, surveyed, &snapshot)
	if err == nil {
		snapshot.Charges, err = s.loadCharges(tx, wanted, anyNamed, lock != nil)
	}
	if err == nil && anyNamed && len(toSurvey()) > len(surveyed) {
		sizes, _, err = s.survey(tx, toSurvey(), &snapshot)
	}
	if err != nil {
		return snapshot, err
	}

	var contents, timers, trades, refunded, stocked, paid []string
	var namedPayments [][]string
	bytes := 0
	snapshot.Locked = map[string]bool{}
	for i, w := range wanted {
		size, exists := sizes[w.ID]
		state := snapshot.States[w.ID]
		if bytes >= batchBytes {
			snapshot.LeftOut = len(wanted) - i
			break
		}
		bytes += len(w.NewTrades) * partBytes
		if snapshot.TracksStock {
			bytes += len(w.Items) * stockLineBytes
		}
		if state == nil {
			// Without SKIP LOCKED, such an order is new since the first query, and inserting it again will fail.
			snapshot.Locked[w.ID] = exists && lock != nil && lock.Options == clause.LockingOptionsSkipLocked
			continue
		}
		parts := partsOf(w)
		if parts&order.WithContent != 0 && size.ContentBytes > 0 {
			contents, bytes = append(contents, w.ID), bytes+size.ContentBytes
		}
		if parts&order.WithTimers != 0 && size.TimerBytes > 0 {
			timers, bytes = append(timers, w.ID), bytes+size.TimerBytes
		}
		if parts&order.WithTrades != 0 && size.Trades > 0 {
			trades, bytes = append(trades, w.ID), bytes+size.Trades*partBytes
		}
		if parts&order.WithTrades != 0 && size.Refunds > 0 {
			refunded, bytes = append(refunded, w.ID), bytes+size.Refunds*refundBytes
		}
		if state.Order.MayMoveStock(parts) {
			stocked, bytes = append(stocked, w.ID), bytes+state.Order.StockLines*stockLineBytes
		}
		if parts&order.WithPayments != 0 && size.Payments > 0 {
			state.PaymentCount, state.FlaggedCount = size.Payments, size.Flagged
			paid, bytes = append(paid, w.ID), bytes+int(min(size.Payments, order.EarlyPayments+order.MaxParts))*partBytes
		}
		if state.PaymentCount > order.EarlyPayments {
			for _, paymentID := range w.PaymentIDs {
				namedPayments = append(namedPayments, []string{w.ID, paymentID})
			}
		}
	}
	if err := s.loadContents(tx, contents, snapshot.States); err != nil {
		return snapshot, err
	}
	if err := s.loadTimers(tx, timers, snapshot.States); err != nil {
		return snapshot, err
	}
	if snapshot.TradeOwners, err = s.tradeOwners(tx, wanted[:len(wanted)-snapshot.LeftOut]); err != nil {
		return snapshot, err
	}
	if err := s.loadTrades(tx, trades, snapshot.States); err != nil {
		return snapshot, err
	}
	if err := s.loadRefunds(tx, refunded, snapshot.States); err != nil {
		return snapshot, err
	}
	if err := s.loadStockLines(tx, stocked, snapshot.States); err != nil {
		return snapshot, err
	}
	if len(paid) > 0 {
		err = loadPayments(tx.Where(s.db.OneOf("order_id", paid)).Where(isAlwaysLoaded, order.EarlyPayments), snapshot.States)
	}
	if len(namedPayments) > 0 && err == nil {
		err = loadPayments(tx.Where(s.db.OneOfRows([]string{"order_id", "payment_id"}, namedPayments)), snapshot.States)
	}
	return snapshot, err
}

func (s *Store) loadRows(tx *gorm.DB, wanted []order.Wanted, lock *clause.Locking) (map[string]*order.State, error) {
	states, ids := make(map[string]*order.State, len(wanted)), make([]string, len(wanted))
	if len(wanted) == 0 {
		return states, nil
	}
	for i, w := range wanted {
		ids[i] = w.ID
	}
	slices.Sort(ids) // Locking in key order keeps two batches from deadlocking.
	query := tx.Where(s.db.OneOf("id", ids)).Order("id")
	if lock != nil {
		query = query.Clauses(*lock)
	}
	return states, scanOrders(query, func(o order.Order) { states[o.ID] = &order.State{Order: o} })
}

// surveyRow is the control row and the clock, with how much one order has of each part.
type surveyRow struct {
	Clock, FeedHead                           int64
	Paused, AnyNamed, TracksStock             bool
	Uptime                                    order.Uptime `gorm:"embedded"`
	OrderID                                   string
	ContentBytes, TimerBytes, Trades, Refunds int
	Payments, Flagged                         int64
}

// surveySizes counts a timer without a payload as 200 bytes.
var surveySizes = ", orders.id AS order_id, (SELECT " + contentBytes + " FROM contents WHERE " + currentContent + ") AS content_bytes, " +
	"(SELECT SUM(200 + COALESCE(OCTET_LENGTH(payload), 0)) FROM timers WHERE timers.order_id = orders.id) AS timer_bytes, " +
	"(SELECT COUNT(*) FROM trades WHERE trades.order_id = orders.id) AS trades, " +
	"(SELECT COUNT(*) FROM refunds WHERE refunds.order_id = orders.id) AS refunds, " +
	"(SELECT COUNT(*) FROM payments WHERE payments.order_id = orders.id) AS payments, " +
	"(SELECT COUNT(CASE WHEN payments.flagged THEN 1 END) FROM payments WHERE payments.order_id = orders.id) AS flagged"

const tracksStock = "((SELECT MIN(id) FROM stock) IS NOT NULL)"

// survey fills in what the snapshot has of the whole deployment, and returns a row for each of the orders that exists.
func (s *Store) survey(tx *gorm.DB, ids []string, snapshot *order.Snapshot) (sizes map[string]surveyRow, _ bool, err error) {
	var rows []surveyRow
	now, err := s.db.ReadClock(func(nowSQL string) (int64, error) {
		shared := "SELECT " + nowSQL + " AS clock, closing_paused AS paused, " + anyNamed + " AS any_named, " + tracksStock + " AS tracks_stock, feed_head, " +
			"CASE WHEN pending > 0 THEN alive_at END AS alive_at, outage_began, outage_ended, catch_up_until, catch_up_all"
		query := tx.Raw(shared + " FROM control")
		if len(ids) > 0 {
			query = tx.Raw(shared+surveySizes+" FROM control LEFT JOIN orders ON ?", s.db.OneOf("orders.id", ids))
		}
		if err := query.Find(&rows).Error; err != nil || len(rows) == 0 {
			return 0, cmp.Or(err, gorm.ErrRecordNotFound)
		}
		return rows[0].Clock, nil
	})
	if err != nil {
		return nil, false, err
	}
	snapshot.Now, snapshot.Paused, snapshot.Uptime = order.TimeOf(now), rows[0].Paused, rows[0].Uptime
	snapshot.TracksStock, snapshot.FeedHead = rows[0].TracksStock, rows[0].FeedHead
	sizes = make(map[string]surveyRow, len(rows))
	for _, row := range rows {
		if row.OrderID != "" {
			sizes[row.OrderID] = row
		}
	}
	return sizes, rows[0].AnyNamed, nil
}

func (s *Store) loadContents(tx *gorm.DB, ids []string, states map[string]*order.State) error {
	if len(ids) == 0 {
		return nil
	}
	var rows []contentRow
	err := tx.Joins("JOIN orders ON " + currentContent).Where(s.db.OneOf("orders.id", ids)).Find(&rows).Error
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := row.Text.fill(&states[row.OrderID].Order); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) loadTimers(tx *gorm.DB, ids []string, states map[string]*order.State) error {
	if len(ids) == 0 {
		return nil
	}
	timers, err := s.findTimers(tx, ids)
	for _, timer := range timers {
		state := states[timer.OrderID]
		state.Timers = append(state.Timers, timer)
	}
	return err
}

// isAlwaysLoaded is the early payments, those of trades, and those that [order.Payment.IsOpenPart].
const isAlwaysLoaded = "number <= ? OR trade IS NOT NULL OR outcome = 'partial' AND resolution IS NULL AND refund_status IS NULL"

func loadPayments(query *gorm.DB, states map[string]*order.State) error {
	var payments []order.Payment
	err := query.Order("number").Find(&payments).Error
	for _, payment := range payments {
		if state := states[payment.OrderID]; !slices.Contains(state.Payments, payment) {
			state.Payments = append(state.Payments, payment)
		}
	}
	return err
}
