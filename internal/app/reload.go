package app

import (
	"context"
	"errors"
	"os"

	"lapse/internal/config"
)

// reloadOn rereads the settings at each signal, until ctx ends.
func (in *instance) reloadOn(ctx context.Context, signals <-chan os.Signal, reread func() (config.Settings, error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		settings, err := reread()
		if err == nil && settings.FileIsEmpty && !in.settings.FileIsEmpty {
			err = errors.New("the configuration file is empty, and may be half written; to remove all that it held, write {}")
		}
		if in.metrics.ObserveReload(err); err != nil {
			in.log.Error("The settings were not reloaded, and nothing has changed", "error", err)
		} else {
			in.apply(settings)
		}
	}
}

// apply takes over the keys, single sign-on, the policies, and the URLs and secrets of calls to the shop and to providers.
func (in *instance) apply(settings config.Settings) {
	if len(settings.Keys) > 0 || !in.api.Keys.AdmitsGuests() {
		in.api.Keys.Replace(settings.Keys)
	}
	in.sso.Store(settings.SSO)
	in.orders.SetPolicies(settings.Rules.Policies)
	if in.check != nil {
		in.check.SetTarget(settings.PaymentCheck.Target)
	}
	for name, endpoint := range in.endpoints {
		if fresh, found := settings.Endpoint(name); found {
			endpoint.SetTarget(fresh.Target)
		}
	}
	for name, gateway := range in.gateways {
		if fresh, found := settings.Provider(name); found && fresh.Type == gateway.Type {
			if err := gateway.Reconnect(fresh); err != nil {
				in.log.Error("A provider keeps its old settings", "error", err)
			}
		}
	}
	// A webhook that failed for a wrong secret or URL can now get through.
	in.operations.WakeWebhooks()

	for _, change := range settings.NeedsRestart(in.settings) {
		in.log.Warn("A change needs a restart, and does not apply until then", "change", change)
	}
	if in.api.Keys.UsesKeyFile() && !in.settings.Keys[0].InKeyFile {
		in.log.Warn("No key is left, so the only one is now the admin key in " + config.KeyFile)
	}
	in.log.Info("The settings were reloaded", "keys", len(settings.Keys), "policies", len(settings.Rules.Policies))
}
