// Package secret encrypts and decrypts the secrets of a site with age, makes the digests that
// are shown in their place, and scrubs them from text.
//
// Throughout, a ciphertext is the base64 of a binary age file.
package secret

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"filippo.io/age"

	"suil.dev/suil/internal/input"
)

// ErrNoKey means that none of the loaded keys opens a secret.
var ErrNoKey = errors.New("no key opens this secret")

// Keys decrypts secrets, each at most once. It is safe for concurrent use. A
// nil *Keys holds no key.
type Keys struct {
	identities []age.Identity
	recipients []Recipient // their public halves

	// unusable says why each key that was left out cannot be used.
	unusable []error

	// ask gets the passphrase of a locked key. It may be nil.
	ask func(keyFile string) ([]byte, error)

	opened sync.Map // of each ciphertext to a func() (opened, error)
}

// LoadKeys reads the private keys in the text key and in keyFiles, a list of files separated
// as in $PATH. Either may be empty. Each holds age keys, one to a line, or SSH keys in PEM
// form.
func LoadKeys(key, keyFiles string) (*Keys, error) {
	k := &Keys{}
	if strings.TrimSpace(key) != "" {
		if err := k.parse("SUIL_AGE_KEY", []byte(key)); err != nil {
			return nil, fmt.Errorf("SUIL_AGE_KEY: %w", err)
		}
	}
	for _, file := range filepath.SplitList(keyFiles) {
		if file == "" {
			continue
		}
		if strings.Contains(file, agePrefix) || strings.Contains(file, pemPrefix) {
			return nil, errors.New("SUIL_AGE_KEY_FILE holds a key, not a file's name: set SUIL_AGE_KEY instead")
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("SUIL_AGE_KEY_FILE: %w", err)
		}
		if err := k.parse(file, text); err != nil {
			return nil, fmt.Errorf("key file %s: %w", file, err)
		}
	}
	if k.Empty() && len(k.unusable) > 0 {
		return nil, k.unusable[0]
	}
	return k, nil
}

const (
	agePrefix = "AGE-SECRET-KEY-"
	pemPrefix = "-----BEGIN "
)

// parse adds the keys in text. Its errors never quote the text.
func (k *Keys) parse(source string, data []byte) error {
	text, err := input.Text(data)
	if err != nil {
		return err
	}
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	had := len(k.identities) + len(k.unusable)
	for len(text) > 0 {
		if text = bytes.TrimSpace(text); bytes.HasPrefix(text, []byte(pemPrefix)) {
			text, err = k.parseSSH(source, text)
		} else {
			var line []byte
			line, text, _ = bytes.Cut(text, []byte("\n"))
			err = k.parseAge(source, string(line))
		}
		if err != nil {
			return err
		}
	}
	if len(k.identities)+len(k.unusable) == had {
		return errors.New("it holds no key")
	}
	return nil
}

func (k *Keys) parseAge(source, line string) error {
	line, _, _ = strings.Cut(line, "#")
	for word := range strings.FieldsSeq(strings.ReplaceAll(line, ",", " ")) {
		if strings.HasPrefix(word, "age1") || strings.HasPrefix(word, "ssh-") {
			return errors.New("that is a public key; decrypting needs the private one")
		}
		if strings.HasPrefix(word, "AGE-PLUGIN-") {
			k.unusable = append(k.unusable, fmt.Errorf("%s: the key needs an age plugin, which Suil does not run", source))
			continue
		}
		identity, public, err := parseIdentity(word)
		if err != nil {
			return fmt.Errorf("expected an age key (%s1...) or an SSH private key", agePrefix)
		}
		recipient, err := ParseRecipient(public)
		if err != nil {
			return err
		}
		k.add(identity, recipient)
	}
	return nil
}

