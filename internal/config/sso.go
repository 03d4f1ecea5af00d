package config

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"lapse/internal/config/access"
)

// readSSO is nil if the file has no such section.
func readSSO(section node) *access.SSO {
	if section.syntax == nil {
		return nil
	}
	fields := section.fields("issuer", "client_id", "client_secret", "client_secret_file", "groups_claim", "roles", "scopes", "redirect_url")
	return &access.SSO{
		Issuer:       read(fields["issuer"].required(), parseIssuer),
		ClientID:     read(fields["client_id"].required(), parseFilled),
		ClientSecret: readSecretField(fields, "client_secret", read, parseFilled),
		RedirectURL:  read(fields["redirect_url"], parseRedirectURL),
		Scopes:       listOr(fields["scopes"], listOf(parseFilled), nil),
		GroupsClaim:  cmp.Or(read(fields["groups_claim"], parseFilled), "groups"),
		Roles:        readGroupRoles(fields["roles"].required()),
	}
}

func readGroupRoles(section node) map[string]access.Role {
	fields, byGroup := section.fields("admin", "support", "viewer"), map[string]access.Role{}
	for _, role := range []access.Role{access.Admin, access.Support, access.Viewer} {
		// A group's name may hold commas, as one from LDAP does.
		for _, item := range fields[role.String()].items() {
			group := read(item, parseFilled)
			if cmp.Or(byGroup[group], role) != role {
				item.fail("has a group that is also listed under " + byGroup[group].String() + "; keep one")
			}
			byGroup[group] = role
		}
	}
	if len(byGroup) == 0 {
		section.fail("lists no group, so nobody could sign in; write it like {admin: [ops]}")
	}
	return byGroup
}

func parseFilled(text string) (string, error) {
	if text == "" {
		return "", errors.New("is empty")
	}
	return text, nil
}

// parseIssuer changes nothing, not even a last slash, as tokens must name the issuer exactly.
func parseIssuer(text string) (string, error) {
	issuer, err := url.Parse(text)
	switch {
	case err != nil || issuer.Host == "" || issuer.User != nil || strings.ContainsAny(text, "?#"):
		return "", errors.New("must be a URL with no query, such as https://login.shop.example")
	case issuer.Scheme != "https" && (issuer.Scheme != "http" || !IsLoopback(issuer.Hostname())):
		return "", errors.New("must start with https://, or others on the network could sign in as anyone")
	case strings.Contains(issuer.Path, "/.well-known/"):
		return "", errors.New("must end before /.well-known/, which Lapse adds")
	}
	return text, nil
}

func parseRedirectURL(text string) (string, error) {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || (address.Scheme != "https" && address.Scheme != "http") || !strings.HasSuffix(text, "/sso-return") {
		return "", errors.New("must be the console's address with sso-return after it, such as https://ops.shop.example/admin/sso-return")
	}
	return text, nil
}
