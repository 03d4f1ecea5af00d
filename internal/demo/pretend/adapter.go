package pretend

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"lapse/internal/config"
	"lapse/internal/order"
	"lapse/internal/payment"
)

// The names that it has in test mode. Name also starts the path of its page.
const Name, CapturingName = "pretend", "pretend-capture"

// AddTo makes it one of the settings' providers, unless they have one of that name.
func (p *Provider) AddTo(settings *config.Settings, name order.Provider, rules order.ProviderRules) {
	settings.PublicURL, rules.MaxHold = cmp.Or(settings.PublicURL, p.lapseURL), 14*24*time.Hour
	if _, taken := settings.Provider(name); !taken {
		methods := []order.Method{"checkout"}
		settings.AddProvider(payment.Config{
			Name: name, Type: string(name), RateLimit: 20, Connect: func(*http.Client) (payment.Provider, error) { return p, nil },
			Offer: payment.Offer{Methods: methods, DesktopMethod: methods[0], PhoneMethod: methods[0]},
		}, rules)
	}
}

func (t Trade) report() order.TradeReport {
	charge := order.Charge{ChargeKey: order.ChargeKey{PaymentID: t.PaymentID}, Reference: t.Reference, Amount: t.Amount, Currency: t.Currency}
	report := func(state order.TradeState, said string) order.TradeReport {
		return order.TradeReport{State: state, Said: said, Charge: charge}
	}
	switch {
	case t.Reference == "":
		return report(order.StateMissing, "unknown")
	case t.Refunded() > 0:
		charge.AmountRefunded, charge.HasRefunds = t.Refunded(), true
		return report(order.StatePaid, "refunded")
	case t.PaymentID != "":
		return report(order.StatePaid, "paid")
	case t.Closed:
		return report(order.StateClosed, "closed")
	case t.Debiting:
		return report(order.StateUnderWay, "debiting")
	case t.Approval != "":
		return report(order.StateAuthorised, "approved")
	}
	return report(order.StatePayable, "unpaid")
}

func (p *Provider) Prepare(*order.OpenRequest) (field, fault string) { return "", "" }

func (p *Provider) Open(_ context.Context, t order.Trade) (payment.Opened, error) {
	request := t.Opening.Request
	p.add(Trade{
		OrderID: t.OrderID, Reference: t.Reference, Provider: string(t.Provider), Amount: t.Amount, Captures: t.Captures,
		Currency: request.Currency, Description: request.Description, ReturnURL: request.ReturnURL,
	})
	site, _, _ := strings.Cut(request.NotifyURL, "/v1/providers/")
	return payment.Opened{Reference: t.Reference, Action: order.Action{Type: order.ActionRedirect, URL: site + "/" + Name + "/" + t.Reference}}, nil
}

func (p *Provider) Capture(_ context.Context, trade order.Trade) (order.TradeReport, error) {
	return p.update(trade.Reference, func(t *Trade) {
		if t.Approval != "" && t.Approval != DeclinedCard && !t.Closed {
			t.takeMoney()
		}
		t.Approval = ""
	}).report(), nil
}

// MayCloseUnasked is false so that the demo can show the question.
func (p *Provider) MayCloseUnasked(order.Trade) bool { return false }

func (p *Provider) CheckTrade(order.NewTrade) (field, fault string) {
	return "reference", "cannot be given for the pretend provider; leave it out, and Lapse opens the trade"
}

func (p *Provider) Ping(context.Context) error { return nil }

func (p *Provider) Query(_ context.Context, reference string) (order.TradeReport, error) {
	t := p.Trade(reference)
	p.Asked(t.OrderID, t.report().Said)
	return t.report(), nil
}

func (p *Provider) Close(_ context.Context, reference string, _ order.TradeReport) error {
	if t := p.update(reference, func(t *Trade) { t.Closed = t.PaymentID == "" && !t.Debiting }); !t.Closed {
		return errors.New("it is paid")
	}
	return nil
}

func (p *Provider) Refund(ctx context.Context, refund payment.Refund) (order.RefundReport, error) {
	p.Asked(p.update(refund.Reference, func(t *Trade) {
		t.Refunds = append(t.Refunds, order.RefundReport{State: order.RefundDone, Reference: refund.ID, Amount: refund.Amount, Said: "refunded"})
	}).OrderID, "refund")
	found, err := p.FindRefund(ctx, refund)
	if found.State == order.RefundMissing {
		found = order.RefundReport{State: order.RefundRefused, Said: "the pretend provider has forgotten this trade"}
	}
	return found, err
}

func (p *Provider) FindRefund(_ context.Context, refund payment.Refund) (order.RefundReport, error) {
	for _, made := range p.Trade(refund.Reference).Refunds {
		if made.Reference == refund.ID {
			return made, nil
		}
	}
	return order.RefundReport{State: order.RefundMissing}, nil
}

func (p *Provider) ReadNotice(header http.Header, body []byte) (payment.Notice, error) {
	var t Trade
	if subtle.ConstantTimeCompare([]byte(header.Get("Pretend-Secret")), []byte(p.secret)) == 0 || json.Unmarshal(body, &t) != nil {
		return payment.Notice{}, errors.New("it is not from the pretend provider")
	}
	return payment.Notice{Report: t.report()}, nil
}

func (p *Provider) Answer(_ bool, cause string) payment.Reply {
	return payment.Reply{ContentType: "text/plain", Body: cause}
}
