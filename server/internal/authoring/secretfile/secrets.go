package secretfile

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/secret"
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
		return "", fault.Exists.Errorf("%s already exists, and secrets may depend on it", path).Hint("name another file")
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
// A secret is encrypted to Recipients. If there are none, it is encrypted to the recipients that
// the site's common.yaml gives its file, and to ExtraRecipients. If there are none of those either, it is
// encrypted to the user's own keys.
type Secrets struct {
	// Site is the site's folder.
	Site string
	// Key holds private keys. KeyFile lists key files, separated as in $PATH.
	Key, KeyFile string
	// Recipients and ExtraRecipients are age or SSH public keys.
	Recipients, ExtraRecipients []string
	// ResetRecipients gives the site's recipients to secrets that have their own.
	ResetRecipients bool
	// Passphrase asks for the passphrase of a locked SSH key, when it is needed.
	Passphrase func(keyFile string) ([]byte, error)
}

// Encrypt returns plaintext as a value for a data file. The file may be left out,
// unless the site's recipients differ by path.
func (s Secrets) Encrypt(plaintext []byte, file string) (string, error) {
	if len(plaintext) > yamltree.MaxFileSize/2 {
		return "", fault.TooLarge.Errorf("a secret holds at most %d MiB", yamltree.MaxFileSize/2>>20)
	}
	// Encrypting needs the user's keys only if there is nobody else.
	keys, keysErr := s.keys()
	audiences, err := s.audiences(keys)
	if err != nil {
		return "", err
	}
	audience, err := audiences.of(file)
	if err != nil {
		return "", cmp.Or(keysErr, err)
	}
	if err := audiences.checkDestination(file); err != nil {
		return "", err
	}
	ciphertext, err := audience.Encrypt(plaintext)
	return secret.Format(ciphertext), err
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

// LeftOut is what to tell a user who cannot open what they have encrypted.
const LeftOut = "none of your keys is among the recipients, so you cannot open what was just encrypted"

// Advice returns what the user should know of a secret that they have added to a file, if anything.
func (s Secrets) Advice(file string) []string {
	c, err := s.cipher()
	if err != nil {
		return nil
	}
	if audience, err := c.Audiences.of(file); err != nil || !c.Audiences.leavesOut(audience) {
		return nil
	}
	return []string{LeftOut}
}

// Rotate rotates the secrets of the files, or with none those of the whole site: see [Cipher.Rotate].
func (s Secrets) Rotate(files ...string) (Rotation, error) {
	cipher, err := s.cipher()
	if err != nil {
		return Rotation{}, err
	}
	all, err := s.dataFiles()
	if len(files) > 0 {
		return cipher.Rotate(files, all)
	} else if err != nil {
		return Rotation{}, err
	}
	return cipher.Rotate(all, nil)
}

// dataFiles lists the files of the site in which secrets are read.
func (s Secrets) dataFiles() ([]string, error) {
	if s.Site == "" {
		return nil, fault.NotFound.Errorf("there is no site here").Hint("name the files to rotate, or the site with --site")
	}
	snap, err := snapshot.NewFolder(s.Site, filepath.Join(s.Site, ".suil")).Snapshot(context.Background())
	if err != nil {
		return nil, err
	}
	var files []string
	for _, f := range snap.Files() {
		if isDataFile(f.Path) {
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
		c.Audiences, err = s.audiences(c.Keys)
	}
	return c, err
}
