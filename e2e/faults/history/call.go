package history

import (
	"net/http"
	"time"

	"lapse/e2e/harness"
)

// Price is the amount of every order.
const Price = 100

// Action is a kind of request.
type Action string

// The actions of a workload.
const (
	Create       Action = "create"
	Read         Action = "read"
	Pay          Action = "pay"
	Cancel       Action = "cancel"
	Extend       Action = "extend"
	Reopen       Action = "reopen"
	Confirm      Action = "confirm"
	Resolve      Action = "resolve"
	SetTimer     Action = "set timer"
	DeleteTimer  Action = "delete timer"
	AddTrade     Action = "add trade"
	Sync         Action = "sync"
	Refund       Action = "refund"
	BuyerCancel  Action = "buyer's cancel"
	OpenTrade    Action = "open trade"
	CreateRefund Action = "create refund"
)

// Terms is how an order is to be paid.
type Terms struct {
	// Policy, if set, is sent in place of the other fields, which then say what it means.
	Policy       string
	Timeout      time.Duration // of a policy
	Grace        time.Duration
	RemindBefore time.Duration // zero for no reminder
	Checked      bool          // the shop is asked before a timeout
	InParts      bool
	// IsSale marks an ordinary sale, which nobody interferes with. It is judged from the buyer's side, and not by the model.
	IsSale bool
}

// FollowUp is an order's one timer. Every request that sets it is the same.
type FollowUp struct {
	At     time.Time
	OnlyIf string
}

// Request is what a shop or a buyer asks about one order.
type Request struct {
	Action     Action
	OrderID    string
	ExpiresAt  time.Time     // of a Create, Extend or Reopen; zero in a Create that leaves it to the policy
	Terms      Terms         // of a Create, and of an Extend that names a policy
	Trade      harness.Trade // of an AddTrade, and of some Creates; an OpenTrade names the provider, and gets the reference from its answer
	SKU        string        // of some Creates
	PaymentID  string        // of a Pay, Resolve or Refund
	Amount     int64         // of a Pay or a CreateRefund; zero to leave it out
	RefundID   string        // of a CreateRefund
	Resolution string        // of a Resolve
	Forgive    bool          // of a Resolve
	FollowUp   FollowUp      // of a SetTimer
	Token      string        // of a BuyerCancel
}

// Call is a request and its answer.
type Call struct {
	Request
	Start, End time.Time
	Status     int // zero if no answer came
	Code       string
	Order      harness.Order // as the answer showed it, if it did
}

// Unknown reports whether the request may take effect at any later time, or never.
func (c Call) Unknown() bool { return c.Status == 0 || c.Status == http.StatusServiceUnavailable }

// Succeeded reports whether the answer was a 2xx.
func (c Call) Succeeded() bool { return c.Status/100 == 2 }

// Stored reports whether the answer says that Lapse has the request's payment or trade. It keeps both in spite of a 409.
func (c Call) Stored() bool { return c.Succeeded() || c.Status == http.StatusConflict }
