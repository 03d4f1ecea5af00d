// Package payment asks about money. Each payment provider is a package below this one that implements
// [Provider], and a [Gateway] makes its calls safe. Package shop, beside them, asks the shop's own check.
package payment

import (
	"context"
	"errors"
	"net/http"
	"time"

	"lapse/internal/order"
)

// Provider speaks one provider's protocol for one merchant. It only translates: it does not retry, wait or decide.
// An error means that the outcome is unknown.
type Provider interface {
	// CheckTrade names the field of a trade that the provider would not take, if any, and says why.
	CheckTrade(trade order.NewTrade) (field, fault string)
	// Prepare checks a request to open a trade, and fills in what the settings say.
	Prepare(request *order.OpenRequest) (field, fault string)
	// Open opens a trade under its id, which makes a repeat safe. Once the trade is open, it gives that trade's action again.
	Open(ctx context.Context, trade order.Trade) (Opened, error)
	// Ping makes a call that needs the credentials, and changes nothing.
	Ping(ctx context.Context) error
	Query(ctx context.Context, reference string) (order.TradeReport, error)
	// Close is for a trade that Query has just given this report of. It returns nil only if the trade can no longer be paid.
	Close(ctx context.Context, reference string, report order.TradeReport) error
	// MayCloseUnasked reports whether Close can be called with no Query, as for a payable trade: it would fail on any other.
	MayCloseUnasked(trade order.Trade) bool
	// Refund asks for the money back, under the refund's id.
	Refund(ctx context.Context, refund Refund) (order.RefundReport, error)
	// FindRefund looks for the refund with that id.
	FindRefund(ctx context.Context, refund Refund) (order.RefundReport, error)
	// ReadNotice fails unless the notice is signed by the provider and is for this merchant, or is marked as a hint.
	ReadNotice(header http.Header, body []byte) (Notice, error)
	// Answer is the reply that the provider expects, to a notice that was taken or not.
	Answer(taken bool, cause string) Reply
}

// Opened is a trade that the buyer can now pay.
type Opened struct {
	Reference string
	Action    order.Action
	// Lasts is [order.OpenReport.Lasts].
	Lasts time.Duration
	// OnAPIHost is true if the action's URL is on the host that takes the calls, and so follows a base URL.
	OnAPIHost bool
}

// Capturer is a [Provider] that can keep money from moving until Lapse captures it.
type Capturer interface {
	// Capture takes the money of an approved trade, and is safe to repeat. A decline that lets the buyer try again is [order.StatePayable].
	Capture(ctx context.Context, trade order.Trade) (order.TradeReport, error)
}

// TradeFinder is a [Provider] that has notices which name only the payment, and not its trade.
type TradeFinder interface {
	// FindTrade returns the reference of the trade that took a payment. It is empty if there is none.
	FindTrade(ctx context.Context, paymentID string) (reference string, err error)
}

// Auditor is a [Provider] that tells all about a payment's refunds or disputes only in a further call.
type Auditor interface {
	// Audit completes the report of a paid trade.
	Audit(ctx context.Context, report *order.TradeReport) error
}

// Refund is one attempt to return Amount of what a payment has Charged.
type Refund struct {
	ID                   string
	Reference, PaymentID string
	Amount, Charged      int64
	Currency             string
	// Tries counts this call and those before it, whose outcome was not final.
	Tries int
}

// Notice is a provider's webhook. One whose charge has no Reference is about nothing that Lapse follows.
type Notice struct {
	Report order.TradeReport
	// AboutRefund is true if a refund or a dispute of the trade may have changed.
	AboutRefund bool
	// IsHint is [order.TakeNotice.IsHint].
	IsHint bool
	// LacksTrade is true if it may be about a trade that only a [TradeFinder] can name, and no notice about that trade will follow.
	LacksTrade bool
	// OrderIDs is the ids that the payment gives for its order, the likeliest first.
	OrderIDs []string
	// Replaces is the reference of a trade that this one is the provider's own copy of.
	Replaces string
}

// Reply answers a notice. Its status is Lapse's to choose.
type Reply struct{ ContentType, Body string }

var (
	// ErrCredentials wraps an error that only another key or other permissions can cure.
	ErrCredentials = errors.New("the credentials are wrong")
	// ErrProbe is a signature that the provider has made wrong on purpose, to see that it is checked.
	ErrProbe = errors.New("the provider sent a wrong signature as a test")
	// ErrRateLimited wraps a provider's request to slow down.
	ErrRateLimited = errors.New("the provider asks for fewer calls")
	// ErrRefused wraps a provider's no to opening a trade, which a repeat would get too.
	ErrRefused = errors.New("refused")
	// ErrSpent wraps a failure to open a trade that every repeat under the same id would get.
	ErrSpent = errors.New("it failed")
	// ErrMissing wraps the answer to a close that stands for [order.StateMissing].
	ErrMissing = errors.New("the trade does not exist yet")
	// ErrInternal wraps a provider's own answer with a status of 500 or more.
	ErrInternal = errors.New("the provider has a fault")
)

// Type is a kind of provider, as the configuration file names it.
type Type struct {
	// Settings names its own fields in that file.
	Settings []string
	// RateLimit is the default for calls a second, and is well under the provider's own limit.
	RateLimit int
	// MaxLead is [order.ProviderRules.MaxLead].
	MaxLead time.Duration
	// AliasPrefixes is [order.ProviderRules.AliasPrefixes].
	AliasPrefixes []string
	// Unchecked is what [Provider.Ping] cannot show, as the end of a sentence.
	Unchecked string
	// Offer is the default for its entries.
	Offer Offer
	// Captures is [order.ProviderRules.Captures]. With MayCapture, the setting "capture" decides that.
	Captures, MayCapture bool
	// NeedsDeadline is [order.ProviderRules.NeedsDeadline].
	NeedsDeadline bool
	// Read checks the settings. The connector is used only if none of them was bad.
	Read func(Settings) Connector
}

// Connector makes a provider that sends every call through client.
type Connector func(client *http.Client) (Provider, error)

// Settings is one provider's entry in the configuration file. A field that is read is required,
// and may come from a file. An error from use must not quote the text.
type Settings interface {
	Has(name string) bool
	// ReadObject gives a mapping as JSON, unless it is absent.
	ReadObject(name string, use func(json string) error)
	Read(name string, use func(text string) error)
	// ReadEach takes one value or a list.
	ReadEach(name string, use func(text string) error)
}

// Into is the use of a setting that is plain text.
func Into(target *string) func(string) error {
	return func(text string) error {
		*target = text
		return nil
	}
}

// Onto is the use of a setting that is a list of texts.
func Onto(list *[]string) func(string) error {
	return func(text string) error {
		*list = append(*list, text)
		return nil
	}
}
