package secret

import (
	"encoding/pem"
	"errors"
	"fmt"
	"sync"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"
)

// parseSSH adds the key that text starts with, and returns the rest of text.
func (k *Keys) parseSSH(source string, text []byte) (rest []byte, err error) {
	block, rest := pem.Decode(text)
	if block == nil {
		return nil, errors.New("the SSH private key is damaged")
	}
	keyPEM := pem.EncodeToMemory(block)
	var public ssh.PublicKey
	signer, err := ssh.ParsePrivateKey(keyPEM)
	locked, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
	switch {
	case isLocked && locked.PublicKey == nil:
		return nil, errors.New("the SSH key is locked in the old PEM format, which `ssh-keygen -p` converts")
	case isLocked:
		public = locked.PublicKey
	case err != nil:
		return nil, fmt.Errorf("reading the SSH key: %w", err)
	default:
		public = signer.PublicKey()
	}
	recipient, err := ParseRecipient(string(ssh.MarshalAuthorizedKey(public)))
	if err != nil {
		k.unusable = append(k.unusable, fmt.Errorf("%s: %w", source, err))
		return rest, nil
	}
	var identity age.Identity
	if isLocked {
		identity, err = k.lockedIdentity(source, keyPEM, public)
	} else {
		identity, err = agessh.ParseIdentity(keyPEM)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the SSH key: %w", err)
	}
	k.add(identity, recipient)
	return rest, nil
}

func (k *Keys) lockedIdentity(source string, keyPEM []byte, public ssh.PublicKey) (age.Identity, error) {
	// The passphrase is checked here, so that a wrong one is not tried again for each secret.
	passphrase := sync.OnceValues(func() ([]byte, error) {
		if k.ask == nil {
			return nil, errors.New("there is no terminal to ask for its passphrase")
		}
		passphrase, err := k.ask(source)
		if err == nil {
			_, err = ssh.ParseRawPrivateKeyWithPassphrase(keyPEM, passphrase)
		}
		return passphrase, err
	})
	locked := &lockedKey{}
	var err error
	locked.identity, err = agessh.NewEncryptedSSHIdentity(public, keyPEM, func() ([]byte, error) {
		passphrase, err := passphrase()
		if err != nil {
			locked.failure = fmt.Errorf("%w: the key in %s is locked: %w", ErrNoKey, source, err)
		}
		return passphrase, err
	})
	return locked, err
}

// lockedKey is an SSH key that is unlocked when a secret first needs it.
type lockedKey struct {
	mu       sync.Mutex // age's identity is not safe for concurrent use
	identity age.Identity
	failure  error
}

func (l *lockedKey) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fileKey, err := l.identity.Unwrap(stanzas)
	if err != nil && !errors.Is(err, age.ErrIncorrectIdentity) && l.failure != nil {
		return nil, l.failure
	}
	return fileKey, err
}
