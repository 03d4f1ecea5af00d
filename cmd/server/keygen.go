package main

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
)

type keygenCommand struct {
	Kinds []string `arg:"" optional:"" name:"kind" enum:"api,admin,support,viewer,webhook" help:"Any of api, admin, support, viewer and webhook. All but support by default."`
}

func (*keygenCommand) Help() string {
	return `Nothing is stored. Put the lines in the server's environment:

    (umask 077; lapse keygen >> lapse.env)`
}

func (c *keygenCommand) Run(term terminal) error {
	kinds := c.Kinds
	if len(kinds) == 0 {
		kinds = []string{"api", "admin", "viewer", "webhook"}
	}
	for _, secret := range []struct{ kind, setting, value string }{
		{"api", "LAPSE_API_KEYS", hex.EncodeToString(randomBytes(24))},
		{"admin", "LAPSE_ADMIN_KEYS", hex.EncodeToString(randomBytes(24))},
		{"support", "LAPSE_SUPPORT_KEYS", hex.EncodeToString(randomBytes(24))},
		{"viewer", "LAPSE_VIEWER_KEYS", hex.EncodeToString(randomBytes(24))},
		// A multiple of three bytes needs no padding, so the line has only one "=".
		{"webhook", "LAPSE_WEBHOOK_SECRETS", "whsec_" + base64.StdEncoding.EncodeToString(randomBytes(33))},
	} {
		if !slices.Contains(kinds, secret.kind) {
			continue
		}
		if _, err := fmt.Fprintf(term.out, "%s=%s\n", secret.setting, secret.value); err != nil {
			return err
		}
	}
	return nil
}

func randomBytes(count int) []byte {
	random := make([]byte, count)
	_, _ = rand.Read(random) // never fails
	return random
}
