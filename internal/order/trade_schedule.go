package order

import (
	"cmp"
	"time"
)

// A trade that stays processing or unknown is asked about ever more rarely, as a payment sends its own notice.
const (
	firstPoll = time.Minute
	slowPoll  = 6 * time.Hour
	// giveUpAfter is when Lapse stops asking about such a trade of an order that has ended.
	giveUpAfter = 90 * 24 * time.Hour
)

// Lane is a kind of call to a provider. Each has its own workers and its share of the rate limit, so that none starves another.
type Lane string

const (
	// LaneDue is the first call for an order whose time is up.
	LaneDue Lane = "due"
	// LaneEnded is the first call to close a trade for any other reason.
	LaneEnded Lane = "ended"
	// LaneAsk is the first call for [Trade.AskAt].
	LaneAsk    Lane = "ask"
	LaneRetry  Lane = "retry"
	LaneRefund Lane = "refund"
	// LaneCapture is the first call to capture an approval that came in a notice.
	LaneCapture Lane = "capture"
)

// Lanes lists them all.
var Lanes = [...]Lane{LaneDue, LaneEnded, LaneAsk, LaneRetry, LaneRefund, LaneCapture}

// Topic is where a provider's calls of this kind wait.
func (l Lane) Topic(provider Provider) Topic {
	return Topic("trades." + string(provider) + "." + string(l))
}

// Topic is where the trade waits.
func (t Trade) Topic() Topic { return t.Lane.Topic(t.Provider) }

// closeFrom is when Lapse starts to close a trade, or zero for never.
func (d *Decision) closeFrom(t *Trade) Time {
	switch o := &d.Order; {
	case t.Status == TradeOpening:
		return t.CreatedAt
	case !t.Live():
		return 0
	case o.Status != Pending || t.Closing != "":
		return t.CreatedAt
	case o.CountsDown():
		return o.ClosesAt
	}
	return 0
}

// schedule works out a trade's next call.
func (d *Decision) schedule(t *Trade) {
	d.closeIfUseless(t)
	closeFrom := d.closeFrom(t)
	if t.Status == TradeProcessing && t.AskAt == 0 && !t.Capturing {
		// The buyer cannot pay meanwhile, so a failure must be found even if its notice is lost.
		if poll := d.env.Now.Add(min(max(d.env.Now.Sub(t.CreatedAt), firstPoll), slowPoll)); closeFrom == 0 || poll < closeFrom {
			t.AskAt = poll
		}
	}
	switch t.DueAt, t.Lane = closeFrom, LaneEnded; {
	case t.Capturing:
		t.DueAt, t.Lane = t.CreatedAt, LaneCapture
	case t.AskAt != 0:
		t.DueAt, t.Lane = t.AskAt, LaneAsk
	case d.Order.CountsDown() && t.Closing == "" && t.Live():
		t.Lane = LaneDue
	}
	if t.DueAt != 0 {
		t.DueAt = max(t.DueAt, t.RetryAt, t.LeaseUntil)
	}
	switch refund := d.nextRefund(t); {
	case refund != nil && (t.DueAt == 0 || refund.DueAt <= t.DueAt):
		t.DueAt, t.Lane = max(refund.DueAt, t.LeaseUntil), LaneRefund
	case t.DueAt == 0:
		if t.Lane = LaneEnded; t.Trouble == TroubleFailing {
			t.Trouble = "" // The call that failed is no longer needed.
		}
	case t.Tries > 1 || t.Tries == 1 && t.LeaseUntil == 0:
		t.Lane = LaneRetry
	}
}

// ask has the provider asked about a trade by a time. News from the provider also ends a back-off.
func (d *Decision) ask(t *Trade, by Time) {
	t.AskAt, t.RetryAt, t.Tries = min(cmp.Or(t.AskAt, by), by), d.env.Now, 0
}

// restartTrade ends a back-off that belonged to what the order or the trade was before.
func (d *Decision) restartTrade(t *Trade) {
	if t.RetryAt, t.Tries = d.env.Now, 0; t.AskAt > d.env.Now {
		t.AskAt = 0
	}
	if t.Trouble == TroubleFailing && t.AskAt == 0 && d.closeFrom(t) != t.CreatedAt {
		t.Trouble = "" // The call that failed is no longer needed.
	}
}

// backOff sets the next call about a trade whose last one did not finish its work.
func (d *Decision) backOff(t *Trade, state TradeState) {
	o, limit := &d.Order, maxBackgroundBackoff
	switch {
	case state == StateUnclear && o.CountsDown():
		limit = maxBackoff
	case state != StateUnclear:
		limit = slowPoll
	}
	t.RetryAt = d.env.Now.Add(backoff(t.Tries-1, limit))
	if state == StateMissing { // Asking sooner would change nothing, as a payment sends its own notice.
		t.RetryAt = min(d.goneAt(t), d.env.Now.Add(maxBackoff))
	}
	// The order is held at its deadline, and closes when max_hold ends. Each takes a call.
	for _, at := range []Time{o.ClosesAt, d.maxHoldEnd(t)} {
		if o.CountsDown() && d.env.Now < at {
			t.RetryAt = min(t.RetryAt, at)
		}
	}
}

func (d *Decision) maxHoldEnd(t *Trade) Time {
	return d.Order.ClosesAt.Add(d.env.Providers[t.Provider].MaxHold)
}

// WakeTrades ends the back-off of an order's calls that have failed at a provider, which may now have recovered.
type WakeTrades struct {
	ID       string
	Provider Provider
}

func (c WakeTrades) orderID() string { return c.ID }

func (c WakeTrades) apply(d *Decision) *Refusal {
	for i := range d.Trades {
		if t := &d.Trades[i]; t.Provider == c.Provider && t.Trouble == TroubleFailing {
			d.wake(t)
		}
	}
	return nil
}

// wake ends the back-off of a trade's calls that have got no clear answer.
func (d *Decision) wake(t *Trade) {
	t.RetryAt = min(t.RetryAt, d.env.Now)
	for i := range d.Refunds {
		if r := &d.Refunds[i]; r.PaymentID == string(t.PaymentID) && r.Heard == RefundUnclear {
			d.lookAgain(r)
		}
	}
}
