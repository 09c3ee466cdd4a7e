// Package ca is a server's own certificate authority. Clients trust its
// certificate, and it signs a fresh one for the server at every start.
package ca

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"suil.dev/suil/internal/atomicfile"
)

// The files of an authority.
const (
	CertificateFile = "ca.pem"
	KeyFile         = "ca.key"
)

const (
	lifetime = 20 * 365 * 24 * time.Hour
	// serverLifetime is under the 825 days that Apple's systems accept.
	serverLifetime = 800 * 24 * time.Hour
	// backdate allows for a client whose clock is behind.
	backdate = 24 * time.Hour
)

// Authority signs certificates.
type Authority struct {
	certificate *x509.Certificate
	key         crypto.PrivateKey
}

// Open reads the authority in dir, and makes one if there is none.
func Open(dir string) (*Authority, error) {
	certificate, key, err := read(dir)
	if certificate == nil && errors.Is(err, fs.ErrNotExist) {
		if certificate, key, err = create(); err == nil {
			err = write(dir, certificate, key)
		}
	}
	a, parseErr := parse(certificate, key)
	if err := cmp.Or(err, parseErr); err != nil {
		return nil, fmt.Errorf("open the certificate authority in %s: %w", dir, err)
	}
	return a, nil
}

// Check verifies the authority in dir, if there is one.
func Check(dir string) error {
	certificate, key, err := read(dir)
	if certificate == nil && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if _, parseErr := parse(certificate, key); cmp.Or(err, parseErr) != nil {
		return fmt.Errorf("%s and %s cannot be loaded: %w", CertificateFile, KeyFile, cmp.Or(err, parseErr))
	}
	return nil
}

func read(dir string) (certificate, key []byte, err error) {
	if certificate, err = os.ReadFile(filepath.Join(dir, CertificateFile)); err == nil {
		key, err = os.ReadFile(filepath.Join(dir, KeyFile))
	}
	return certificate, key, err
}

// write saves the certificate last. Without it the folder counts as having no
// authority, so a crash in between is harmless.
func write(dir string, certificate, key []byte) error {
	if err := atomicfile.Replace(filepath.Join(dir, KeyFile), key, 0o600); err != nil {
		return err
	}
	return atomicfile.Replace(filepath.Join(dir, CertificateFile), certificate, 0o600)
}

func parse(certificate, key []byte) (*Authority, error) {
	pair, err := tls.X509KeyPair(certificate, key)
	return &Authority{certificate: pair.Leaf, key: pair.PrivateKey}, err
}

// create returns a new authority, in PEM.
func create() (certificatePEM, keyPEM []byte, err error) {
	certificate, key, err := sign(nil, lifetime, &x509.Certificate{
		Subject:               pkix.Name{CommonName: "Suil CA " + rand.Text()[:8]},
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
		MaxPathLenZero:        true,
	})
	if err != nil {
		return nil, nil, err
	}
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey}), err
}

// Issue returns a server's certificate for host names and IP addresses. Its key
// exists only in memory.
func (a *Authority) Issue(names []string) (tls.Certificate, error) {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "suild"},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	certificate, key, err := sign(a, serverLifetime, template)
	return tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: key}, err
}

// sign makes a key and its certificate. If issuer is nil, the certificate is self-signed.
func sign(issuer *Authority, validity time.Duration, template *x509.Certificate) ([]byte, crypto.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-backdate), time.Now().Add(validity)
	issuer = cmp.Or(issuer, &Authority{certificate: template, key: key})
	certificate, err := x509.CreateCertificate(rand.Reader, template, issuer.certificate, key.Public(), issuer.key)
	return certificate, key, err
}
