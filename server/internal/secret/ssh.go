package secret

import (
	"crypto/ed25519"
	"crypto/rsa"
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
	identity, public, err := k.sshIdentity(source, pem.EncodeToMemory(block))
	if err != nil {
		return nil, fmt.Errorf("reading the SSH key: %w", err)
	}
	recipient, err := ParseRecipient(string(ssh.MarshalAuthorizedKey(public)))
	if err != nil {
		return nil, err
	}
	k.add(identity, recipient)
	return rest, nil
}

func (k *Keys) sshIdentity(source string, keyPEM []byte) (age.Identity, ssh.PublicKey, error) {
	key, err := ssh.ParseRawPrivateKey(keyPEM)
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		identity, err := k.lockedIdentity(source, keyPEM, locked.PublicKey)
		return identity, locked.PublicKey, err
	} else if err != nil {
		return nil, nil, err
	}
	signer, err := ssh.NewSignerFromKey(key)
	if err != nil {
		return nil, nil, err
	}
	var identity age.Identity
	switch key := key.(type) {
	case *ed25519.PrivateKey:
		identity, err = agessh.NewEd25519Identity(*key)
	case ed25519.PrivateKey:
		identity, err = agessh.NewEd25519Identity(key)
	case *rsa.PrivateKey:
		identity, err = agessh.NewRSAIdentity(key)
	default:
		err = errors.New("age takes only keys of type ed25519 or rsa")
	}
	return identity, signer.PublicKey(), err
}

func (k *Keys) lockedIdentity(source string, keyPEM []byte, public ssh.PublicKey) (age.Identity, error) {
	if public == nil {
		return nil, errors.New("it is locked in the old PEM format, which `ssh-keygen -p` converts")
	}
	// The passphrase is tried here too, so that a wrong one is tried only once.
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
			locked.failure = &lockedError{source, err}
		}
		return passphrase, err
	})
	return locked, err
}

// lockedKey is an SSH key that is unlocked when a secret first needs it.
type lockedKey struct {
	mu       sync.Mutex // age's identity is not safe for concurrent use
	identity age.Identity
	failure  *lockedError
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

type lockedError struct {
	source string
	cause  error
}

func (e *lockedError) Error() string {
	return fmt.Sprintf("the key in %s is locked: %v", e.source, e.cause)
}
