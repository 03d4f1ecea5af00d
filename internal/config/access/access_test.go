package access_test

import (
	"net/http"
	"testing"

	"lapse/internal/config/access"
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

func TestAKeyringWithNoKeysLetsNobodyIn(t *testing.T) {
	if got := access.NewKeyring(nil).Holder("").Role; got != access.Nobody {
		t.Errorf("a caller with no key has role %d", got)
	}
}
