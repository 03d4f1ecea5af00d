package payment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"lapse/internal/input"
	"lapse/internal/order"
)

// Config is one configured provider.
type Config struct {
	Name order.Provider
	Type string
	// RateLimit is the most calls a second.
	RateLimit int
	// BaseURL replaces the provider's scheme and host, unless it is nil.
	BaseURL *url.URL
	Connect Connector
	Offer   Offer
	// Unchecked is [Type.Unchecked].
	Unchecked string
}

// Gateway is a [Provider] in use. It paces the calls, puts them in their safe sequences, and keeps track of
// their health. Its calls never fail: whatever goes wrong is an unclear report, with its cause.
type Gateway struct {
	Name      order.Provider
	Type      string
	RateLimit int

	provider  atomic.Pointer[Provider]
	offer     atomic.Pointer[Offer]
	transport *transport
	health    health
	shares    shares
}

// NewGateway makes no call.
func NewGateway(config Config, log *slog.Logger) (*Gateway, error) {
	g := &Gateway{Name: config.Name, Type: config.Type, RateLimit: config.RateLimit, transport: newTransport(config.RateLimit)}
	g.shares.places = int64(1 + config.RateLimit/20)
	g.health.start(log.With("provider", string(config.Name)))
	return g, g.Reconnect(config)
}

// Reconnect takes over new credentials, a new base URL and a new offer.
func (g *Gateway) Reconnect(config Config) error {
	provider, err := config.Connect(&http.Client{
		Transport: g.transport,
		// A redirect could carry the credentials to someone they were not meant for.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	if err != nil {
		return fmt.Errorf("cannot use the provider %s: %w", g.Name, err)
	}
	g.transport.baseURL.Store(config.BaseURL)
	g.provider.Store(&provider)
	g.offer.Store(&config.Offer)
	g.health.recovered.Store(true) // Calls that failed before a start or under old settings may work now.
	return nil
}

// Provider is for the methods that make no call. Calls go through the gateway.
func (g *Gateway) Provider() Provider { return *g.provider.Load() }

// Ping tries the credentials.
func (g *Gateway) Ping(ctx context.Context) error {
	if err := g.observe(g.Provider().Ping(ctx)); err != nil {
		return errors.New(brief(err.Error()))
	}
	return nil
}

// Query asks how a trade stands, and changes nothing.
func (g *Gateway) Query(ctx context.Context, trade order.Trade) order.TradeReport {
	report, err := g.Provider().Query(ctx, trade.Reference)
	// The first word of a payment does not wait for an audit.
	report.Audited = trade.Status == order.TradePaid
	if auditor, able := g.Provider().(Auditor); able && err == nil && report.Audited && report.State == order.StatePaid {
		err = auditor.Audit(ctx, &report)
	}
	if err == nil {
		err = CheckReport(report)
	}
	if err = g.observe(err); err != nil {
		return order.TradeReport{State: order.StateUnclear, Said: brief(err.Error())}
	}
	report.Said = brief(report.Said)
	return report
}

// FindTrade is [TradeFinder.FindTrade]. It fails only if asking again may help.
func (g *Gateway) FindTrade(ctx context.Context, paymentID string) (reference string, err error) {
	finder, ok := g.Provider().(TradeFinder)
	if !ok {
		return "", nil
	}
	reference, err = finder.FindTrade(ctx, paymentID)
	if err = g.observe(err); err != nil && !errors.Is(err, ErrCredentials) {
		return "", &order.Refusal{Code: order.CodeMayBePaid, Message: "The provider did not say which trade the notice is about: " + brief(err.Error())}
	}
	return reference, nil
}

// Settle finds out how a trade stands, and closes it if the call says so. It goes by the
// trade's state, and never by the text of an error.
func (g *Gateway) Settle(ctx context.Context, call *order.Call) order.TradeReport {
	before := order.TradeReport{State: order.StatePayable}
	if call.ExpectsToClose() && g.Provider().MayCloseUnasked(call.Trade) {
		return g.close(ctx, call, before, true)
	}
	if before = g.Query(ctx, call.Trade); !call.ShouldClose(before) {
		return before
	}
	return g.close(ctx, call, before, false)
}

func (g *Gateway) close(ctx context.Context, call *order.Call, before order.TradeReport, isGuess bool) order.TradeReport {
	refusal := g.Provider().Close(ctx, call.Trade.Reference, before)
	switch {
	case refusal == nil:
		_ = g.observe(nil)
		return order.TradeReport{State: order.StateClosed, Said: "closed at Lapse's request"}
	case errors.Is(refusal, ErrMissing):
		_ = g.observe(nil)
		return order.TradeReport{State: order.StateMissing, Said: brief(refusal.Error())}
	}
	g.slowDownIfAsked(refusal)
	// Only now is it known whether that was a failure. For a voucher, it is to be expected.
	switch after := g.Query(ctx, call.Trade); {
	case !call.ShouldClose(after):
		return after
	case isGuess && after.State != before.State:
		return g.close(ctx, call, after, false)
	case after.State == order.StateVoucher:
		return after
	}
	return order.TradeReport{State: order.StateUnclear, Said: brief("cannot close it: " + g.observe(refusal).Error())}
}

// Capture asks about the trade only if the capture's own answer is not definite.
func (g *Gateway) Capture(ctx context.Context, call *order.Call) order.TradeReport {
	capturer, able := g.Provider().(Capturer)
	if !able {
		return order.TradeReport{State: order.StateUnknown, Said: "the provider is now of a type that cannot capture"}
	}
	report, failure := capturer.Capture(ctx, call.Trade)
	if failure == nil {
		failure = CheckReport(report)
	}
	if failure == nil {
		report.Said = brief(report.Said)
		_ = g.observe(nil)
	} else {
		g.slowDownIfAsked(failure)
		report = g.Query(ctx, call.Trade)
	}
	if report.State == order.StateAuthorised { // That proves nothing, as the capture may still be on its way.
		return order.TradeReport{State: order.StateUnclear, Said: brief("cannot capture it: " + g.observe(cmp.Or(failure, errors.New(report.Said))).Error())}
	}
	return report
}

// Refund always looks first, because an earlier call may have got through, and its idempotency key may have expired.
// With lookOnly, that is all it does.
func (g *Gateway) Refund(ctx context.Context, refund Refund, lookOnly bool) order.RefundReport {
	call := func(method func(context.Context, Refund) (order.RefundReport, error)) order.RefundReport {
		report, err := method(ctx, refund)
		if err = g.observe(err); err != nil {
			report = order.RefundReport{State: order.RefundUnclear, Said: err.Error()}
		}
		report.Said = brief(report.Said)
		return report
	}
	provider := g.Provider()
	if found := call(provider.FindRefund); found.State != order.RefundMissing || lookOnly {
		return found
	}
	made := call(provider.Refund)
	if made.State == order.RefundRefused {
		if found := call(provider.FindRefund); found.State != order.RefundMissing {
			return found
		}
	}
	return made
}

// observe records how a call went, and words its error for people.
func (g *Gateway) observe(err error) error {
	g.slowDownIfAsked(err)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // The wrapper names the provider's own host, even under a base URL.
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in time: %w", err)
	}
	g.health.record(err)
	return err
}

