package order

// TradeState is what a provider says of a trade.
type TradeState string

const (
	StatePayable TradeState = "payable"
	// StateUnderWay is a payment that has begun and cannot be stopped, such as a bank debit.
	StateUnderWay TradeState = "under_way"
	// StateVoucher is a payment that the buyer is to finish elsewhere. The provider may refuse to stop it.
	StateVoucher TradeState = "voucher"
	// StateTransfer waits for a bank transfer. Closing the trade would not stop one that the buyer has sent.
	StateTransfer TradeState = "transfer"
	// StateAuthorised is an approval, or blocked funds, that wait for a capture. Closing the trade releases them.
	StateAuthorised TradeState = "authorised"
	// StatePaid stays so after a refund, which shows in the charge.
	StatePaid   TradeState = "paid"
	StateClosed TradeState = "closed"
	// StateMissing is a trade that the provider does not know yet, but that the buyer may still start.
	StateMissing TradeState = "missing"
	// StateUnknown is a trade that the provider would know if its reference and the credentials were right.
	StateUnknown TradeState = "unknown"
	// StateUnclear stands for any other answer, and for none.
	StateUnclear TradeState = "unclear"
)

func (s TradeState) underWay() bool {
	return s == StateUnderWay || s == StateVoucher || s == StateTransfer || s == StateAuthorised
}

// SaysNothing reports whether the provider could not tell if money has come.
func (s TradeState) SaysNothing() bool { return s == StateUnclear || s == StateUnknown }

// TradeReport is an answer or a notice from a provider.
type TradeReport struct {
	// State is empty in a notice that only says that something has changed.
	State TradeState
	// Charge is whole with StatePaid. With another state it has as much as the provider gives.
	Charge Charge
	// Refunds is those that it names. Unless AllRefunds is true, Charge's sum leaves out those that have an amount.
	Refunds []RefundReport
	// AllRefunds is true if Charge's sum has every refund as it now stands, and so may be lower than before.
	AllRefunds bool
	// Audited is true of an answer about a trade that was known to be paid. It names every refund that the provider can name.
	Audited bool
	// Said is the provider's own word for the state, or what went wrong.
	Said string
}

// ReportTrade acts on the answer to a question about a trade. Paid and closed are final at a provider, so
// they count whenever they arrive, and paid outranks closed. The rest counts unless newer word has come.
type ReportTrade struct {
	ID     string
	Trade  TradeKey
	Report TradeReport
	// AskedAt is no later than when the question left.
	AskedAt Time
	// Lease is the end of the one that [BeginCall] gave, if this answer ends it.
	Lease Time
	// ForBuyerCancel is true if the cancel's own last step is to close the order.
	ForBuyerCancel bool
	// OfCapture is true if this is the answer to a capture.
	OfCapture bool
}

func (c ReportTrade) orderID() string { return c.ID }

func (c ReportTrade) charge() ChargeKey {
	return ChargeKey{c.Trade.Provider, c.Report.Charge.PaymentID}
}

func (c ReportTrade) apply(d *Decision) *Refusal {
	t, report := d.findTrade(c.Trade), c.Report
	if t == nil {
		return NotFound()
	}
	isLatest, wasLive, wasCapturing := t.LastAnswerAt <= c.AskedAt, t.Live(), t.Capturing
	hasLease := c.Lease != 0 && c.Lease == t.LeaseUntil
	if !isLatest {
		report.Refunds, report.AllRefunds, report.Audited = nil, false, false
	}
	if isLatest && report.State != StateUnclear {
		t.AskAt = 0
	}
	switch {
	case report.State == StateClosed && t.Status == TradePaid: // Only a refund of all of it closes a paid trade.
		p := d.payment(string(t.PaymentID))
		d.correct(t, p, TradeReport{Charge: Charge{Returned: Returned{AmountRefunded: p.Amount, HasRefunds: true}}, Audited: report.Audited}, Detail{})
	case report.State == StatePaid, report.State == StateClosed:
		d.hear(t, report, VerdictPaid)
	case t.Capturing && report.State == StatePayable && (!c.OfCapture || !hasLease): // The capture may still be on its way.
	case isLatest, c.OfCapture && hasLease, report.State == StateAuthorised && t.awaitsApproval() && t.Declines == 0:
		d.hear(t, report, "")
	}
	if report.State != StateUnclear && t.Trouble == TroubleFailing || !report.State.SaysNothing() && t.Trouble == TroubleUnknown {
		t.Trouble = ""
		d.wake(t)
	}
	if hasLease && c.Lease == t.LeaseUntil {
		c.endCall(d, t)
	}
	if t.Capturing && !wasCapturing && t.LeaseUntil <= d.env.Now { // Whoever has found the approval captures it, as the buyer may be waiting.
		t.Tries, t.RetryAt, t.LeaseUntil = 1, 0, c.Lease
		d.Call = d.lease(t, false)
	}
	if wasLive || t.Status == TradePaid || t.AskAt != 0 {
		t.LastAnswer, t.LastAnswerAt = Text(report.Said), d.env.Now
	}
	if c.ForBuyerCancel {
		return nil
	}
	return d.expireIfFree()
}

