package access_test

import (
	"net/http"
	"strings"
	"testing"

	"lapse/internal/web/access"
)

func TestKeyring(t *testing.T) {
	ring := access.NewKeyring(access.Keys{}.With(access.API, "shop-old", "shop-new").With(access.Admin, "boss", "shared", "").With(access.Viewer, "eye", "shared"))
	for authorization, want := range map[string]access.Role{
		"Bearer shop-old": access.API, "bearer  shop-new": access.API, "Bearer boss": access.Admin,
		"Bearer eye": access.Viewer, "Bearer shared": access.Viewer,
		"": access.Nobody, "Bearer ": access.Nobody, "boss": access.Nobody, "Basic boss": access.Nobody,
		"Bearer bos": access.Nobody, "Bearer bosss": access.Nobody, "Bearer BOSS": access.Nobody,
	} {
		if got := ring.Holder(access.BearerKey(http.Header{"Authorization": {authorization}})).Role; got != want {
			t.Errorf("%q has role %d, want %d", authorization, got, want)
		}
	}
}

func TestRoles(t *testing.T) {
	actions := [4]access.Action{{}, {Write: true}, {Admin: true}, {Admin: true, Write: true}}
	for role, want := range map[access.Role][4]bool{
		access.Nobody: {},
		access.Viewer: {true, false, true, false},
		access.API:    {true, true, false, false},
		access.Admin:  {true, true, true, true},
		access.Local:  {true, true, true, true},
	} {
		for i, action := range actions {
			if role.May(action) != want[i] {
				t.Errorf("role %d, %+v: want %t", role, action, want[i])
			}
		}
	}
}

func TestCheckLocal(t *testing.T) {
	const peer, host = "127.0.0.1:50000", "localhost:8080"
	for _, c := range []struct{ peer, host, header, value, cause string }{
		{peer: peer, host: host},
		{peer: peer, host: "LOCALHOST"},
		{peer: peer, host: "127.0.0.2:8080"},
		{peer: "[::1]:50000", host: "[::1]:8080"},
		{peer, host, "Origin", "http://localhost:8080", ""},
		{peer: "192.0.2.1:50000", host: host, cause: "another machine"},
		{peer: peer, host: "shop.example", cause: "Host"},
		{peer: peer, host: "localhost.shop.example:8080", cause: "Host"},
		{peer: peer, host: "127.0.0.1.shop.example", cause: "Host"},
		{peer: peer, host: "", cause: "Host"},
		{peer, host, "Origin", "https://shop.example", "Origin"},
		{peer, host, "Origin", "http://localhost:3000", "Origin"},
		{peer, host, "Origin", "https://pay.example", ""},
		{peer, "pay.example", "Origin", "https://pay.example", "Host"},
		{peer, host, "Origin", "null", "Origin"},
		{peer, host, "x-forwarded-for", "127.0.0.1", "proxy"},
		{peer, host, "X-Real-IP", "", "proxy"},
		{peer, host, "Forwarded", "for=192.0.2.1", "proxy"},
	} {
		r := &http.Request{RemoteAddr: c.peer, Host: c.host, ProtoMajor: 1, ProtoMinor: 1, Header: http.Header{}}
		if c.header != "" {
			r.Header.Set(c.header, c.value)
		}
		err := access.CheckLocal(r, access.Origins{"https://pay.example"})
		if (err == nil) != (c.cause == "") || (err != nil && !strings.Contains(err.Error(), c.cause)) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
