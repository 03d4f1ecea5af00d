// Package pretend is the payment provider of the demo and of test mode. No setting can name it, so it runs nowhere else.
// It is also the smallest example of a [payment.Provider]. A real one would make an HTTP call where this one looks into a list.
package pretend

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"reflect"
	"strings"
	"sync"

	"lapse/internal/order"
)

// remembered bounds the trades kept in memory.
const remembered = 10_000

// ErrClosed refuses a card for a trade that can no longer be paid.
var ErrClosed = errors.New("the trade is closed")

// Trade is one way to pay an order. Only the provider knows whether money has moved.
type Trade struct {
	OrderID, Reference, Provider     string
	Amount                           int64
	Currency, Description, ReturnURL string
	// Captures is true if a payment is only an approval, until Lapse captures it.
	Captures bool
	Approval Method
	// PaymentID is empty until money has moved.
	PaymentID        string
	Debiting, Closed bool
	Refunds          []order.RefundReport
}

// Refunded is the sum of its refunds.
func (t Trade) Refunded() (sum int64) {
	for _, refund := range t.Refunds {
		sum += refund.Amount
	}
	return sum
}

// Method is what the buyer does.
type Method string

const (
	Card Method = "card"
	// CardWithLostNotice is a card, but the notice never reaches Lapse.
	CardWithLostNotice Method = "lost"
	// DeclinedCard gives an approval that cannot be captured.
	DeclinedCard Method = "declined"
	// Transfer is a bank transfer, which closing the trade cannot stop.
	Transfer Method = "transfer"
	// Debit is under way until it arrives or fails.
	Debit, DebitArrives, DebitFails Method = "debit", "arrive", "fail"
)

// Provider is safe for concurrent use.
type Provider struct {
	// Asked hears of each question from Lapse, with its answer.
	Asked func(orderID, answer string)

	lapseURL, secret string
	client           http.Client
	mu               sync.Mutex
	trades           []*Trade // oldest first
	file             string   // where they are kept, if anywhere
}

// New returns a provider for the Lapse that listens at address.
func New(address net.Addr) *Provider {
	host, port, _ := net.SplitHostPort(address.String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return &Provider{
		Asked: func(string, string) {}, lapseURL: "http://" + net.JoinHostPort(host, port), secret: rand.Text(),
		client: http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	}
}

// KeepIn reads the trades of an earlier run from a file, and writes each change to it.
func (p *Provider) KeepIn(file string) error {
	p.file = file
	kept, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(kept, &p.trades)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("cannot read the pretend provider's trades from %s: %w", file, err)
	}
	return nil
}

// save needs the lock. If it fails, the trades still last for this run.
func (p *Provider) save() {
	if kept, err := json.Marshal(p.trades); err == nil && p.file != "" && os.WriteFile(p.file+".new", kept, 0o600) == nil {
		_ = os.Rename(p.file+".new", p.file)
	}
}

// add is safe to repeat.
func (p *Provider) add(t Trade) {
	if p.Trade(t.Reference).Reference == "" {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.trades = append(p.trades[max(0, len(p.trades)-remembered):], &t)
		p.save()
	}
}

func (t *Trade) takeMoney() {
	t.PaymentID, t.Approval, t.Debiting = "pay-"+strings.ToLower(rand.Text()[:8]), "", false
}

// Charge is the buyer paying. A second click pays nothing more.
func (p *Provider) Charge(ctx context.Context, reference string, how Method) error {
	t := p.update(reference, func(t *Trade) {
		switch {
		case t.PaymentID != "", t.Closed && how != Transfer:
		case how == Debit, how == DebitFails:
			t.Debiting = how == Debit
		case t.Captures:
			t.Approval = how
		default:
			t.takeMoney()
		}
	})
	switch {
	case t.PaymentID == "" && (t.Closed || t.Reference == ""):
		return ErrClosed
	case how == CardWithLostNotice:
		return nil
	}
	return p.notify(ctx, t)
}

func (p *Provider) notify(ctx context.Context, t Trade) error {
	body, _ := json.Marshal(t) // It has nothing that can fail to encode.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.lapseURL+"/v1/providers/"+t.Provider+"/notify", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Pretend-Secret", p.secret)
	response, err := p.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the notice was answered with %d", response.StatusCode)
	}
	return nil
}

// Trade is the zero Trade if there is none.
func (p *Provider) Trade(reference string) Trade { return p.update(reference, func(*Trade) {}) }

func (p *Provider) update(reference string, change func(*Trade)) Trade {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.trades {
		if t.Reference == reference {
			before := *t
			if change(t); !reflect.DeepEqual(*t, before) {
				p.save()
			}
			return *t
		}
	}
	return Trade{}
}
