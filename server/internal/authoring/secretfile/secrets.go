package secretfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/site/yamltree"
)

// GenerateKey writes a new age key to a file that only its owner can read, and
// returns the public key. It refuses to overwrite a file.
func GenerateKey(path string) (recipient string, err error) {
	key, recipient, err := secret.GenerateKey()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return "", fault.Errorf("%s already exists, and secrets may depend on it", path).Hint("name another file")
	} else if err != nil {
		return "", err
	}
	_, err = f.WriteString(key)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return recipient, nil
}

// Secrets encrypts and decrypts the secrets of a site. Every field is optional.
//
// A secret is encrypted to Recipients. If there are none, it is encrypted to the recipients in
// the site's common.yaml and to ExtraRecipients. If there are none of those either, it is
// encrypted to the user's own keys.
type Secrets struct {
	// Site is the site's folder.
	Site string
	// Key holds private keys. KeyFile lists key files, separated as in $PATH.
	Key, KeyFile string
	// Recipients and ExtraRecipients are age or SSH public keys.
	Recipients, ExtraRecipients []string
	// Passphrase asks for the passphrase of a locked SSH key, when it is needed.
	Passphrase func(keyFile string) ([]byte, error)
}

// guessable is the length below which a secret might be found from its plain digest.
const guessable = 20

// Encrypt returns plaintext as a value for a data file, and any advice for the user.
func (s Secrets) Encrypt(plaintext []byte) (value, advice string, err error) {
	if len(plaintext) > yamltree.MaxFileSize/2 {
		return "", "", fmt.Errorf("a secret holds at most %d MiB", yamltree.MaxFileSize/2>>20)
	}
	recipients, keyedDigests, err := s.recipients()
	if err != nil {
		return "", "", err
	}
	ciphertext, err := secret.Encrypt(plaintext, recipients)
	if err != nil {
		return "", "", err
	}
	if len(plaintext) < guessable && !keyedDigests {
		advice = "a secret this short could be guessed from its digest in a saved run; set digest_key in data/common.yaml " +
			"to the output of: head -c 32 /dev/urandom | base64 | suilctl secret encrypt"
	}
	return secret.Format(ciphertext), advice, nil
}

// Decrypt returns the plaintext of a secret, in any form that [secret.Parse] reads.
func (s Secrets) Decrypt(value string) ([]byte, error) {
	ciphertext, err := secret.Parse(strings.Trim(strings.TrimSpace(value), `"'`))
	if err != nil {
		return nil, err
	}
	keys, err := s.keys()
	if err != nil {
		return nil, err
	}
	plaintext, err := (&yamltree.Value{Kind: yamltree.Secret, Text: ciphertext}).Reveal(keys)
	return []byte(plaintext), err
}

// Edit edits a YAML file with its secrets decrypted: see [Cipher.Edit].
func (s Secrets) Edit(file string, editor func(path string) error) (changed bool, err error) {
	cipher, err := s.cipher()
	if err != nil {
		return false, err
	}
	return cipher.Edit(file, editor)
}

// LeavesOut reports whether the user has keys, and none of them is among the recipients.
func (s Secrets) LeavesOut() bool {
	c, err := s.cipher()
	if err != nil || c.Keys.Empty() {
		return false
	}
	return !slices.ContainsFunc(c.Keys.Recipients(), func(own secret.Recipient) bool {
		return slices.ContainsFunc(c.Recipients, func(r secret.Recipient) bool { return r.String() == own.String() })
	})
}

// Rotate rotates the secrets of the files, or with none those of the whole site: see [Cipher.Rotate].
func (s Secrets) Rotate(files ...string) (map[string]int, error) {
	cipher, err := s.cipher()
	if err == nil && len(files) == 0 {
		files, err = s.dataFiles()
	}
	if err != nil {
		return nil, err
	}
	return cipher.Rotate(files)
}

// dataFiles lists the files of the site in which secrets are read.
func (s Secrets) dataFiles() ([]string, error) {
	if s.Site == "" {
		return nil, fault.Errorf("there is no site here").Hint("name the files to rotate, or the site with --site")
	}
	snap, err := snapshot.NewFolder(s.Site, filepath.Join(s.Site, ".suil")).Snapshot(context.Background())
	if err != nil {
		return nil, err
	}
	var files []string
	for _, f := range snap.Files() {
		parts := strings.Split(f.Path, "/")
		inModule := parts[0] == "modules" && len(parts) > 2 && parts[2] != "files" && parts[2] != "templates"
		if _, isYAML := yamltree.Stem(f.Path); isYAML && (parts[0] == "data" || inModule) {
			files = append(files, filepath.Join(s.Site, f.Path))
		}
	}
	return files, nil
}

func (s Secrets) keys() (*secret.Keys, error) {
	keys, err := secret.LoadKeys(s.Key, s.KeyFile)
	if err == nil {
		keys.AskWith(s.Passphrase)
	}
	return keys, err
}

func (s Secrets) cipher() (c Cipher, err error) {
	if c.Keys, err = s.keys(); err == nil {
		c.Recipients, _, err = s.recipients()
	}
	return c, err
}

func (s Secrets) recipients() (recipients []secret.Recipient, keyedDigests bool, err error) {
	if s.Site != "" {
		if recipients, keyedDigests, err = site.Recipients(os.DirFS(s.Site)); err != nil {
			return nil, false, err
		}
	}
	given := s.ExtraRecipients
	if len(s.Recipients) > 0 {
		recipients, given = nil, s.Recipients
	}
	for i, text := range given {
		recipient, err := secret.ParseRecipient(text)
		if err != nil {
			return nil, false, fmt.Errorf("recipient %d: %w", i+1, err)
		}
		if !slices.ContainsFunc(recipients, func(r secret.Recipient) bool { return r.String() == recipient.String() }) {
			recipients = append(recipients, recipient)
		}
	}
	if len(recipients) == 0 {
		recipients, err = s.ownRecipients()
	}
	return recipients, keyedDigests, err
}

func (s Secrets) ownRecipients() ([]secret.Recipient, error) {
	keys, err := s.keys()
	if err == nil && keys.Empty() {
		err = fault.Errorf("there is nobody to encrypt to").
			Hint("`suilctl secret keygen` makes a key; list public keys under recipients in data/common.yaml")
	}
	return keys.Recipients(), err
}
