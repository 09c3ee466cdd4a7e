// Package authority is a server's own certificate authority. Clients trust its
// certificate, and it signs a fresh one for the server at every start.
package authority

import (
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
	keyFile         = "ca.key"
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
	certificatePath, keyPath := filepath.Join(dir, CertificateFile), filepath.Join(dir, keyFile)
	if _, err := os.Stat(certificatePath); errors.Is(err, fs.ErrNotExist) {
		if err := create(certificatePath, keyPath); err != nil {
			return nil, fmt.Errorf("make a certificate authority: %w", err)
		}
	}
	pair, err := tls.LoadX509KeyPair(certificatePath, keyPath)
	if err != nil {
		return nil, fmt.Errorf("read the certificate authority in %s: %w", dir, err)
	}
	return &Authority{certificate: pair.Leaf, key: pair.PrivateKey}, nil
}

// create writes the certificate last: until it is there, nobody trusts the key.
func create(certificatePath, keyPath string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "Suil CA " + rand.Text()[:8]},
		NotBefore:             time.Now().Add(-backdate),
		NotAfter:              time.Now().Add(lifetime),
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
		MaxPathLenZero:        true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := atomicfile.Replace(keyPath, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey}), 0o600); err != nil {
		return err
	}
	return atomicfile.Replace(certificatePath, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600)
}

// Issue returns a server's certificate for host names and IP addresses. Its key
// is never written down.
func (a *Authority) Issue(names []string) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "suild"},
		NotBefore:   time.Now().Add(-backdate),
		NotAfter:    time.Now().Add(serverLifetime),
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
	certificate, err := x509.CreateCertificate(rand.Reader, template, a.certificate, key.Public(), a.key)
	return tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: key}, err
}
