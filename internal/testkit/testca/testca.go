// Package testca makes CAs and certificates for tests, without the code that Suil issues them with.
package testca

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"testing"
	"time"
)

// Pair is a certificate and its private key.
type Pair struct {
	// Cert and Key are in PEM.
	Cert, Key string
	Parsed    *x509.Certificate

	key *ecdsa.PrivateKey
}

// CA returns the template of a CA that started yesterday.
func CA(name string, ends time.Time) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().AddDate(0, 0, -1), NotAfter: ends,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
}

// Leaf returns the template of a server's certificate that started yesterday.
func Leaf(name string, ends time.Time) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, NotBefore: time.Now().AddDate(0, 0, -1), NotAfter: ends}
}

// New makes a key and its certificate. Without an issuer that is self-signed.
func New(tb testing.TB, template *x509.Certificate, issuer *Pair) *Pair {
	tb.Helper()
	check := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(err)
	if issuer == nil {
		issuer = &Pair{Parsed: template, key: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Parsed, key.Public(), issuer.key)
	check(err)
	parsed, err := x509.ParseCertificate(der)
	check(err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	check(err)
	return &Pair{Cert: encode("CERTIFICATE", der), Key: encode("EC PRIVATE KEY", keyDER), Parsed: parsed, key: key}
}

func encode(blockType string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der}))
}
