package httpcheck

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"

	"suil.dev/suil/internal/fault"
)

const (
	maxBundle = 4 << 20
	nameTheCA = "name the node's file of the authority as ca, or set verify = False"
)

// roots returns the authorities in the node's file ca, or else those that the node's own programs trust.
// It reads them for each connection, since a service may make its certificate as it starts.
func roots(ctx context.Context, node Node, ca string) (*x509.CertPool, error) {
	if ca != "" {
		return readPool(ctx, node, ca)
	}
	for _, bundle := range []string{
		"/etc/ssl/certs/ca-certificates.crt",                // Debian, Alpine, Arch
		"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", // Fedora, RHEL
		"/etc/ssl/ca-bundle.pem",                            // SUSE
	} {
		if pool, err := readPool(ctx, node, bundle); !errors.Is(err, fs.ErrNotExist) {
			return pool, err
		}
	}
	return nil, fault.Errorf("%w", plainError("the node trusts no certificate authority")).Hint("install ca-certificates, %s", nameTheCA)
}

func readPool(ctx context.Context, node Node, path string) (*x509.CertPool, error) {
	bundle, err := node.ReadFile(ctx, path, maxBundle)
	if err != nil {
		return nil, fmt.Errorf("read the trusted certificates: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(bundle) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", path)
	}
	return pool, nil
}

// explainHandshake adds the fix to the usual failures of TLS.
func explainHandshake(err error) error {
	switch {
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fault.Errorf("%w", plainError("the certificate is signed by an unknown authority")).Hint(nameTheCA)
	case errors.As(err, new(x509.HostnameError)):
		return fault.Errorf("%w", err).Hint(`give a name that the certificate has, as with headers = {"Host": "www.example.com"}`)
	}
	return fmt.Errorf("TLS handshake: %w", err)
}
