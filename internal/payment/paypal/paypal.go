// Package paypal speaks PayPal's Orders API v2. PayPal moves money only when Lapse captures it, and
// has no call that closes an order. So a trade is closed by Lapse's own decision never to capture it.
package paypal

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"lapse/internal/order"
	"lapse/internal/payment"
)

const (
	checkout order.Method = "checkout"
	// linkLife is well within the three hours after which PayPal may forget an order.
	linkLife = time.Hour
)

// Type has a cautious rate, as PayPal publishes no limit.
var Type = payment.Type{
	Settings: []string{"client_id", "client_secret"}, RateLimit: 20, Read: read, Captures: true, Unchecked: "whether the account may take payments, refund and read disputes",
	Offer: payment.Offer{
		Methods: []order.Method{checkout}, PageMethods: []order.Method{checkout}, DesktopMethod: checkout, PhoneMethod: checkout, WholeCurrencies: wholeCurrencies,
		Currencies: strings.Fields("AUD BRL CAD CHF CNY CZK DKK EUR GBP HKD HUF ILS JPY MXN MYR NOK NZD PHP PLN SEK SGD THB TWD USD"),
	},
}

type provider struct{ *client }

func read(settings payment.Settings) payment.Connector {
	credentials := clientcredentials.Config{TokenURL: apiURL + "/v1/oauth2/token", AuthStyle: oauth2.AuthStyleInHeader}
	settings.Read("client_id", payment.Into(&credentials.ClientID))
	settings.Read("client_secret", payment.Into(&credentials.ClientSecret))
	return func(transport *http.Client) (payment.Provider, error) {
		return provider{&client{http: transport, credentials: credentials}}, nil
	}
}

func (provider) CheckTrade(order.NewTrade) (field, fault string) {
	return "reference", "cannot be given for PayPal, as Lapse captures only what it has opened; leave it out, and Lapse opens the trade"
}

func (provider) Prepare(*order.OpenRequest) (field, fault string) { return "", "" }

func (p provider) Ping(ctx context.Context) error {
	_, err := p.token(ctx, nil)
	return err
}

func orderPath(reference string) string { return "/v2/checkout/orders/" + url.PathEscape(reference) }

func (p provider) Open(ctx context.Context, trade order.Trade) (_ payment.Opened, err error) {
	var found checkoutOrder
	opened := payment.Opened{Action: order.Action{Type: order.ActionRedirect}}
	if request := trade.Opening.Request; trade.Status == order.TradeOpening {
		created := newOrder{Intent: "CAPTURE", Units: []purchaseUnit{{
			Amount: moneyOf(trade.Amount, request.Currency), CustomID: payment.Clip(trade.OrderID, 127), Description: payment.Clip(request.Description, 127),
		}}}
		created.Source.PayPal.Experience = experience{
			ReturnURL: request.ReturnURL, CancelURL: request.ReturnURL, UserAction: "PAY_NOW", Shipping: "NO_SHIPPING", Methods: "IMMEDIATE_PAYMENT_REQUIRED",
		}
		found, err = post[checkoutOrder](ctx, p.client, "/v2/checkout/orders", trade.ID, created)
		opened.Lasts = linkLife
	} else {
		found, err = get[checkoutOrder](ctx, p.client, orderPath(trade.Reference))
	}
	if failure, ok := errors.AsType[*apiError](err); ok && failure.isRefusal() {
		return opened, fmt.Errorf("%w: %w", payment.ErrRefused, err)
	}
	i := slices.IndexFunc(found.Links, func(l link) bool { return l.Rel == "payer-action" || l.Rel == "approve" })
	switch {
	case err != nil:
		return opened, err
	case i < 0:
		return opened, fmt.Errorf("%w: the order is %s", payment.ErrRefused, found.Status)
	}
	opened.Reference, opened.Action.URL = found.ID, found.Links[i].Href
	return opened, nil
}

func (p provider) Query(ctx context.Context, reference string) (order.TradeReport, error) {
	found, err := get[checkoutOrder](ctx, p.client, orderPath(reference))
	if failure, ok := errors.AsType[*apiError](err); ok && failure.status == http.StatusNotFound {
		return order.TradeReport{State: order.StateUnknown, Said: "the order has expired, or is another account's: " + err.Error()}, nil
	} else if err != nil {
		return order.TradeReport{}, err
	}
	return found.report()
}

// MayCloseUnasked is false so that each trade is asked about once, which finds a capture that a restored database has forgotten.
func (provider) MayCloseUnasked(order.Trade) bool { return false }

func (provider) Close(context.Context, string, order.TradeReport) error { return nil }

var (
	// declines send the buyer back to choose other funding.
	declines = []string{"INSTRUMENT_DECLINED", "REDIRECT_PAYER_FOR_ALTERNATE_FUNDING", "PAYER_ACTION_REQUIRED", "ORDER_NOT_APPROVED"}
	// crossings say that another request has the capture, or has made it.
	crossings = []string{"ORDER_ALREADY_CAPTURED", "ORDER_COMPLETION_IN_PROGRESS", "PREVIOUS_REQUEST_IN_PROGRESS"}
)

// Capture takes a new request id only after a definite decline. Until then, a repeat must be the same capture.
func (p provider) Capture(ctx context.Context, trade order.Trade) (order.TradeReport, error) {
	captured, err := post[checkoutOrder](ctx, p.client, orderPath(trade.Reference)+"/capture", fmt.Sprint(trade.ID, "-capture-", trade.Declines), struct{}{})
	switch failure, answered := errors.AsType[*apiError](err); {
	case answered && slices.Contains(declines, failure.issue()):
		return order.TradeReport{State: order.StatePayable, Said: failure.issue()}, nil
	case answered && failure.status == http.StatusUnprocessableEntity && !slices.Contains(crossings, failure.issue()):
		// PayPal has dozens of reasons why an order can never be captured. Any counts once the order shows no capture.
		report, err := p.Query(ctx, trade.Reference)
		if err == nil && report.State != order.StatePaid && report.State != order.StateUnderWay && report.State != order.StateUnclear {
			report = order.TradeReport{State: order.StateClosed, Said: failure.issue()}
		}
		return report, err
	case err != nil:
		return order.TradeReport{}, err
	}
	return captured.report()
}
