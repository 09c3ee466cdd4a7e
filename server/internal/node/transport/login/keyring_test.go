package login

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
)

func TestAKeyMayFollowOtherPEMBlocks(t *testing.T) {
	t.Parallel()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	der, derErr := x509.MarshalECPrivateKey(private)
	public, publicErr := ssh.NewPublicKey(private.Public())
	locked, lockErr := ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("open"))
	if err := errors.Join(derErr, publicErr, lockErr); err != nil {
		t.Fatal(err)
	}
	parameters := pem.EncodeToMemory(&pem.Block{Type: "EC PARAMETERS", Bytes: []byte("curve")})
	for _, key := range []*pem.Block{{Type: "EC PRIVATE KEY", Bytes: der}, locked} {
		ring := keyring{passphrase: func(string) ([]byte, error) { return []byte("open"), nil }}
		f, err := ring.read(write(t, filepath.Join(t.TempDir(), "key"), string(parameters)+string(pem.EncodeToMemory(key))))
		if f.encrypted {
			f.signer, err = ring.decrypt(f)
		}
		if err != nil || ssh.FingerprintSHA256(f.signer.PublicKey()) != ssh.FingerprintSHA256(public) {
			t.Errorf("%s: got another key, or %v", key.Type, err)
		}
	}
}
