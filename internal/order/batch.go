package order

// Batch names the orders that one transaction works on.
type Batch struct {
	// Orders is in the order of their first commands.
	Orders []Wanted
	// Background batches take turns among themselves, so that callers who are
	// waiting for an answer never queue behind a whole backlog.
	Background bool
	// SkipLocked passes over orders that another transaction has, so that one
	// stuck row cannot hold up the rest.
	SkipLocked bool
	// Limits says what to load of [Wanted.Customers].
	Limits Limits
}

// Wanted is what a transaction reads of one order.
type Wanted struct {
	// ID is empty for commands that concern no order.
	ID    string
	Parts Parts
	// Commands is how many of the batch's are about it.
	Commands int
	// PaymentIDs names the payments to load [WithPayments].
	PaymentIDs []string
	// NewTrades asks for [Snapshot.TradeOwners], and for the charges of those trades.
	NewTrades []NewTrade
	// ChargeIDs names the charges to load, by their payment ids.
	ChargeIDs []string
	// Items and Customers ask for [Snapshot.Shelf] and [Snapshot.Customers].
	Items     Items
	Customers []CustomerID
}

// WantedBy is what some commands need of their orders.
func WantedBy(commands []Command) []Wanted {
	var orders []Wanted
	places := make(map[string]int, len(commands))
	for _, command := range commands {
		id := command.orderID()
		if _, seen := places[id]; !seen {
			places[id], orders = len(orders), append(orders, Wanted{ID: id})
		}
		orders[places[id]].add(command)
	}
	return orders
}

func (w *Wanted) add(command Command) {
	w.Commands++
	if bulk, ok := command.(bulkCommand); ok {
		w.Parts |= bulk.reads()
	} else {
		w.Parts = WholeOrder
	}
	if c, ok := command.(paymentCommand); ok && c.paymentID() != "" {
		w.PaymentIDs = append(w.PaymentIDs, c.paymentID())
	}
	if c, ok := command.(tradeCommand); ok {
		w.NewTrades = append(w.NewTrades, c.newTrades()...)
	}
	if c, ok := command.(itemsCommand); ok {
		items, customer := c.newItems()
		w.Items, w.Customers = append(w.Items, items...), append(w.Customers, customer)
	}
	if c, ok := command.(chargeCommand); ok && c.charge().PaymentID != "" {
		w.ChargeIDs, w.PaymentIDs = append(w.ChargeIDs, c.charge().PaymentID), append(w.PaymentIDs, c.charge().PaymentID)
	}
}

// Snapshot is the locked orders as the transaction found them.
type Snapshot struct {
	Now         Time
	Paused      bool
	Uptime      Uptime
	States      map[string]*State // only the orders that exist
	Locked      map[string]bool   // those passed over
	TradeOwners map[TradeKey]string
	Charges     Charges
	TracksStock bool
	Shelf       Shelf
	Customers   Customers
	// FeedHead is from before Customers was read.
	FeedHead int64
	// LeftOut counts the orders at the end of the batch that did not fit the store's
	// byte budget. The first order always fits.
	LeftOut int
}

// Changes is what a transaction has to write.
type Changes struct {
	// Transitions has one item for each order that a command was run on.
	Transitions []Transition
	// Revisions holds each order that got new Content, as it was then.
	Revisions []*Order
	// Erased names the orders whose history is to be scrubbed.
	Erased []string
	// Charges is [Snapshot.Charges] as the batch has left them, and then the new ones.
	Charges Charges
	// Stock is the batch's net change. StockPeaks is the most that it had taken of an item after any of its commands, if it took some.
	Stock      StockMoves
	StockPeaks map[StockID]int64
	// Customers names those who have got more under a limit. If their orders have changed meanwhile, the batch has to be decided again.
	Customers []string
	// Events is in the order in which they happened.
	Events []*Event
	// Alive sets [Uptime.AliveAt] to now. CatchUp is set if it is new.
	Alive   bool
	CatchUp *CatchUp
}

// Transition is one order before and after a batch; the two may be equal.
type Transition struct{ Before, After *State }
