package ca

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"filippo.io/age"

	"suil.dev/suil/internal/atomicfile"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
)

// StoreKeyFile is the usual name of the key that decrypts a shared authority.
const StoreKeyFile = "store.key"

// OpenShared reads the authority that the servers of a store share, and writes
// its certificate to dir. The store holds it encrypted to the age key in keyFile.
// The first server makes that key if it is missing, and shares the authority in
// dir, or a new one.
func OpenShared(ctx context.Context, s store.Store, dir, keyFile string) (*Authority, error) {
	sealed, err := store.Get(ctx, s, store.Reader.Authority)
	if errors.Is(err, store.ErrNotFound) {
		sealed, err = share(ctx, s, dir, keyFile)
	}
	if err != nil {
		return nil, fmt.Errorf("share a certificate authority: %w", err)
	}
	both, err := unseal(sealed, keyFile)
	if err != nil {
		return nil, fault.Errorf("open the certificate authority in the database: %w", err).
			Hint("copy %s from the state folder of the first server to %s", StoreKeyFile, keyFile)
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
func share(ctx context.Context, s store.Store, dir, keyFile string) (sealed []byte, err error) {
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
		// Only one server at a time is in this transaction, so several can safely share one key file.
		if sealed, err = seal(append(certificate, key...), keyFile); err != nil {
			return err
		}
		return tx.PutAuthority(sealed)
	})
	return sealed, err
}

func seal(plain []byte, keyFile string) ([]byte, error) {
	identity, err := readIdentity(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		if identity, err = age.GenerateX25519Identity(); err == nil {
			err = atomicfile.Replace(keyFile, []byte(identity.String()+"\n"), 0o600)
		}
	}
	if err != nil {
		return nil, err
	}
	var sealed bytes.Buffer
	w, err := age.Encrypt(&sealed, identity.Recipient())
	if err != nil {
		return nil, err
	}
	_, err = w.Write(plain)
	err = errors.Join(err, w.Close())
	return sealed.Bytes(), err
}

func unseal(sealed []byte, keyFile string) ([]byte, error) {
	identity, err := readIdentity(keyFile)
	if err != nil {
		return nil, err
	}
	r, err := age.Decrypt(bytes.NewReader(sealed), identity)
	if err != nil {
		return nil, fmt.Errorf("the key in %s does not decrypt it", keyFile)
	}
	return io.ReadAll(r)
}

func readIdentity(keyFile string) (*age.X25519Identity, error) {
	text, err := os.ReadFile(keyFile)
	if err != nil {
		return nil, err
	}
	if identities, err := age.ParseIdentities(bytes.NewReader(text)); err == nil {
		if identity, ok := identities[0].(*age.X25519Identity); ok {
			return identity, nil
		}
	}
	return nil, fmt.Errorf("%s does not hold an age X25519 key", keyFile)
}
