package config

import (
	"reflect"
	"strings"
	"testing"

	"lapse/internal/config/access"
)

const ssoFile = `sso:
  issuer: https://login.example/
  client_id: lapse
  client_secret_file: support.key
  roles: {admin: [ops], support: ["cn=care,dc=shop"], viewer: finance}
`

func TestSSO(t *testing.T) {
	s, err := parseFile(t, ssoFile)
	want := &access.SSO{
		Issuer: "https://login.example/", ClientID: "lapse", ClientSecret: "0123456789012345", GroupsClaim: "groups",
		Roles: map[string]access.Role{"ops": access.Admin, "cn=care,dc=shop": access.Support, "finance": access.Viewer},
	}
	if err != nil || !reflect.DeepEqual(s.SSO, want) {
		t.Errorf("got %+v, %v", s.SSO, err)
	}
	for _, c := range [][3]string{
		{"https://", "http://", ":2: sso.issuer: must start with https://"},
		{"https://", "", ":2: sso.issuer: must be a URL"},
		{"example/", "example/.well-known/openid-configuration", ":2: sso.issuer: must end before"},
		{"  client_secret_file: support.key\n", "", "sso.client_secret: is required"},
		{"client_id: lapse", `client_id: ""`, ":3: sso.client_id: is empty"},
		{"finance", "ops", ":5: sso.roles.viewer: has a group that is also listed under admin"},
		{"viewer", "api", ":5: sso.roles.api: is unknown"},
		{`admin: [ops], support: ["cn=care,dc=shop"], viewer: finance`, "admin: []", ":5: sso.roles: lists no group"},
		{"  roles", "  redirect_url: https://ops.example/admin/\n  roles", ":5: sso.redirect_url: must be the console's address"},
	} {
		if _, err := parseFile(t, strings.Replace(ssoFile, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q gave %v, want %q", c[1], err, c[2])
		}
	}
}

func TestALabelIsOneShortLine(t *testing.T) {
	for label, valid := range map[string]bool{"staging": true, strings.Repeat("测", maxLabel): true, strings.Repeat("x", maxLabel+1): false, "a\nb": false} {
		if s, err := parse(t, "--label", label); (err == nil) != valid || valid && s.Label != label {
			t.Errorf("%q gave %q, %v", label, s.Label, err)
		}
	}
}
