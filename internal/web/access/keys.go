// Package access decides who may do what: the three kinds of key, and the
// keyless mode that serves only local callers.
package access

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"lapse/internal/order"
)

// Key is one configured key.
type Key struct {
	Holder
	Secret string
}

// Holder is who a key stands for. Only the keys of the configuration file have names.
type Holder struct {
	Role Role
	Name order.ActorName
}

// Keys is all the configured keys.
type Keys []Key

// With adds keys that have no names.
func (k Keys) With(role Role, secrets ...string) Keys {
	for _, secret := range secrets {
		k = append(slices.Clip(k), Key{Holder{Role: role}, secret})
	}
	return k
}

// Guessable reports whether any key is short enough to be found by trying.
func (k Keys) Guessable() bool {
	return slices.ContainsFunc(k, func(key Key) bool { return len(key.Secret) < 16 })
}

// HasTwoRoles reports whether any key is listed under two roles.
func (k Keys) HasTwoRoles() bool {
	return slices.ContainsFunc(k, func(a Key) bool {
		return slices.ContainsFunc(k, func(b Key) bool { return a.Secret == b.Secret && a.Role != b.Role })
	})
}

// Role is what a caller is known to be. Roles go from weak to strong, and the zero Role may do nothing.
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

// Keyring recognises keys, which can be replaced while it is in use.
type Keyring struct {
	// entries is nil until there has been a key.
	entries atomic.Pointer[[]entry]
}

// entry has a digest so that comparing takes the same time whatever a key's length.
type entry struct {
	Key
	digest [sha256.Size]byte
}

// NewKeyring returns a keyring that holds keys.
func NewKeyring(keys Keys) *Keyring {
	ring := &Keyring{}
	ring.Replace(keys)
	return ring
}

// Replace takes effect at once. Removing the last key locks everyone out, rather than letting all local callers in.
func (k *Keyring) Replace(keys Keys) {
	if len(keys) == 0 && k.Keyless() {
		return
	}
	entries := make([]entry, len(keys))
	for i, key := range keys {
		entries[i] = entry{key, sha256.Sum256([]byte(key.Secret))}
	}
	k.entries.Store(&entries)
}

// Keyless reports the local mode, in which no key is asked for.
func (k *Keyring) Keyless() bool { return k.entries.Load() == nil }

// Holder is the zero Holder for a wrong key. It takes the same time for every key.
func (k *Keyring) Holder(secret string) Holder {
	digest := sha256.Sum256([]byte(secret))
	return k.find(func(e *entry) bool { return subtle.ConstantTimeCompare(digest[:], e.digest[:]) == 1 && secret != "" })
}

// HolderBy is [Keyring.Holder] for a caller who shows a proof of the key instead.
func (k *Keyring) HolderBy(isProofOf func(secret string) bool) Holder {
	return k.find(func(e *entry) bool { return isProofOf(e.Secret) })
}

// Has reports whether any key has one of these roles.
func (k *Keyring) Has(roles ...Role) bool {
	return k.find(func(e *entry) bool { return slices.Contains(roles, e.Role) }).Role != Nobody
}

// find gives a key that is listed twice the weaker role, so that a slip in the settings never hands out more power.
func (k *Keyring) find(matches func(*entry) bool) (found Holder) {
	entries := k.entries.Load()
	if entries == nil {
		return Holder{Role: Local}
	}
	for i := range *entries {
		if e := &(*entries)[i]; matches(e) {
			found = Holder{min(cmp.Or(found.Role, e.Role), e.Role), cmp.Or(found.Name, e.Name)}
		}
	}
	return found
}

// BearerKey is the key in a request's Authorization header, or empty.
func BearerKey(header http.Header) string {
	scheme, key, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(key)
}
