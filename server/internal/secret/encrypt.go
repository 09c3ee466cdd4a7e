package secret

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"
)

// Recipient is a public key that secrets are encrypted to.
type Recipient struct {
	key  age.Recipient
	name string
	// public is the key as [ParseRecipient] reads it.
	public string
}

// String returns an age key, cut short if it is a post-quantum one, or the fingerprint of an SSH key.
func (r Recipient) String() string { return r.name }

// Equal reports whether two recipients are the same key.
func (r Recipient) Equal(other Recipient) bool { return r.public == other.public }

// ParseRecipient reads an age public key, or an SSH one as authorized_keys has
// it. Its errors never quote the text, which may be a private key by mistake.
func ParseRecipient(text string) (Recipient, error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.HasPrefix(text, agePrefix), strings.HasPrefix(text, pemPrefix):
		return Recipient{}, errors.New("that is a private key; a recipient is the public one")
	case strings.HasPrefix(text, "age1pq1"):
		key, err := age.ParseHybridRecipient(text)
		if err != nil {
			return Recipient{}, errors.New("the age public key is mistyped or cut short")
		}
		return Recipient{key, text[:32] + "…", text}, nil
	case strings.HasPrefix(text, "age1") && strings.LastIndexByte(text, '1') > len("age"):
		return Recipient{}, errors.New("the age public key is mistyped, or needs a plugin, which Suil does not run")
	case strings.HasPrefix(text, "age1"):
		key, err := age.ParseX25519Recipient(text)
		if err != nil {
			return Recipient{}, errors.New("the age public key is mistyped or cut short")
		}
		return Recipient{key, text, text}, nil
	}
	public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text))
	if err != nil {
		return Recipient{}, errors.New("expected a public key: one that starts with age1, ssh-ed25519 or ssh-rsa")
	}
	key, err := agessh.ParseRecipient(text)
	if err != nil {
		return Recipient{}, fmt.Errorf("age cannot use this %s key: it takes ed25519, or rsa of 2048 bits or more", public.Type())
	}
	return Recipient{key, ssh.FingerprintSHA256(public), strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))}, nil
}

// Encrypt returns a ciphertext for a site's recipients: see [Audience.Encrypt].
func Encrypt(plaintext []byte, recipients []Recipient) (string, error) {
	return Audience{Recipients: recipients}.Encrypt(plaintext)
}

// encrypt returns a binary age file.
func encrypt(plaintext []byte, keys ...age.Recipient) ([]byte, error) {
	var file bytes.Buffer
	w, err := age.Encrypt(&file, keys...)
	if err == nil {
		_, err = w.Write(plaintext)
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("encrypting: %w", err)
	}
	return file.Bytes(), nil
}
