// Package access decides who may do what, by their role.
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
	// InKeyFile is true of the key that Lapse has made for itself.
	InKeyFile bool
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
		k = append(slices.Clip(k), Key{Holder: Holder{Role: role}, Secret: secret})
	}
	return k
}

// HasTwoRoles reports whether any key is listed under two roles.
func (k Keys) HasTwoRoles() bool {
	return slices.ContainsFunc(k, func(a Key) bool {
		return slices.ContainsFunc(k, func(b Key) bool { return a.Secret == b.Secret && a.Role != b.Role })
	})
}

// Keyring recognises keys, which can be replaced while it is in use.
type Keyring struct {
	// entries is nil while it admits guests.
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

// AdmittingGuests returns a keyring that asks for no key.
func AdmittingGuests() *Keyring { return &Keyring{} }

// Replace takes effect at once. With no keys, it locks everyone out.
func (k *Keyring) Replace(keys Keys) {
	entries := make([]entry, len(keys))
	for i, key := range keys {
		entries[i] = entry{key, sha256.Sum256([]byte(key.Secret))}
	}
	k.entries.Store(&entries)
}

// AdmitsGuests reports whether no key is asked for.
func (k *Keyring) AdmitsGuests() bool { return k.entries.Load() == nil }

// UsesKeyFile reports whether the key is the one that Lapse has made for itself.
func (k *Keyring) UsesKeyFile() bool {
	return k.find(func(e *entry) bool { return e.InKeyFile }).Role == Admin
}

// Holder is the zero Holder for a wrong key. It takes the same time for every key.
func (k *Keyring) Holder(secret string) Holder {
	digest := sha256.Sum256([]byte(secret))
	return k.find(func(e *entry) bool { return subtle.ConstantTimeCompare(digest[:], e.digest[:]) == 1 && secret != "" })
}

// HolderBy is [Keyring.Holder] for a caller who shows a proof of the key instead.
func (k *Keyring) HolderBy(isProofOf func(secret string) bool) Holder {
	return k.find(func(e *entry) bool { return isProofOf(e.Secret) })
}

// Grants reports whether any key has the right.
func (k *Keyring) Grants(right Right) bool {
	return k.find(func(e *entry) bool { return e.Role.May(right) }).Role != Nobody
}

// find looks at every key, so that its time tells nothing. A key that is listed twice gets the weaker role.
func (k *Keyring) find(matches func(*entry) bool) (found Holder) {
	entries := k.entries.Load()
	if entries == nil {
		return Holder{Role: Guest}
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
