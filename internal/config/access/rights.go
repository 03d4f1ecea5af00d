package access

import "slices"

// Role is what a caller is known to be. Roles go from weak to strong, and the zero Role may do nothing.
type Role uint8

const (
	Nobody Role = iota
	// Viewer reads everything and changes nothing.
	Viewer
	// Support helps buyers with their orders.
	Support
	// SupportAndViewer is a person who has signed on with a group of each.
	SupportAndViewer
	// API is the shop's back end.
	API
	// Admin may do everything.
	Admin
	// Guest is any caller of a demo or a test server that has no keys. It may do
	// everything, but is not taken for an admin in an order's history.
	Guest
)

// String is the role's name in the configuration file.
func (r Role) String() string {
	return [...]string{Nobody: "nobody", Viewer: "viewer", Support: "support", SupportAndViewer: "support_and_viewer", API: "api", Admin: "admin", Guest: "guest"}[r]
}

// Right is what a route of the API or of the console needs.
type Right uint8

const (
	// UseConsole is to sign in.
	UseConsole Right = iota + 1
	// ReadOrders covers their events, payments, trades and timers, and the stock.
	ReadOrders
	// ReadFeed is to follow every change to every order.
	ReadFeed
	// Watch is to see how closing, providers and webhooks are doing.
	Watch
	// ReadReports covers all that sums up the shop's sales: reports, the ledger and metrics.
	ReadReports
	// Export is to take all orders away in a file.
	Export

	// ActOnOrders is to extend, cancel, confirm, reopen or sync an order, resolve its payments and close its trades.
	ActOnOrders
	// Refund is to return money.
	Refund
	// Sell is to create, patch and pay orders, give them trades and timers, and see their checkout tokens.
	Sell
	// SetStock is to track an item, set its total, or stop tracking it.
	SetStock

	// Overrule is to decide what no provider has confirmed: give up on a trade, or match or dismiss an unmatched payment.
	Overrule
	// SteerClosing is to pause, resume, extend all, or move the clock of test mode.
	SteerClosing
	// ManageWebhooks is to replay deliveries, and to test or delete endpoints.
	ManageWebhooks
	// ManageData is to import and to erase.
	ManageData
)

// rights lists what each role may do, other than the two that may do everything.
var rights = map[Role][]Right{
	Viewer:  {UseConsole, ReadOrders, ReadFeed, Watch, ReadReports, Export},
	Support: {UseConsole, ReadOrders, Watch, ActOnOrders, Refund},
	API:     {ReadOrders, ReadFeed, ActOnOrders, Refund, Sell, SetStock},
}

// May reports whether the role has the right.
func (r Role) May(right Right) bool {
	if r == SupportAndViewer {
		return Support.May(right) || Viewer.May(right)
	}
	return r == Admin || r == Guest || slices.Contains(rights[r], right)
}
