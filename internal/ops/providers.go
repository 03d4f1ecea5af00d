package ops

import (
	"context"
	"slices"

	"lapse/internal/order"
	"lapse/internal/payment"
)

// ProviderStatus is how one payment provider stands.
type ProviderStatus struct {
	Name order.Provider `json:"name"`
	// Type is empty for one that this instance no longer has, but whose trades still need calls.
	Type order.Text `json:"type"`
	// Backlog counts its trades whose call is due, for all instances.
	Backlog int64 `json:"backlog"`
	payment.Health
}

// configuredProviders needs no database.
func (o *Operations) configuredProviders() []ProviderStatus {
	providers := []ProviderStatus{}
	for _, g := range o.Worker.Gateways.Sorted() {
		providers = append(providers, ProviderStatus{Name: g.Name, Type: order.Text(g.Type), Health: g.Health()})
	}
	return providers
}

func (o *Operations) withBacklogs(ctx context.Context, providers []ProviderStatus) ([]ProviderStatus, error) {
	backlogs, err := o.Store.TradeBacklogs(ctx)
	for _, backlog := range backlogs {
		if i := slices.IndexFunc(providers, func(p ProviderStatus) bool { return p.Name == backlog.Provider }); i >= 0 {
			providers[i].Backlog = backlog.Trades
		} else {
			providers = append(providers, ProviderStatus{Name: backlog.Provider, Backlog: backlog.Trades, Health: payment.Health{
				State: payment.NotConfigured, Calls: map[payment.Result]int64{}, Notices: map[payment.NoticeResult]int64{},
			}})
		}
	}
	return providers, err
}