func parseIdentity(text string) (_ age.Identity, public string, err error) {
	if hybrid, err := age.ParseHybridIdentity(text); err == nil {
		return hybrid, hybrid.Recipient().String(), nil
	}
	identity, err := age.ParseX25519Identity(text)
	if err != nil {
		return nil, "", err
	}
	return identity, identity.Recipient().String(), nil
}

func (k *Keys) add(identity age.Identity, recipient Recipient) {
	// Locked keys go last, so that nobody is asked for a passphrase needlessly.
	if _, locked := identity.(*lockedKey); locked {
		k.identities = append(k.identities, identity)
	} else {
		k.identities = slices.Insert(k.identities, 0, identity)
	}
	k.recipients = append(k.recipients, recipient)
}

// AskWith sets how the passphrase of a locked SSH key is asked for. That happens
// at most once, and only if a secret needs the key. Call it before any decryption.
func (k *Keys) AskWith(ask func(keyFile string) ([]byte, error)) { k.ask = ask }

// Empty reports whether there is no key.
func (k *Keys) Empty() bool { return k == nil || len(k.identities) == 0 }

// Recipients returns the public halves of the keys.
func (k *Keys) Recipients() []Recipient {
	if k == nil {
		return nil
	}
	return k.recipients
}

// Decrypt opens a ciphertext with whichever key fits. If none does, the error
// wraps [ErrNoKey] and names the keys that were tried.
func (k *Keys) Decrypt(ciphertext string) (string, error) {
	o, err := k.open(ciphertext)
	return o.plaintext, err
}

// Digester returns a Digester that is keyed by a ciphertext's own key. So it is the same
// for all who can decrypt that, and nobody else can make it. The errors are those of [Keys.Decrypt].
func (k *Keys) Digester(ciphertext string) (Digester, error) {
	o, err := k.open(ciphertext)
	return o.digester, err
}

type opened struct {
	plaintext string
	digester  Digester
}

func (k *Keys) open(ciphertext string) (opened, error) {
	if k.Empty() {
		return opened{}, fmt.Errorf("%w: none is set", ErrNoKey)
	}
	open, _ := k.opened.LoadOrStore(ciphertext, sync.OnceValues(func() (opened, error) { return k.decrypt(ciphertext) }))
	return open.(func() (opened, error))()
}

func (k *Keys) decrypt(ciphertext string) (opened, error) {
	var fileKey, plaintext []byte
	header, err := age.ExtractHeader(decoded(ciphertext))
	if err == nil {
		fileKey, err = age.DecryptHeader(header, k.identities...)
	}
	if _, ok := errors.AsType[*age.NoIdentityMatchError](err); ok {
		tried := make([]string, len(k.recipients))
		for i, recipient := range k.recipients {
			tried[i] = recipient.String()
		}
		for _, reason := range k.unusable {
			tried = append(tried, "but not one in "+reason.Error())
		}
		return opened{}, fmt.Errorf("%w: tried %s", ErrNoKey, strings.Join(tried, ", "))
	}
	if errors.Is(err, ErrNoKey) { // the key that fits is locked
		return opened{}, err
	}
	if err == nil {
		plaintext, err = decrypt(decoded(ciphertext), age.NewInjectedFileKeyIdentity(fileKey))
	}
	if err != nil {
		return opened{}, fmt.Errorf("the secret is damaged: %w", err)
	}
	return opened{string(plaintext), KeyedBy(string(fileKey))}, nil
}

func decoded(ciphertext string) io.Reader {
	return base64.NewDecoder(base64.StdEncoding, strings.NewReader(ciphertext))
}

func decrypt(file io.Reader, identities ...age.Identity) ([]byte, error) {
	r, err := age.Decrypt(file, identities...)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// GenerateKey returns the text of a new age key file, and its public key.
func GenerateKey() (keyFile, recipient string, err error) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return "", "", fmt.Errorf("generating a key: %w", err)
	}
	recipient = identity.Recipient().String()
	return fmt.Sprintf("# public key: %s\n%s\n", recipient, identity), recipient, nil
}