func (g *Gateway) slowDownIfAsked(err error) {
	// A url.Error comes from the transport, which is already pausing.
	if _, fromTransport := errors.AsType[*url.Error](err); errors.Is(err, ErrRateLimited) && !fromTransport {
		g.transport.pause(0)
	}
}

// CheckReport refuses money that Lapse could not store as it is.
func CheckReport(report order.TradeReport) error {
	c, isPaid := report.Charge, report.State == order.StatePaid
	if c.PaymentID == "" && isPaid {
		return errors.New("the payment has no id")
	}
	ids := []string{c.PaymentID, c.Reference, string(c.Alias)}
	for _, refund := range report.Refunds {
		if ids = append(ids, refund.Reference); refund.Reference == "" || refund.Amount < 0 {
			return errors.New("a refund has no usable id and amount")
		}
	}
	for _, id := range ids {
		if _, err := input.ParseID(id); id != "" && err != nil {
			return fmt.Errorf("an id %w", err)
		}
	}
	code, err := input.ParseCurrency(c.Currency)
	if isPaid && (err != nil || code != c.Currency || min(c.Amount, c.Subtotal, c.AmountRefunded) < 0 || max(c.Amount, c.Subtotal, c.AmountRefunded) > input.MaxAmount) {
		return errors.New("the payment has no usable amount and currency")
	}
	return nil
}

// brief makes a provider's text fit to store and to log.
func brief(text string) string { return fmt.Sprintf("%.300s", input.OneLine(text)) }

// Gateways is all the configured providers.
type Gateways map[order.Provider]*Gateway

// Sorted lists them by name.
func (gs Gateways) Sorted() []*Gateway {
	return slices.SortedFunc(maps.Values(gs), func(a, b *Gateway) int { return strings.Compare(string(a.Name), string(b.Name)) })
}

// CheckTrade is an [input.TradeCheck].
func (gs Gateways) CheckTrade(trade order.NewTrade) (field, fault string) {
	if g := gs[trade.Provider]; g != nil {
		return g.Provider().CheckTrade(trade)
	}
	return "provider", gs.unknown()
}

func (gs Gateways) unknown() string {
	names := []string{}
	for _, g := range gs.Sorted() {
		names = append(names, string(g.Name))
	}
	return "is unknown; the configuration file has " + cmp.Or(strings.Join(names, ", "), "no providers")
}
