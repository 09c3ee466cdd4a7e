package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	secretPrefix = "whsec_"
	minKeySize   = 24
)

// A Signer signs requests as the Standard Webhooks specification requires.
type Signer struct{ keys [][]byte }

// NewSigner returns a Signer for one or more secrets, separated by spaces. Several
// secrets let receivers rotate from one to the next.
func NewSigner(secrets string) (*Signer, error) {
	var s Signer
	for secret := range strings.FieldsSeq(secrets) {
		encoded, prefixed := strings.CutPrefix(secret, secretPrefix)
		key, err := base64.StdEncoding.DecodeString(encoded)
		if !prefixed || err != nil || len(key) < minKeySize {
			return nil, fmt.Errorf("it is not %s followed by %d or more bytes in base64", secretPrefix, minKeySize)
		}
		s.keys = append(s.keys, key)
	}
	if s.keys == nil {
		return nil, errors.New("it is not set")
	}
	return &s, nil
}

func (s *Signer) sign(header http.Header, id string, now time.Time, body []byte) {
	timestamp := strconv.FormatInt(now.Unix(), 10)
	signatures := make([]string, len(s.keys))
	for i, key := range s.keys {
		mac := hmac.New(sha256.New, key)
		mac.Write(fmt.Appendf(nil, "%s.%s.%s", id, timestamp, body))
		signatures[i] = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", timestamp)
	header.Set("Webhook-Signature", strings.Join(signatures, " "))
}
