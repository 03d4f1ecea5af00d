package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"lapse/internal/config/access"
	"lapse/internal/web/sso"
)

func trySSO(ctx context.Context, settings *access.SSO) []Finding {
	const subject = "sso"
	provider, err := sso.Discover(ctx, settings)
	if err != nil {
		return verdict(subject, fmt.Errorf("%.300s", err.Error()), "")
	}
	switch err := provider.CheckClient(ctx, cmp.Or(settings.RedirectURL, "http://localhost/admin/sso-return")); {
	case sso.RefusesClient(err):
		return verdict(subject, errors.New("the provider refuses the client_id or the client_secret"), "")
	case err != nil:
		return []Finding{{Warning, subject, fmt.Sprintf("The provider answers, but does not say whether it knows the client: %.300s", err)}}
	}
	return verdict(subject, nil, "The provider does not refuse the client. Only a sign-in can prove the secret, the redirect URL and the groups")
}
