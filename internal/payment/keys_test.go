package payment

import (
	"crypto/rsa"
	"strings"
	"testing"

	"lapse/internal/testenv/fakepay"
)

func TestTheMerchantsPublicKeyIsRefusedAsTheProviders(t *testing.T) {
	var key *rsa.PublicKey
	read := PublicKeyInto(&key, fakepay.MerchantKey())
	if err := read(fakepay.MerchantKey.PublicPEM()); err == nil || !strings.Contains(err.Error(), "your own public key") {
		t.Errorf("the merchant's key gave %v", err)
	}
	if err := read(fakepay.ProviderKey.PublicPEM()); err != nil || !fakepay.ProviderKey().PublicKey.Equal(key) {
		t.Errorf("the provider's key gave %v, or was not kept", err)
	}
}
