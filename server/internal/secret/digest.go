package secret

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
)

// Undisclosed is shown in place of a secret that none of the keys opens.
const Undisclosed = "(encrypted)"

// Digester makes the digests that stand in for secrets wherever they are shown
// or stored. Only who has its key can test a guess against one. The zero value has
// no key, and uses plain SHA-256. Digesters are comparable.
type Digester struct {
	key string
	// stated says that the key is a site's digest_key.
	stated bool
}

// NewDigester returns the Digester of a site's digest_key. An empty key gives the zero Digester.
func NewDigester(key string) Digester { return Digester{key: key, stated: key != ""} }

// KeyedBy returns a Digester whose key is derived from something that is hidden already.
func KeyedBy(hidden string) Digester {
	return Digester{key: string(mac([]byte(hidden), "suil digest"))}
}

// Join returns a Digester whose digests only who has all the keys can test. Their order
// and repeats make no difference.
func Join(all ...Digester) Digester {
	keys := make([]string, len(all))
	for i, d := range all {
		keys[i] = d.key
	}
	slices.Sort(keys)
	if keys = slices.Compact(keys); len(keys) == 1 {
		return all[0]
	}
	return Digester{key: string(mac(nil, keys...))}
}

// Digest returns "sha256:<hex>" or, with a site's digest_key, "hmac-sha256:<hex>".
func (d Digester) Digest(plaintext string) string {
	prefix, h := "sha256:", sha256.New()
	if d.key != "" {
		h = hmac.New(sha256.New, []byte(d.key))
	}
	if d.stated {
		prefix = "hmac-sha256:"
	}
	h.Write([]byte(plaintext))
	return prefix + hex.EncodeToString(h.Sum(nil))
}
