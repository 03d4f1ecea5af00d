// Package access decides who may do what: the three kinds of key, and the
// keyless mode that serves only local callers.
package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"
)

// Keys holds the configured keys of each kind.
type Keys struct{ API, Admin, Viewer []string }

// Guessable reports whether any key is short enough to be found by trying.
func (k Keys) Guessable() bool {
	return slices.ContainsFunc(slices.Concat(k.API, k.Admin, k.Viewer), func(key string) bool { return len(key) < 16 })
}

// Empty reports whether there are no keys at all, which is the local mode.
func (k Keys) Empty() bool { return len(k.API)+len(k.Admin)+len(k.Viewer) == 0 }

// Role is what a caller is known to be. The zero Role may do nothing.
type Role uint8

const (
	Nobody Role = iota
	// Viewer reads everything and changes nothing.
	Viewer
	// API is the shop's back end: everything but the admin's routes.
	API
	// Admin may do everything.
	Admin
	// Local is a caller on this machine when there are no keys. It may do
	// everything, but is not taken for an admin in an order's history.
	Local
)

// Action is what a caller wants to do.
type Action struct {
	Admin bool // it belongs to the admin's routes
	Write bool // it may change something
}

// May reports whether the role allows the action.
func (r Role) May(action Action) bool {
	switch r {
	case Admin, Local:
		return true
	case API:
		return !action.Admin
	case Viewer:
		return !action.Write
	default:
		return false
	}
}

// Keyring recognises keys. It holds their digests, so that comparing takes the
// same time whatever a key's length.
type Keyring struct{ entries []entry }

type entry struct {
	digest [sha256.Size]byte
	role   Role
}

// NewKeyring prepares keys for look-up. A key listed under several kinds gets
// the weakest, so that a slip in the settings never hands out more power.
func NewKeyring(keys Keys) *Keyring {
	ring := &Keyring{}
	ring.add(Admin, keys.Admin)
	ring.add(API, keys.API)
	ring.add(Viewer, keys.Viewer)
	return ring
}

func (k *Keyring) add(role Role, keys []string) {
	for _, key := range keys {
		if key != "" {
			k.entries = append(k.entries, entry{sha256.Sum256([]byte(key)), role})
		}
	}
}

// Role is the role of key, or [Nobody]. It takes the same time for every key.
func (k *Keyring) Role(key string) Role {
	digest := sha256.Sum256([]byte(key))
	role := int(Nobody)
	for i := range k.entries {
		match := subtle.ConstantTimeCompare(digest[:], k.entries[i].digest[:])
		role = subtle.ConstantTimeSelect(match, int(k.entries[i].role), role)
	}
	return Role(role)
}

// BearerKey is the key in a request's Authorization header, or empty.
func BearerKey(header http.Header) string {
	scheme, key, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(key)
}
