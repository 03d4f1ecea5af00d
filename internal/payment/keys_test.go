package payment

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"strings"
	"testing"
)

// newKeyPair returns a private key, and its public half as a setting gives it.
func newKeyPair(t *testing.T) (private *rsa.PrivateKey, public string) {
	t.Helper()
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	der, err := x509.MarshalPKIXPublicKey(&private.PublicKey)
	if err != nil {
		t.Fatal(err)
	}
	return private, base64.StdEncoding.EncodeToString(der)
}

func TestTheMerchantsPublicKeyIsRefusedAsTheProviders(t *testing.T) {
	merchant, merchantsPublic := newKeyPair(t)
	provider, providersPublic := newKeyPair(t)
	var key *rsa.PublicKey
	read := PublicKeyInto(&key, merchant)
	if err := read(merchantsPublic); err == nil || !strings.Contains(err.Error(), "your own public key") {
		t.Errorf("the merchant's key gave %v", err)
	}
	if err := read(providersPublic); err != nil || !provider.PublicKey.Equal(key) {
		t.Errorf("the provider's key gave %v, or was not kept", err)
	}
}