// expireIfFree closes the order at once if a trade was all that it waited for.
func (d *Decision) expireIfFree() *Refusal {
	d.adoptReported() // It may have waited for the trade too.
	if d.followMoney(); d.env.Paused {
		return nil
	}
	d.env.CatchUp = CatchUp{} // Its provider has just spoken, so it does not rest on reported payments.
	return Expire{}.apply(d)
}

// endCall gives up the lease on a trade that the answer has not ended, and sets what comes next.
func (c ReportTrade) endCall(d *Decision, t *Trade) {
	o, now, state := &d.Order, d.env.Now, c.Report.State
	if c.ForBuyerCancel {
		t.LeaseUntil = now.Add(firstBackoff) // so that a buyer cannot flood the provider
		return
	}
	t.LeaseUntil = 0
	if t.Closing == ClosingRepriced && t.Method == "" && (state == StatePayable || state == StateVoucher) && o.wouldTake(c.Report.Charge) {
		t.Closing = ""
	}
	closeFrom := d.closeFrom(t)
	switch {
	case t.Live() && t.Closing == ClosingForced && (state.SaysNothing() || state == StateMissing):
		d.closeTrade(t, ByChecker, c.Report.Said)
		return
	case t.Capturing && t.Tries == 0: // Its capture began during the call.
		return
	case t.awaitsApproval() && t.Closing == "" && closeFrom != 0 && closeFrom <= c.AskedAt && !d.env.Paused: // That was the one question at the deadline.
		d.startClosing(t, ClosingAbandoned)
		return
	case state == StateUnclear:
		t.Trouble = TroubleFailing
	case t.Capturing:
	case state == StatePayable, closeFrom == 0, c.AskedAt < closeFrom: // The call was only to ask.
		t.RetryAt, t.Tries = now, 0
		return
	case o.Status != Pending && now.Sub(max(o.PaidAt, o.ClosedAt, t.CreatedAt)) >= giveUpAfter:
		t.Closing = ClosingForced
		d.closeTrade(t, ByChecker, c.Report.Said)
		return
	}
	d.backOff(t, state)
	if !t.MayBringMoney() || !o.CountsDown() || now < o.ClosesAt {
		return
	}
	if state.underWay() && t.Status == TradeProcessing && d.maxHoldEnd(t) <= now {
		t.PastMaxHold = true
		return
	}
	reason, detail := HeldOnTrade, t.detail()
	if detail.Note = c.Report.Said; state.SaysNothing() {
		reason = HeldOnProvider
	}
	d.holdUntil(t.RetryAt, reason, detail)
}

// hear brings a trade up to date with its provider's word.
func (d *Decision) hear(t *Trade, report TradeReport, check Verdict) {
	state := report.State
	if (state == StatePaid || state.underWay() && t.Live()) && !d.claim(t, &report) {
		return
	}
	switch {
	case state == StatePaid:
		detail := t.detail()
		detail.Check = check
		d.tradePaid(t, report, detail)
	case !t.Live():
	case state == StateAuthorised && t.Captures:
		d.takeApproval(t)
	case state.underWay():
		t.Capturing = false
		d.startProcessing(t)
	case state == StatePayable && t.Status == TradeProcessing:
		t.Status, t.PastMaxHold, t.Capturing = TradeOpen, false, false
		if t.Declines++; t.Captures && t.Declines >= maxDeclines {
			d.startClosing(t, ClosingAbandoned)
		}
		d.emit(TradeHasFailed, ByProvider(t.Provider), t.detail())
	// PayPal forgets an order that nobody has captured.
	case state == StateClosed, state == StateMissing && d.goneAt(t) <= d.env.Now, state == StateUnknown && t.awaitsApproval():
		wasProcessing := t.Status == TradeProcessing
		if wasProcessing && t.Closing == "" {
			t.Declines++
		}
		t.Unseen, t.Closing = state == StateMissing, ""
		d.closeTrade(t, ByProvider(t.Provider), "")
		d.disprove(t, wasProcessing)
	case state == StateUnknown:
		t.Trouble = TroubleUnknown
	}
}

func (d *Decision) startProcessing(t *Trade) {
	if t.Status == TradeOpen {
		t.Status = TradeProcessing
		d.emit(TradeIsProcessing, ByProvider(t.Provider), t.detail())
	}
}

// end leaves a trade with no call under way or planned.
func (t *Trade) end(status TradeStatus) {
	t.Status, t.Trouble, t.PastMaxHold, t.AskAt, t.LeaseUntil, t.Tries = status, "", false, 0, 0, 0
	t.Capturing, t.Opening = false, Opening{}
}

func (d *Decision) closeTrade(t *Trade, actor Actor, note string) {
	detail := t.detail()
	detail.Note = note
	wasCapturing := t.Capturing
	if t.end(TradeClosed); wasCapturing {
		t.AskAt = d.env.Now.Add(captureRecheck)
	}
	d.emit(TradeWasClosed, actor, detail)
}
