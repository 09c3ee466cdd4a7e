package secret

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// Undisclosed is shown in place of a secret that none of the keys opens.
const Undisclosed = "(encrypted)"

// Digester makes the digests that stand in for secrets wherever they are shown
// or stored. The zero value uses plain SHA-256.
type Digester struct {
	key []byte
}

// NewDigester returns a Digester whose digests cannot be checked against a
// guess without the key. An empty key gives the zero Digester.
func NewDigester(key string) Digester { return Digester{key: []byte(key)} }

// Digest returns "sha256:<hex>" or, with a key, "hmac-sha256:<hex>".
func (d Digester) Digest(plaintext string) string {
	if len(d.key) == 0 {
		sum := sha256.Sum256([]byte(plaintext))
		return "sha256:" + hex.EncodeToString(sum[:])
	}
	mac := hmac.New(sha256.New, d.key)
	mac.Write([]byte(plaintext))
	return "hmac-sha256:" + hex.EncodeToString(mac.Sum(nil))
}
