// Package sso is the client's side of OpenID Connect: the code flow, with PKCE.
//
// It keeps nothing between calls. Each one discovers the provider anew, so any instance
// can finish what another began, and a provider that is down affects only those who sign in.
package sso

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"lapse/internal/config/access"
)

// client has a timeout of its own, because go-oidc fetches keys without the caller's deadline.
var client = &http.Client{Timeout: 10 * time.Second}

// Attempt is what the browser keeps while the person is at the provider.
type Attempt struct {
	State, Nonce, Verifier string
	RedirectURL            string
}

// NewAttempt starts a sign-in that comes back to redirectURL.
func NewAttempt(redirectURL string) Attempt {
	return Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), RedirectURL: redirectURL}
}

// Provider is an identity provider that has just answered.
type Provider struct {
	oidc        *oidc.Provider
	oauth       oauth2.Config
	groupsClaim string
}

// Discover asks the provider where its endpoints are.
func Discover(ctx context.Context, settings *access.SSO) (*Provider, error) {
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, client), settings.Issuer)
	if err != nil {
		return nil, fmt.Errorf("discover the provider: %w", err)
	}
	var offered struct {
		Scopes []string `json:"scopes_supported"`
	}
	if err := found.Claims(&offered); err != nil {
		return nil, fmt.Errorf("read the provider's scopes: %w", err)
	}
	return &Provider{oidc: found, groupsClaim: settings.GroupsClaim, oauth: oauth2.Config{
		ClientID: settings.ClientID, ClientSecret: settings.ClientSecret, Endpoint: found.Endpoint(), Scopes: scopes(settings, offered.Scopes),
	}}, nil
}

// scopes asks for groups only where that scope is offered: some providers need it, and others refuse it.
func scopes(settings *access.SSO, offered []string) []string {
	wanted := settings.Scopes
	if len(wanted) == 0 {
		wanted = []string{"profile", "email"}
		if slices.Contains(offered, "groups") {
			wanted = append(wanted, "groups")
		}
	}
	if slices.Contains(wanted, oidc.ScopeOpenID) {
		return wanted
	}
	return append([]string{oidc.ScopeOpenID}, wanted...)
}

// SignInURL is where to send the person. With afresh, the provider asks who they are even if it knows.
func (p *Provider) SignInURL(attempt Attempt, afresh bool) string {
	options := []oauth2.AuthCodeOption{oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)}
	if afresh {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	return p.config(attempt).AuthCodeURL(attempt.State, options...)
}

func (p *Provider) config(attempt Attempt) *oauth2.Config {
	config := p.oauth
	config.RedirectURL = attempt.RedirectURL
	return &config
}

// Identify trades the code that the person came back with for who they are. The caller has checked the state.
func (p *Provider) Identify(ctx context.Context, attempt Attempt, code string) (Person, error) {
	ctx = oidc.ClientContext(ctx, client)
	token, err := p.config(attempt).Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return Person{}, fmt.Errorf("exchange the code: %w", err)
	}
	signed, _ := token.Extra("id_token").(string) // An absent one fails to verify.
	id, err := p.oidc.Verifier(&oidc.Config{ClientID: p.oauth.ClientID}).Verify(ctx, signed)
	if err != nil {
		return Person{}, fmt.Errorf("verify the ID token: %w", err)
	}
	if id.Nonce != attempt.Nonce {
		return Person{}, errors.New("the ID token is for another sign-in")
	}
	var known claims
	if err := id.Claims(&known); err != nil {
		return Person{}, fmt.Errorf("read the ID token: %w", err)
	}
	if p.oidc.UserInfoEndpoint() != "" && (known.find(p.groupsClaim) == nil || known.find("name") == nil) {
		// A name is not worth failing for.
		if err := p.addUserInfo(ctx, token, id.Subject, known); err != nil && known.find(p.groupsClaim) == nil {
			return Person{}, fmt.Errorf("read userinfo: %w", err)
		}
	}
	return known.person(id.Subject, p.groupsClaim)
}

// addUserInfo fills in the claims that the ID token lacks.
func (p *Provider) addUserInfo(ctx context.Context, token *oauth2.Token, subject string, known claims) error {
	info, err := p.oidc.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return err
	}
	if info.Subject != subject {
		return errors.New("it is about someone else")
	}
	var more claims
	err = info.Claims(&more)
	for name, value := range more {
		if known[name] == nil {
			known[name] = value
		}
	}
	return err
}

// CheckClient tries the client's id and secret, with a code that cannot be valid.
// Most providers check the client first, and so object to the code only if they know the client. Entra does not.
func (p *Provider) CheckClient(ctx context.Context, redirectURL string) (err error) {
	attempt := NewAttempt(redirectURL)
	for _, style := range []oauth2.AuthStyle{oauth2.AuthStyleInHeader, oauth2.AuthStyleInParams} {
		config := p.config(attempt)
		config.Endpoint.AuthStyle = style
		_, err = config.Exchange(oidc.ClientContext(ctx, client), rand.Text(), oauth2.VerifierOption(attempt.Verifier))
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode == "invalid_grant" {
			return nil
		}
	}
	return err
}

// RefusesClient reports whether the error is the provider's word that the client's id or secret is wrong.
func RefusesClient(err error) bool {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && (refusal.ErrorCode == "invalid_client" || refusal.ErrorCode == "unauthorized_client" || refusal.Response.StatusCode == http.StatusUnauthorized)
}
