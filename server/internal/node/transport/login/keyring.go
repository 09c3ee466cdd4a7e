package login

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
)

// A keyring reads key files, and remembers the outcome of each passphrase prompt.
type keyring struct {
	passphrase func(keyFile string) ([]byte, error)

	// asking lets one prompt at a time have the terminal.
	asking  sync.Mutex
	answers sync.Map // From the SHA-256 of a key file to an answer.
}

type answer struct {
	signer ssh.Signer
	err    error
}

// A keyFile is one identity.
type keyFile struct {
	path    string
	content []byte
	// public is nil only for an encrypted key of the old format with no .pub beside it.
	public ssh.PublicKey
	// signer is nil if the key is encrypted, or if the file holds only the public half.
	signer    ssh.Signer
	encrypted bool
}

func (k *keyring) read(path string) (keyFile, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return keyFile{}, err
	}
	content = fromPrivateKey(content)
	f := keyFile{path: path, content: content}
	if known, ok := k.answers.Load(sha256.Sum256(content)); ok && known.(answer).err == nil {
		f.signer = known.(answer).signer
	} else {
		f.signer, err = ssh.ParsePrivateKey(content)
	}
	if err == nil {
		f.public = f.signer.PublicKey()
		return f, nil
	}

	// The agent may hold the private half.
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		f.encrypted, f.public = true, locked.PublicKey
	}
	for _, candidate := range []string{path + ".pub", path} {
		if f.public == nil {
			f.public = readPublicKey(candidate)
		}
	}
	if f.public == nil && !f.encrypted {
		return f, fmt.Errorf("%s is not an SSH key: %w", path, err)
	}
	return f, nil
}

// fromPrivateKey drops the PEM blocks that come before a private key, such as a curve's
// parameters or a certificate, since the parser reads only the first block.
func fromPrivateKey(content []byte) []byte {
	for rest := content; ; {
		block, next := pem.Decode(rest)
		if block == nil {
			return content
		}
		if strings.HasSuffix(block.Type, "PRIVATE KEY") {
			return rest
		}
		rest = next
	}
}

func readPublicKey(path string) ssh.PublicKey {
	content, _ := os.ReadFile(path)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(content)
	return key
}

// unlock asks for the passphrases of an offer's locked keys, and replaces its signers with those keys.
// It reports whether any could be unlocked.
func (k *keyring) unlock(o *offer) bool {
	o.signers = nil
	for _, f := range o.locked {
		signer, err := k.decrypt(f)
		if err != nil {
			o.skipped = append(o.skipped, fmt.Sprintf("%s: %v", f.path, err))
			continue
		}
		o.addFile(f.path, signer)
	}
	o.locked = nil
	return len(o.signers) > 0
}

func (k *keyring) decrypt(f keyFile) (ssh.Signer, error) {
	if k.passphrase == nil {
		return nil, errors.New("it needs a passphrase, or adding to the agent with ssh-add")
	}
	k.asking.Lock()
	defer k.asking.Unlock()
	sum := sha256.Sum256(f.content)
	if known, ok := k.answers.Load(sum); ok {
		return known.(answer).signer, known.(answer).err
	}
	signer, err := k.ask(f)
	k.answers.Store(sum, answer{signer, err})
	return signer, err
}

func (k *keyring) ask(f keyFile) (ssh.Signer, error) {
	passphrase, err := k.passphrase(f.path)
	if err != nil {
		return nil, fmt.Errorf("it needs a passphrase: %w", err)
	}
	signer, err := ssh.ParsePrivateKeyWithPassphrase(f.content, passphrase)
	if errors.Is(err, x509.IncorrectPasswordError) {
		return nil, errors.New("wrong passphrase")
	}
	return signer, err
}
