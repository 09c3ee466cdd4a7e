package pki

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"
)

const certificateBlock = "CERTIFICATE"

var keyHeading = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----`)

func holdsKey(text []byte) bool { return keyHeading.Match(text) }

// blocks yields the PEM blocks of a file. As in OpenSSL, a byte order mark and the text between them do not count.
func blocks(text []byte) iter.Seq[*pem.Block] {
	return func(yield func(*pem.Block) bool) {
		block, rest := pem.Decode(bytes.ReplaceAll(text, []byte("\uFEFF"), nil))
		for block != nil && yield(block) {
			block, rest = pem.Decode(rest)
		}
	}
}

// Certificates returns the one or more certificates in a file of PEM or DER.
func Certificates(text []byte) (all []*x509.Certificate, _ error) {
	if all, err := x509.ParseCertificates(text); err == nil && len(all) > 0 {
		return all, nil
	}
	for block := range blocks(text) {
		if block.Type != certificateBlock {
			continue
		}
		c, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("holds a certificate that cannot be read: %w", err)
		}
		all = append(all, c)
	}
	switch {
	case len(all) < bytes.Count(text, []byte("-----BEGIN "+certificateBlock+"-----")): // Decoding passes over a damaged block.
		return nil, errors.New("holds a certificate that is damaged or cut short")
	case len(all) == 0:
		return nil, errors.New("holds no certificate")
	}
	return all, nil
}

// Extras returns the PEM blocks of a file that are neither certificates nor private keys, such as DH parameters.
func Extras(text []byte) string {
	var extras []byte
	for block := range blocks(text) {
		if !strings.HasSuffix(block.Type, certificateBlock) && !strings.Contains(block.Type, keyBlock) {
			extras = append(extras, pem.EncodeToMemory(block)...)
		}
	}
	return string(extras)
}
