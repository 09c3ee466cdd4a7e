package ca

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"suil.dev/suil/internal/atomicfile"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/store"
)

// OpenShared reads the authority that the servers of a store share, and writes
// its certificate to dir. The store holds it sealed with storeKey. The first server
// shares the authority in dir, or a new one.
func OpenShared(ctx context.Context, s store.Store, dir string, storeKey *secret.StoreKey) (*Authority, error) {
	sealed, err := store.Get(ctx, s, store.Reader.Authority)
	if errors.Is(err, store.ErrNotFound) {
		sealed, err = share(ctx, s, dir, storeKey)
	}
	if err != nil {
		return nil, fmt.Errorf("share a certificate authority: %w", err)
	}
	both, err := storeKey.Open(sealed)
	if err != nil {
		return nil, fmt.Errorf("open the certificate authority in the database: %w", err)
	}
	a, err := parse(both, both)
	if err != nil {
		return nil, fmt.Errorf("read the certificate authority in the database: %w", err)
	}
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.certificate.Raw})
	if own, _, err := read(dir); err == nil && !bytes.Equal(own, certificate) {
		return nil, fault.Errorf("%s holds a different certificate authority from the database's", dir).
			Hint("give this server a new state folder")
	}
	return a, atomicfile.Replace(filepath.Join(dir, CertificateFile), certificate, 0o600)
}

// share stores an authority, unless another server does first, and returns the one that is stored.
func share(ctx context.Context, s store.Store, dir string, storeKey *secret.StoreKey) (sealed []byte, err error) {
	certificate, key, err := read(dir)
	if errors.Is(err, fs.ErrNotExist) {
		certificate, key, err = create()
	}
	if err != nil {
		return nil, err
	}
	err = s.Update(ctx, func(tx store.Tx) error {
		if sealed, err = store.Optional(tx.Authority()); sealed != nil || err != nil {
			return err
		}
		if sealed, err = storeKey.Seal(append(certificate, key...)); err != nil {
			return err
		}
		return tx.PutAuthority(sealed)
	})
	return sealed, err
}
