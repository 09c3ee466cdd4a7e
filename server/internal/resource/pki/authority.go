// Package pki issues certificates from a site's own CA, and reads those that a node has.
// It does no I/O and reads no clock. Its errors quote nothing of a private key.
package pki

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"

	"suil.dev/suil/internal/fault"
)

// Skew is how far two clocks may differ. A certificate starts this long before it is issued.
const Skew = time.Hour

// maxCommonName is the limit of RFC 5280.
const maxCommonName = 64

// Chain is a CA's certificate, followed by any that lead from it to a root.
type Chain []*x509.Certificate

// ParseChain reads the certificates of a CA.
func ParseChain(text string) (Chain, error) {
	if holdsKey([]byte(text)) {
		return nil, fault.Errorf("holds a private key").Hint("give the CA's key apart, and encrypted")
	}
	chain, err := Certificates([]byte(text))
	if err != nil {
		return nil, fault.Errorf("%w", err).Hint("give the text that starts with -----BEGIN CERTIFICATE-----, with its line breaks, and not a file's name")
	}
	for i, c := range chain {
		switch {
		case !c.IsCA, c.KeyUsage != 0 && c.KeyUsage&x509.KeyUsageCertSign == 0:
			return nil, fault.Errorf("certificate %d is not that of a CA", i+1).Hint("it needs basicConstraints CA:TRUE and, if it has a keyUsage, keyCertSign")
		case i > 0 && chain[i-1].CheckSignatureFrom(c) != nil:
			return nil, fault.Errorf("certificate %d did not sign the one before it", i+1).Hint("give the issuing CA first, and then each one's issuer")
		}
	}
	return chain, nil
}

// End returns when the first of the certificates ends.
func (c Chain) End() time.Time {
	return slices.MinFunc(c, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
}

func (c Chain) start() time.Time {
	return slices.MaxFunc(c, func(a, b *x509.Certificate) int { return a.NotBefore.Compare(b.NotBefore) }).NotBefore
}

// Intermediates returns what a server sends after its own certificate: all but a root.
func (c Chain) Intermediates() []*x509.Certificate {
	if last := c[len(c)-1]; bytes.Equal(last.RawIssuer, last.RawSubject) {
		return c[:len(c)-1]
	}
	return c
}

// Issued reports whether the CA issued a certificate.
func (c Chain) Issued(leaf *x509.Certificate) bool {
	return bytes.Equal(leaf.RawIssuer, c[0].RawSubject) && leaf.CheckSignatureFrom(c[0]) == nil
}

// CheckTime returns an error unless the CA can issue at that time.
func (c Chain) CheckTime(now time.Time) error {
	switch {
	case !now.Before(c.End()):
		return fmt.Errorf("the CA ended on %s", Date(c.End()))
	case c.start().After(now.Add(Skew)):
		return fmt.Errorf("the CA starts on %s, and the server's clock says %s", Date(c.start()), Date(now))
	}
	return nil
}

// CheckNames returns an error if the CA's name constraints forbid one of the names. It needs no key: a
// made-up one signs in place of the CA's, so that the verdict is that of [Authority.Issue].
func (c Chain) CheckNames(names Names) error {
	if !slices.ContainsFunc(c, constrainsNames) {
		return nil
	}
	key, err := NewKey()
	if err != nil {
		return err
	}
	issuer := *c[0]
	issuer.PublicKey, issuer.PublicKeyAlgorithm = key.signer.Public(), x509.ECDSA
	standIn := Authority{Chain: append(Chain{&issuer}, c[1:]...), key: key.signer}
	_, err = standIn.Issue(names, key, c.start(), time.Second)
	if refusal, ok := errors.AsType[x509.CertificateInvalidError](err); ok && refusal.Reason == x509.CANotAuthorizedForThisName {
		return fault.Errorf("the CA's nameConstraints forbid one: %s", refusal.Detail).Hint("clients would refuse the certificate: use other names, or another CA")
	}
	return nil
}

func constrainsNames(c *x509.Certificate) bool {
	return len(c.PermittedDNSDomains)+len(c.ExcludedDNSDomains)+len(c.PermittedIPRanges)+len(c.ExcludedIPRanges) > 0
}

// Usable reports whether a certificate's extensions let both a server and a client use it.
func Usable(leaf *x509.Certificate) bool {
	unlimited := len(leaf.ExtKeyUsage)+len(leaf.UnknownExtKeyUsage) == 0
	both := slices.Contains(leaf.ExtKeyUsage, x509.ExtKeyUsageServerAuth) && slices.Contains(leaf.ExtKeyUsage, x509.ExtKeyUsageClientAuth)
	signs := leaf.KeyUsage == 0 || leaf.KeyUsage&x509.KeyUsageDigitalSignature != 0
	return (unlimited || both) && signs && len(leaf.UnhandledCriticalExtensions) == 0
}

// Authority is a CA that can sign.
type Authority struct {
	Chain
	key crypto.Signer
}

// WithKey returns the CA with its private key.
func (c Chain) WithKey(text string) (*Authority, error) {
	key, err := ParseKey([]byte(text))
	switch {
	case err != nil:
		return nil, err
	case key == nil:
		return nil, errors.New("holds no private key in PEM")
	case !key.Fits(c[0]):
		return nil, errors.New("is not the key of the CA's certificate")
	}
	return &Authority{Chain: c, key: key.signer}, nil
}

// EndFor returns when a certificate ends that is issued now. None outlasts its CA.
func (c Chain) EndFor(now time.Time, lifetime time.Duration) time.Time {
	// A certificate has whole seconds. Rounding down could make a brief one due at once.
	end := now.Add(lifetime).Add(time.Second - 1).Truncate(time.Second)
	if end.After(c.End()) {
		return c.End()
	}
	return end
}

// Issue returns a certificate for a server or a client. It refuses one that the CA's own constraints would void.
func (a *Authority) Issue(names Names, key *Key, now time.Time, lifetime time.Duration) (*x509.Certificate, error) {
	template := &x509.Certificate{
		NotBefore: now.Add(-Skew), NotAfter: a.EndFor(now, lifetime), BasicConstraintsValid: true,
		KeyUsage: key.usage(), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	template.DNSNames, template.IPAddresses = names.split()
	// With the CA's own name, clients would take it for self-signed.
	if len(names[0]) <= maxCommonName && names[0] != a.Chain[0].Subject.CommonName {
		template.Subject = pkix.Name{CommonName: names[0]}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.Chain[0], key.signer.Public(), a.key)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	return leaf, a.verify(leaf)
}

func (c Chain) verify(leaf *x509.Certificate) error {
	o := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: leaf.NotAfter, KeyUsages: leaf.ExtKeyUsage}
	o.Roots.AddCert(c[len(c)-1])
	for _, intermediate := range c[:len(c)-1] {
		o.Intermediates.AddCert(intermediate)
	}
	if _, err := leaf.Verify(o); err != nil {
		return fmt.Errorf("clients would refuse the certificate: %w", err)
	}
	return nil
}

// Encode returns certificates in PEM.
func Encode(certificates ...*x509.Certificate) string {
	var text []byte
	for _, c := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: certificateBlock, Bytes: c.Raw})...)
	}
	return string(text)
}

// Date returns a time as messages show it.
func Date(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }
