package daemon

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"slices"

	"suil.dev/suil/server/internal/serve/ca"
	"suil.dev/suil/server/internal/store"
)

func (c Config) certificate(ctx context.Context, s store.Store) (tls.Certificate, error) {
	if c.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
		if err != nil {
			err = fmt.Errorf("read the certificate %s and its key: %w", c.CertFile, err)
		}
		return certificate, err
	}
	authority, err := c.authority(ctx, s)
	if err != nil {
		return tls.Certificate{}, err
	}
	return authority.Issue(c.names())
}

func (c Config) authority(ctx context.Context, s store.Store) (*ca.Authority, error) {
	if c.Store == "" {
		return ca.Open(c.State)
	}
	key, err := c.OpenStoreKey(ctx, s)
	if err != nil {
		return nil, err
	}
	return ca.OpenShared(ctx, s, c.State, key)
}

// names returns the names and addresses for the server's certificate, without using DNS.
func (c Config) names() []string {
	names := append([]string{"localhost", "127.0.0.1", "::1"}, c.Names...)
	if name, err := os.Hostname(); err == nil {
		names = append(names, name)
	}
	host, _, _ := net.SplitHostPort(c.Listen) // Listening reports a bad address.
	if host != "" && !net.ParseIP(host).IsUnspecified() {
		names = append(names, host)
	} else if addresses, err := net.InterfaceAddrs(); err == nil {
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok {
				names = append(names, network.IP.String())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
