package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
)

const (
	keyBlock   = "PRIVATE KEY"
	minRSABits = 2048
)

// Key is a private key.
type Key struct {
	signer crypto.Signer
	block  *pem.Block
}

// NewKey makes an ECDSA key on P-256, which every current TLS library takes.
func NewKey() (*Key, error) {
	signer, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(signer)
	if err != nil {
		return nil, err
	}
	return &Key{signer, &pem.Block{Type: keyBlock, Bytes: der}}, nil
}

// ParseKey returns the private key in a file, or nil if there is none. It is an error if there is one that cannot be used.
func ParseKey(text []byte) (key *Key, _ error) {
	if signerOf(text) != nil {
		return nil, errors.New("holds a private key in DER, not PEM")
	}
	for block := range blocks(text) {
		switch {
		case !strings.HasSuffix(block.Type, keyBlock):
			continue
		case key != nil:
			return nil, errors.New("holds more than one private key")
		case block.Type == "ENCRYPTED "+keyBlock, block.Headers["DEK-Info"] != "":
			return nil, errors.New("holds a private key that has a passphrase")
		}
		key = &Key{signerOf(block.Bytes), block}
		if key.signer == nil {
			return nil, errors.New("holds a private key that is damaged, or is not RSA, ECDSA or Ed25519")
		}
		if k, ok := key.signer.(*rsa.PrivateKey); ok && k.N.BitLen() < minRSABits {
			return nil, fmt.Errorf("holds an RSA key of fewer than %d bits", minRSABits)
		}
	}
	return key, nil
}

func signerOf(der []byte) crypto.Signer {
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		signer, _ := key.(crypto.Signer)
		return signer
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key
	}
	return nil
}

// Fits reports whether a certificate is for this key.
func (k *Key) Fits(c *x509.Certificate) bool { return k.hasPublic(c.PublicKey) }

func (k *Key) hasPublic(other crypto.PublicKey) bool {
	public, ok := k.signer.Public().(interface{ Equal(crypto.PublicKey) bool })
	return ok && public.Equal(other)
}

// PEM returns the key, as a file holds it.
func (k *Key) PEM() string { return string(pem.EncodeToMemory(k.block)) }

// Without returns the PEM blocks of a file apart from this key, and reports whether the key was among them.
func (k *Key) Without(text []byte) (rest []byte, found bool) {
	for block := range blocks(text) {
		if signer := signerOf(block.Bytes); signer != nil && k.hasPublic(signer.Public()) {
			found = true
		} else {
			rest = append(rest, pem.EncodeToMemory(block)...)
		}
	}
	return rest, found
}

func (k *Key) usage() x509.KeyUsage {
	if _, ok := k.signer.(*rsa.PrivateKey); ok { // Some ciphers of TLS 1.2 encrypt to it.
		return x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
	}
	return x509.KeyUsageDigitalSignature
}
