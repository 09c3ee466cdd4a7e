package secret

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"filippo.io/age"

	"suil.dev/suil/internal/atomicfile"
)

// ErrOtherKey means that something was sealed with a store key that this server does not have.
var ErrOtherKey = errors.New("it was sealed with another key")

// StoreKey is the key that a server keeps outside its store. Whoever has only the store
// can neither open what the key sealed, nor test a guess against a digest that it made.
// It is safe for concurrent use.
type StoreKey struct {
	current *age.X25519Identity
	// all has the current key and any earlier ones, which only open.
	all []age.Identity
	// text is the current key, as a file has it.
	text string
}

// NewStoreKey returns a new key that is in no file.
func NewStoreKey() *StoreKey {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		panic(err) // It fails only if crypto/rand does, which never returns an error.
	}
	return &StoreKey{identity, []age.Identity{identity}, identity.String()}
}

// ReadStoreKey reads a file of age keys. The first is the current one.
func ReadStoreKey(file string) (*StoreKey, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if all, err := age.ParseIdentities(bytes.NewReader(text)); err == nil {
		if current, ok := all[0].(*age.X25519Identity); ok {
			return &StoreKey{current, all, current.String()}, nil
		}
	}
	return nil, fmt.Errorf("%s does not hold an age X25519 key", file)
}

// EnsureStoreKey is like [ReadStoreKey], but makes the file if it is missing.
// The caller must keep other processes from doing so at the same time.
func EnsureStoreKey(file string) (*StoreKey, error) {
	key, err := ReadStoreKey(file)
	if errors.Is(err, fs.ErrNotExist) {
		key = NewStoreKey()
		err = atomicfile.Replace(file, []byte(key.text+"\n"), 0o600)
	}
	return key, err
}

// Seal returns a binary age file. It is different each time, even for the same plaintext.
func (k *StoreKey) Seal(plaintext []byte) ([]byte, error) {
	return encrypt(plaintext, k.current.Recipient())
}

// Open returns what [StoreKey.Seal] was given. The error may be [ErrOtherKey].
func (k *StoreKey) Open(sealed []byte) ([]byte, error) {
	plaintext, err := decrypt(bytes.NewReader(sealed), k.all...)
	if _, ok := errors.AsType[*age.NoIdentityMatchError](err); ok {
		return nil, ErrOtherKey
	}
	return plaintext, err
}

// Digest returns "sha256:<hex>", which is the same for the same key and parts.
// The first part should name the purpose, so that digests for different ones never match.
func (k *StoreKey) Digest(parts ...string) string {
	return "sha256:" + hex.EncodeToString(mac([]byte(k.text), parts...))
}

// Digester returns a Digester for what no secret of the site can give a key to.
func (k *StoreKey) Digester() Digester { return KeyedBy(k.text) }

// mac returns the HMAC-SHA256 of a list of texts. Where each ends is part of it.
func mac(key []byte, parts ...string) []byte {
	h := hmac.New(sha256.New, key)
	for _, part := range parts {
		h.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		h.Write([]byte(part))
	}
	return h.Sum(nil)
}
